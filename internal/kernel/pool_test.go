package kernel

import (
	"runtime"
	"sync"
	"testing"
)

func TestForRunsEachTaskOnce(t *testing.T) {
	for _, p := range []*Pool{nil, NewPool(0), NewPool(1), NewPool(3), NewPool(64)} {
		// Plain counters, so that the race detector judges the pool's promises.
		byWorker, total := make([]int, p.Threads()), 0
		for round := range 300 {
			runs := make([]int, round%70)
			p.For(len(runs), func(worker, i int) {
				runs[i]++
				byWorker[worker]++
			})
			for i, n := range runs {
				if n != 1 {
					t.Fatalf("%d threads ran task %d of %d %d times", p.Threads(), i, len(runs), n)
				}
			}
			total += len(runs)
		}
		p.Close()
		p.For(2, func(worker, _ int) { byWorker[worker]++ })
		for _, n := range byWorker {
			total -= n
		}
		if total != -2 {
			t.Errorf("%d threads: the workers' counts are off by %d", p.Threads(), total+2)
		}
	}
}

// A lost wake-up would hang this test.
func TestParkedThreadsWake(t *testing.T) {
	const threads = 4
	p := NewPool(threads)
	defer p.Close()
	until := func(g *gate, parked int32) {
		for g.parked.Load() != parked {
			runtime.Gosched()
		}
	}
	for range 3 {
		until(&p.unclaimed, threads-1)
		var started sync.WaitGroup
		started.Add(threads)
		var ran [threads]bool
		p.For(threads, func(worker, _ int) {
			started.Done()
			started.Wait()
			if worker != 0 {
				until(&p.unfinished, 1)
			}
			ran[worker] = true
		})
		if ran != [threads]bool{true, true, true, true} {
			t.Fatalf("workers that ran: %v", ran)
		}
	}
}
