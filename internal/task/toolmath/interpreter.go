package toolmath

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"arlarena/env"
	"arlarena/internal/remote"
	"arlarena/internal/sandbox"
)

const (
	diskBytes     = 64 << 20
	outputBytes   = 4 << 20
	remoteWorkers = 32
)

func (o *options) openSandbox(ctx context.Context) (sandbox.Runner, error) {
	limits := sandbox.Limits{
		Time: time.Duration(o.Timeout * float64(time.Second)), Memory: int64(o.MemoryMB) << 20, Processes: o.Processes,
		Disk: diskBytes, Output: outputBytes,
	}
	if o.SandboxURL != "" {
		return sandbox.NewRemote(ctx, o.SandboxURL, limits, cmp.Or(o.Workers, remoteWorkers))
	}
	return sandbox.NewLocal(ctx, sandbox.Config{
		Limits: limits, Python: o.Python, Workers: cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), Mounts: o.Mounts, Unisolated: !o.Isolation,
	})
}

// interpreter is the sandbox as episodes use it.
type interpreter struct {
	open func(context.Context) (sandbox.Runner, error)

	opening sync.Mutex
	runner  sandbox.Runner // set once, before any episode starts
	breaker remote.Breaker
	running singleflight.Group
}

// downError is [env.ErrDown] in its cause's own words.
type downError struct{ error }

func (d downError) Unwrap() []error { return []error{d.error, env.ErrDown} }

// check opens the sandbox if it is not open yet.
func (i *interpreter) check(ctx context.Context) error {
	i.opening.Lock()
	defer i.opening.Unlock()
	if i.runner != nil {
		return nil
	}
	runner, err := i.open(ctx)
	if err != nil {
		return cmp.Or[error](ctx.Err(), downError{err})
	}
	i.runner = runner
	return nil
}

// mayVary matches a script that could reach the clock or chance, for which it must import, open, evaluate or introspect.
// Python folds letters such as 𝐨 to ASCII in names, so those match too.
var mayVary = regexp.MustCompile(`\b(import|open|eval|exec|compile|getattr|globals|locals|vars|breakpoint|id|hash)\b|__|\b(gi|cr|ag)_|[^\x00-\x7f]`)

// run runs a script. The episodes of a group often write the same one at the same moment: if it only calculates, they
// share the run. No result is kept for later.
func (i *interpreter) run(ctx context.Context, code string) (sandbox.Result, error) {
	if mayVary.MatchString(code) {
		return i.runAlone(ctx, code)
	}
	select {
	case <-ctx.Done():
		return sandbox.Result{}, ctx.Err()
	case shared := <-i.running.DoChan(code, func() (any, error) { return i.runAlone(ctx, code) }):
		if errors.Is(shared.Err, context.Canceled) || errors.Is(shared.Err, context.DeadlineExceeded) {
			return i.runAlone(ctx, code) // the episode that began the run has gone
		}
		result, _ := shared.Val.(sandbox.Result)
		return result, shared.Err
	}
}

func (i *interpreter) runAlone(ctx context.Context, code string) (sandbox.Result, error) {
	result, err := i.runner.Run(ctx, prelude+code)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case i.breaker.Observe(err):
		return result, fmt.Errorf("%w: %w", env.ErrDown, err)
	}
	return result, err
}
