package sandbox

import (
	"bytes"
	"context"
	_ "embed" // the Python side
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var (
	//go:embed probe.py
	probeSource string
	//go:embed boot.py
	bootSource string
)

// python is an installed interpreter, behind any shim or virtual environment.
type python struct {
	program            string
	prefix, execPrefix string
	path               []string // the standard library and the installed packages
}

// findPython asks the interpreter about itself. Doing so once lets every run skip shims, the site module and .pth files.
func findPython(ctx context.Context, name string) (python, error) {
	program, err := exec.LookPath(name)
	if err != nil {
		return python{}, fmt.Errorf("no Python interpreter: %w; install Python 3.8 or later (apt install python3), or name one in env.python", err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, "-E", "-c", "import sys; assert sys.version_info >= (3, 8), sys.version[:6]; exec(sys.argv[1])", probeSource)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	_, listing, _ := strings.Cut(string(out), "\x00") // a site hook may have printed something first
	lines := strings.Split(listing, "\n")
	if err != nil || len(lines) < 4 {
		return python{}, fmt.Errorf("%s is not a working Python 3.8 or later: %s", program, complaint(stderr.String(), err))
	}
	return python{program: lines[0], prefix: lines[1], execPrefix: lines[2], path: lines[3:]}, nil
}

// command is the interpreter with the arguments that boot.py reads. A user of 0 leaves the user as it is.
func (p python) command(l Limits, isolated bool, user int) []string {
	flag := int64(0)
	if isolated {
		flag = 1
	}
	// The limit on CPU time only ends a script that has somehow outlived us.
	cpuSeconds := int64(l.Time/time.Second) + 2
	args := []string{p.program, "-S", "-B", "-c", bootSource}
	for _, n := range []int64{flag, int64(user), l.Memory, int64(l.Processes), l.Disk, cpuSeconds} {
		args = append(args, strconv.FormatInt(n, 10))
	}
	return append(args, p.path...)
}

// environment is all that a script sees; none of it comes from the user's.
func (p python) environment(folder string) []string {
	home := p.prefix
	if p.execPrefix != p.prefix {
		home += string(os.PathListSeparator) + p.execPrefix
	}
	return []string{
		"PATH=" + strings.Join([]string{filepath.Dir(p.program), "/usr/bin", "/bin"}, string(os.PathListSeparator)),
		"HOME=" + folder, "TMPDIR=" + folder, "PYTHONHOME=" + home,
		"LC_ALL=C", "PYTHONUTF8=1", "PYTHONHASHSEED=0",
		// A thread and an arena for each core would use up the limits on a large machine.
		"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "MALLOC_ARENA_MAX=1",
	}
}

// complaint is the last line that a failed program wrote, or else its error.
func complaint(stderr string, err error) string {
	if text := strings.TrimSpace(stderr); text != "" {
		return fmt.Sprintf("%.300s", text[strings.LastIndexByte(text, '\n')+1:])
	}
	if err == nil {
		return "it gave no answer"
	}
	return err.Error()
}
