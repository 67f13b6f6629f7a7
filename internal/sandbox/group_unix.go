//go:build unix

package sandbox

import (
	"os"
	"syscall"
)

// ownGroup also takes the terminal away, so that Ctrl-C does not look like a script's failure.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
