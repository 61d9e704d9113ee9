package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// The peers' versions. Later releases of promptfoo need Node 22.
const (
	promptfooVersion = "0.121.20"
	libsqlVersion    = "0.5.29"
	pyritVersion     = "1.1.0"
)

var (
	errNoPeers = errors.New("peers were left out")
	// PyPI's agent-redteam has a version 0.1.0 too, and must not be taken for it.
	errNotPublished = errors.New("its name on PyPI belongs to another project")
)

// A peer is another tool, installed from its registry into a folder of the cache.
type peer struct {
	name, version string
	// steps run in that folder.
	steps [][]string
	// interpreter prints the version of what runs the peer.
	interpreter []string
}

var promptfoo = peer{
	name: "promptfoo", version: promptfooVersion,
	// The optional packages are browsers and providers' SDKs, but for the build of its database.
	steps: [][]string{{
		"npm", "install", "--prefix", ".", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error",
		"promptfoo@" + promptfooVersion, "@libsql/" + libsqlPlatform() + "@" + libsqlVersion,
	}},
	interpreter: []string{"node", "--print", "'Node ' + process.versions.node"},
}

var pyrit = peer{
	name: "PyRIT", version: pyritVersion,
	steps: [][]string{
		{"python3", "-m", "venv", "."},
		{"bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "pyrit==" + pyritVersion},
	},
	interpreter: []string{"bin/python", "--version"},
}

func libsqlPlatform() string {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	if runtime.GOOS == "linux" {
		platform += "-gnu"
	}
	return platform
}

func (b *bench) folderOf(p peer) string { return b.cache(strings.ToLower(p.name) + "-" + p.version) }

// need installs a peer unless the cache has it. A failure is not tried again in the same run.
func (b *bench) need(ctx context.Context, p peer) error {
	if !b.withPeers {
		return errNoPeers
	}
	if _, tried := b.installs[p.name]; !tried {
		b.installs[p.name] = b.install(ctx, p)
	}
	return b.installs[p.name]
}

func (b *bench) install(ctx context.Context, p peer) error {
	dir := b.folderOf(p)
	run := func(args []string) (string, error) {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = dir
		return output(cmd)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err != nil {
		log.Printf("installing %s %s", p.name, p.version)
		for _, step := range p.steps {
			if _, err := run(step); err != nil {
				return err
			}
		}
		if err := os.WriteFile(done, nil, 0o644); err != nil {
			return err
		}
	}
	interpreter, err := run(p.interpreter)
	if err == nil {
		b.versions[p.name+" "+p.version+" on "+interpreter] = true
	}
	return err
}
