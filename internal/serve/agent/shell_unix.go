//go:build unix

package agent

import (
	"context"
	"os/exec"
	"syscall"
)

// shell runs a command in a process group of its own, so that its children can be ended with it, and so that Ctrl-C
// reaches the trainer alone.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// killChildren ends whatever a command has left running.
func killChildren(cmd *exec.Cmd) { _ = cmd.Cancel() } // there is usually nothing
