//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// A family is a process group, and the descendants that have left it.
type family struct {
	leader int
	strays *strays
}

func startFamily(cmd *exec.Cmd, tag string) (*family, error) {
	// A session of its own is a group too, and keeps the program away from our terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithUs(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{cmd.Process.Pid, watchStrays(cmd.Process.Pid, tag)}, nil
}

func (f *family) interrupt() { f.signal(syscall.SIGTERM) }

func (f *family) kill() {
	// One may fork between being found and being ended.
	for range 5 {
		if !f.signal(syscall.SIGKILL) {
			return
		}
	}
}

func (f *family) signal(sig syscall.Signal) (found bool) {
	pids := f.strays.find()
	for _, pid := range append(pids, -f.leader) {
		_ = syscall.Kill(pid, sig) // it may have ended already
	}
	return len(pids) > 0
}

func (*family) release() {}
