//go:build unix

package testkit

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// handOver gives dir to a user whom PostgreSQL will run as, which root is not.
func handOver(dir string) (func(*exec.Cmd), error) {
	// In a group of its own, the janitor outlives the Ctrl-C that ends the tests.
	attributes := syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		owner, err := user.Lookup("nobody")
		if err != nil {
			return nil, err
		}
		uid, badUser := strconv.Atoi(owner.Uid)
		gid, badGroup := strconv.Atoi(owner.Gid)
		if err := errors.Join(badUser, badGroup, os.Chown(dir, uid, gid)); err != nil {
			return nil, err
		}
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return func(cmd *exec.Cmd) { cmd.SysProcAttr = &attributes }, nil
}
