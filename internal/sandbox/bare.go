package sandbox

import (
	"os"
	"os/exec"
)

// bare is a run without isolation.
type bare struct{ cmd *exec.Cmd }

func newBare(py python, l Limits) (process, error) {
	folder, err := os.MkdirTemp("", "arlarena-python-")
	if err != nil {
		return nil, err
	}
	args := py.command(l, false, 0)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = folder, py.environment(folder), ownGroup()
	return bare{cmd}, nil
}

func (b bare) command() *exec.Cmd { return b.cmd }
func (b bare) start() error       { return b.cmd.Start() }
func (b bare) memory() int64      { return 0 }
func (b bare) kill()              { killGroup(b.cmd.Process) }
func (b bare) broken() bool       { return b.cmd.ProcessState == nil }

func (b bare) close() {
	if b.cmd.Process != nil {
		b.kill() // any children that it left
	}
	_ = os.RemoveAll(b.cmd.Dir) // a script can lock its own files in, which is no reason to lose its result
}
