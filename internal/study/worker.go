package study

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"arlarena/internal/config"
	"arlarena/internal/rundir"
	"arlarena/internal/train"
)

// Each run has a child process, so that a crash loses one run. Its standard input carries an order, then perhaps a
// byte that asks it to save and stop. The pipe closes when the study ends, however it ends, and the child then exits.

type order struct {
	Source string
	Keys   []string
	Dir    string
	From   string // the start to branch from
	Probe  bool   // only check and time the config
}

// reply is the last line of the child's standard output.
type reply struct {
	Error                 string
	BadInput, Interrupted bool
	TimedOut              bool   // a probe
	Lacks                 string // what a probe's method needs and cannot have
	Pace                  *pace
	Warnings              []string
}

// spawn carries out an order in a child process.
func spawn(ctx context.Context, command []string, o order, log io.Writer) reply {
	cmd := exec.Command(command[0], command[1:]...)
	var out tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, log, time.Second
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return reply{Error: err.Error()}
	}
	_ = json.NewEncoder(in).Encode(o) // fails only if the child has died, which Wait reports
	defer context.AfterFunc(ctx, func() { _, _ = in.Write([]byte{0}) })()
	err = cmd.Wait()
	var r reply
	text := bytes.TrimSpace(out)
	if json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &r) != nil {
		return reply{Error: fmt.Sprintf("its process crashed or was killed (%v)", err), Interrupted: ctx.Err() != nil}
	}
	return r
}

// tail keeps the end of what is written to it, since a user's task may print without limit.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 1 << 20
	if *t = append(*t, p...); len(*t) > 2*keep {
		*t = bytes.Clone((*t)[len(*t)-keep:])
	}
	return len(p), nil
}

// Work is the child's side: it carries out the order on in, and answers on out. It exits the process if in closes first.
func Work(o train.Options, in io.Reader, out io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pipe := bufio.NewReader(in)
	line, err := pipe.ReadBytes('\n')
	var job order
	if err := errors.Join(err, json.Unmarshal(line, &job)); err != nil {
		return fmt.Errorf("reading the study's order: %w", err)
	}
	go func() {
		for {
			if _, err := pipe.ReadByte(); err != nil {
				os.Exit(1) // a run survives being killed at any moment
			}
			cancel()
		}
	}()
	var r reply
	if err := job.carryOut(ctx, o, &r); err != nil {
		r.Error, r.Interrupted = err.Error(), ctx.Err() != nil
		o.Report.Note("error: " + r.Error)
	}
	fmt.Fprintln(out)
	return json.NewEncoder(out).Encode(r)
}

func (job order) carryOut(ctx context.Context, o train.Options, r *reply) (err error) {
	if o.Config, err = o.Loader.Load(job.Source, job.Keys); err != nil {
		r.BadInput = true
		return err
	}
	limitThreads(o.Config)
	if o.Dir, o.Resume = job.Dir, true; job.From != "" {
		o.From = &rundir.Parent{Run: job.From}
	}
	if job.Probe {
		return probe(ctx, o, r)
	}
	t, err := train.Prepare(ctx, o)
	if err != nil {
		return err
	}
	_, err = t.Run(ctx)
	return errors.Join(err, t.Close())
}

func limitThreads(cfg *config.Config) {
	if cfg.Threads > 0 {
		runtime.GOMAXPROCS(min(cfg.Threads, runtime.GOMAXPROCS(0)))
	}
}
