package toolmath

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"arlarena/env"
	"arlarena/internal/sandbox"
)

func TestNoEpisodeStartsWithoutASandbox(t *testing.T) {
	o := defaults()
	o.Python = "no-such-python"
	s := open(t, o, "", nil) // listing tasks needs none
	if _, _, err := s.Start(t.Context(), s.tasks[0].ID, 0); !errors.Is(err, env.ErrDown) || !strings.Contains(err.Error(), "install Python") {
		t.Errorf("got %v", err)
	}
}

func TestAFailingServiceIsNeverAWrongAnswer(t *testing.T) {
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusGone)
		}
		_, _ = io.WriteString(w, `{"status": "success", "run_result": {"stdout": "\\boxed{42}\n", "stderr": ""}}`)
	}))
	defer server.Close()
	o := defaults()
	o.SandboxURL, o.Python = server.URL, "no-such-python"
	s := open(t, o, file(t, "", "p.csv", sixTimesSeven), nil)
	s.python.breaker.Patience = -1
	for i, want := range []string{"won", "failed", "failed", "won", "failed", "failed", "down"} {
		e := start(t, s, 0)
		down.Store(want != "won")
		got, err := e.Step(t.Context(), code("final_answer(42)"))
		if got.Success != (want == "won") || got.Done != got.Success || (err == nil) != got.Success || errors.Is(err, env.ErrDown) != (want == "down") {
			t.Errorf("episode %d: got %+v, %v; want it %s", i, got, err, want)
		}
	}
}

// slow is an interpreter whose every run takes a second, and which counts them.
func slow(runs *atomic.Int64) *interpreter {
	return &interpreter{runner: runnerFunc(func(ctx context.Context, script string) (sandbox.Result, error) {
		runs.Add(1)
		select {
		case <-ctx.Done():
			return sandbox.Result{}, ctx.Err()
		case <-time.After(time.Second):
			return sandbox.Result{Stdout: script}, nil
		}
	})}
}

func TestOnlyCalculationsShareARun(t *testing.T) {
	for script, want := range map[string]int64{
		"print(6*7)": 2, "width = 3\nfinal_answer(width)": 2,
		"import time": 8, "print(open('/dev/urandom', 'rb').read(1))": 8, "__import__('os')": 8, "print(id(1))": 8, "𝐢d(1)": 8,
	} {
		synctest.Test(t, func(t *testing.T) {
			var runs atomic.Int64
			python := slow(&runs)
			for range 2 {
				var group sync.WaitGroup
				for range 4 {
					group.Go(func() {
						if r, err := python.run(t.Context(), script); err != nil || r.Stdout != prelude+script {
							t.Errorf("got %+v, %v", r, err)
						}
					})
				}
				group.Wait()
			}
			if runs.Load() != want {
				t.Errorf("two groups of four ran %q %d times, want %d", script, runs.Load(), want)
			}
		})
	}
}

func TestASharedRunSurvivesItsFirstEpisode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		python := slow(new(atomic.Int64))
		brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		go func() {
			if _, err := python.run(brief, "1"); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the first episode got %v", err)
			}
		}()
		synctest.Wait()
		if r, err := python.run(t.Context(), "1"); err != nil || r.Stdout == "" {
			t.Errorf("the second episode got %+v, %v", r, err)
		}
	})
}
