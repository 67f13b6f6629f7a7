package tinker

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheGateFollowsTheServersPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pace
		g := newGate(p.width)
		// admitted sends 256 callers at the gate, and counts those that it lets in at once.
		admitted := func() int64 {
			var inside atomic.Int64
			var callers sync.WaitGroup
			release := make(chan struct{})
			for range 256 {
				callers.Go(func() { _ = g.through(t.Context(), func() error { inside.Add(1); <-release; return nil }) })
			}
			synctest.Wait()
			first := inside.Load()
			close(release)
			if callers.Wait(); inside.Load() != 256 {
				t.Errorf("%d of 256 callers got through", inside.Load())
			}
			return first
		}
		for _, c := range []struct {
			took time.Duration
			want int64
		}{{200 * time.Millisecond, 200}, {5 * time.Second, minWidth}, {300 * time.Millisecond, 200}, {time.Millisecond, minWidth}} {
			for range 128 {
				p.observe(c.took)
			}
			if got := admitted(); got != c.want {
				t.Errorf("after calls of %v, %d were let in, want %d", c.took, got, c.want)
			}
		}
	})
}
