package main

import (
	"sync"
	"time"
)

// fmaPeak returns the FLOP/s of threads that do nothing but independent fused multiply-adds on the widest registers, or
// 0 if this processor has no such loop. It is the best of some tries, since any disturbance would lower the bar.
func fmaPeak(threads int) (best float64) {
	loop, flopsPerTurn := fmaLoop()
	if loop == nil {
		return 0
	}
	const turns = 20_000_000
	for range 5 {
		var wg sync.WaitGroup
		began := time.Now()
		for range threads {
			wg.Go(func() { loop(turns) })
		}
		wg.Wait()
		best = max(best, float64(threads)*turns*flopsPerTurn/time.Since(began).Seconds())
	}
	return best
}
