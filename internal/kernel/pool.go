package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A waiting thread polls for about a hundred microseconds, longer than the usual gap between two kernels, and then
// parks. It yields between bursts of polls, but seldom, because every yield takes the scheduler's global lock.
const (
	spinBursts = 64
	spinPolls  = 4096
)

// Pool is a fixed team of workers for fork-join loops. A nil *Pool runs everything on the caller.
type Pool struct {
	threads int

	// The current loop. A worker reads these only while it holds a claimed task, so they cannot change under it.
	f func(worker, i int)
	n int

	unclaimed  gate // positive while tasks are left to claim
	unfinished gate // tasks of the current loop that have not been reported done
	closed     atomic.Bool
	workers    sync.WaitGroup
}

// A gate is a counter that threads can wait on.
type gate struct {
	_ [128]byte // keeps the counter's cache line to itself
	atomic.Int64
	_      [128]byte
	parked atomic.Int32
	mu     sync.Mutex
	cond   sync.Cond
}

// await returns once ready has reported true.
func (g *gate) await(ready func() bool) {
	for range spinBursts {
		for range spinPolls {
			if ready() {
				return
			}
		}
		runtime.Gosched()
	}
	g.mu.Lock()
	g.parked.Add(1)
	for !ready() {
		g.cond.Wait()
	}
	g.parked.Add(-1)
	g.mu.Unlock()
}

// wake unparks up to n waiters. It must follow the change that makes them ready.
func (g *gate) wake(n int) {
	if n = min(n, int(g.parked.Load())); n == 0 {
		return
	}
	g.mu.Lock()
	for range n {
		g.cond.Signal()
	}
	g.mu.Unlock()
}

// NewPool starts a pool. The count includes the goroutine that calls For; 0 means GOMAXPROCS.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	p := &Pool{threads: threads}
	p.unclaimed.cond.L = &p.unclaimed.mu
	p.unfinished.cond.L = &p.unfinished.mu
	for worker := 1; worker < threads; worker++ {
		p.workers.Go(func() {
			for !p.closed.Load() {
				p.unclaimed.await(func() bool { return p.unclaimed.Load() > 0 || p.closed.Load() })
				if p.drain(worker) {
					p.unfinished.wake(1)
				}
			}
		})
	}
	return p
}

// Threads returns the number of workers, the caller included.
func (p *Pool) Threads() int {
	if p == nil {
		return 1
	}
	return p.threads
}

// For calls f once for each i in [0, n) and returns when all calls have. Calls that run at the same time have distinct
// values of worker, each below Threads. A pool runs one loop at a time, so f must not use it.
func (p *Pool) For(n int, f func(worker, i int)) {
	if n <= 1 || p.Threads() == 1 {
		for i := range n {
			f(0, i)
		}
		return
	}
	p.f, p.n = f, n
	p.unfinished.Store(int64(n))
	p.unclaimed.Store(int64(n))
	p.unclaimed.wake(n - 1)
	if !p.drain(0) {
		p.unfinished.await(func() bool { return p.unfinished.Load() == 0 })
	}
	p.f = nil
}

// drain runs tasks until none is left to claim, and reports whether that completed the loop.
func (p *Pool) drain(worker int) bool {
	var done int64
	for {
		left := p.unclaimed.Add(-1)
		if left < 0 {
			return done > 0 && p.unfinished.Add(-done) == 0
		}
		p.f(worker, p.n-1-int(left))
		done++
	}
}

// Close stops the workers. Later loops run on the caller.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	p.closed.Store(true)
	p.unclaimed.wake(p.threads)
	p.workers.Wait()
}
