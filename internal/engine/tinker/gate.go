package tinker

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const minWidth, maxWidth = 8, 512

// pace decides how many calls may be open at once. The server polls its database for each open request for a result, and
// with a hundred of those it has no time left to take jobs, so its queue never fills a batch. Yet a distant server needs
// many to be kept busy.
type pace struct {
	mu      sync.Mutex
	fastest time.Duration
	cut     float64 // the share of the width that slow answers have taken away
}

// observe is told how long the server took to accept a small request.
func (p *pace) observe(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fastest == 0 || took < p.fastest {
		p.fastest = took
	}
	if took > 3*p.fastest+100*time.Millisecond {
		p.cut += (1 - p.cut) / 5
	} else {
		p.cut = max(0, p.cut-0.01)
	}
}

// width is enough for a thousand calls a second at the link's latency, and less while the server is falling behind.
func (p *pace) width() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(minWidth, int((1-p.cut)*float64(min(p.fastest.Milliseconds(), maxWidth))))
}

// gate lets callers through in order of arrival, while fewer than its width are inside.
type gate struct {
	width  func() int
	line   *semaphore.Weighted
	inside chan struct{}
	left   chan struct{}
}

func newGate(width func() int) *gate {
	return &gate{width, semaphore.NewWeighted(1), make(chan struct{}, maxWidth), make(chan struct{}, 1)}
}

func (g *gate) through(ctx context.Context, work func() error) error {
	if err := g.enter(ctx); err != nil {
		return err
	}
	defer func() {
		<-g.inside
		select {
		case g.left <- struct{}{}:
		default:
		}
	}()
	return work()
}

func (g *gate) enter(ctx context.Context) error {
	if err := g.line.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.line.Release(1)
	for len(g.inside) >= g.width() {
		select {
		case <-g.left:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	g.inside <- struct{}{}
	return nil
}
