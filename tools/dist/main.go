// Command dist builds the release archives and their checksums. Run it from the repository's root.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const command = "./cmd/quintain"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	out := flag.String("out", "dist", "folder for the archives")
	version := flag.String("version", "devel", "version in the archives' names")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	log.SetFlags(0)
	if err := dist(*out, *version, platforms); err != nil {
		log.Fatal("dist: ", err)
	}
}

func dist(out, version string, platforms []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, archive, err := release(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// release returns the name and the content of one platform's archive.
func release(version, platform string) (string, []byte, error) {
	system, processor, _ := strings.Cut(platform, "/")
	env := []string{"GOOS=" + system, "GOARCH=" + processor, "CGO_ENABLED=0"}
	program, extension, pack := "quintain", ".tar.gz", packTar
	if system == "windows" {
		program, extension, pack = "quintain.exe", ".zip", packZip
	}
	binary, err := build(env)
	if err != nil {
		return "", nil, err
	}
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return "", nil, err
	}
	notices, err := thirdPartyNotices(env)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"quintain", version, system, processor}, "_")
	archive, err := pack([]file{
		{folder + "/" + program, 0o755, binary},
		{folder + "/LICENSE", 0o644, licence},
		{folder + "/THIRD_PARTY_NOTICES", 0o644, notices},
	})
	return folder + extension, archive, err
}

func build(env []string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "quintain-dist")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "quintain")
	if _, err := runGo(env, "build", "-trimpath", "-ldflags=-s -w", "-o", path, command); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func runGo(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return string(out), nil
}
