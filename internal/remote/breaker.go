package remote

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// Breaker tells a service that stays down from one that fails now and then. The zero value works, and it is safe for
// concurrent use.
//
// Concurrent calls fail together, so a count alone would take one short outage for many. The service is down when
// Failures calls in a row have failed, the last of them at least Patience after the first.
type Breaker struct {
	Failures int           // default 3
	Patience time.Duration // default 20 s; negative for none

	mu     sync.Mutex
	streak int
	since  time.Time
}

// Observe records the outcome of a call and says whether the service is down. One success clears the record, and a
// cancelled call does not count.
func (b *Breaker) Observe(err error) (down bool) {
	if errors.Is(err, context.Canceled) {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.streak = 0
		return false
	}
	if b.streak++; b.streak == 1 {
		b.since = time.Now()
	}
	return b.streak >= cmp.Or(b.Failures, 3) && time.Since(b.since) >= cmp.Or(b.Patience, 20*time.Second)
}
