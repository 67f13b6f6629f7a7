package agent

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// shell runs a command in a process group of its own, so that Ctrl-C reaches the trainer alone.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	// cmd.exe does not read the quoting that Go would add.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + command + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return cmd
}

// killChildren does nothing: once a process has exited, Windows no longer knows its children.
func killChildren(*exec.Cmd) {}
