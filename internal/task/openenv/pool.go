package openenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"arlarena/internal/remote"
)

// pool lends a bounded number of sockets, each for one episode at a time.
type pool struct {
	url     string
	header  http.Header
	timeout time.Duration
	// A caller takes an idle socket, or else a vacancy, which is the right to open one.
	idle      chan *socket
	vacancies chan struct{}
	open      atomic.Int64 // sockets that the server has accepted
}

func newPool(url string, header http.Header, size int, timeout time.Duration) *pool {
	p := &pool{url: url, header: header, timeout: timeout, idle: make(chan *socket, size), vacancies: make(chan struct{}, size)}
	for range size {
		p.vacancies <- struct{}{}
	}
	return p
}

// reset starts an episode on a socket, which the caller gives back with release.
func (p *pool) reset(ctx context.Context, arguments json.RawMessage) (*socket, result, error) {
	for {
		s, err := p.take(ctx)
		if err != nil {
			return nil, result{}, err
		}
		if s == nil {
			s, first, err := p.connect(ctx, arguments)
			if refused(err, "CAPACITY_REACHED") && p.open.Load() > 0 {
				continue // with the vacancy kept, so that the pool shrinks to what the server allows
			}
			if err != nil {
				p.vacancies <- struct{}{}
			}
			return s, first, err
		}
		first, err := s.call(ctx, "reset", arguments)
		if err == nil {
			return s, first, nil
		}
		p.release(s)
		// A server may drop a socket that lay idle during an update.
		if !errors.Is(err, errLost) {
			return nil, result{}, err
		}
	}
}

// take returns an idle socket, or nil for a vacancy.
func (p *pool) take(ctx context.Context) (*socket, error) {
	select {
	case s := <-p.idle:
		return s, nil
	default:
	}
	select {
	case s := <-p.idle:
		return s, nil
	case <-p.vacancies:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// connect opens a socket and resets it. A full server is tried again for a while if we hold none of its sessions, since
// one that we have just dropped may not have been freed yet.
func (p *pool) connect(ctx context.Context, arguments json.RawMessage) (*socket, result, error) {
	deadline := time.Now().Add(p.timeout)
	for {
		dialling, cancel := context.WithTimeout(ctx, p.timeout)
		conn, _, err := websocket.Dial(dialling, p.url, &websocket.DialOptions{HTTPHeader: p.header}) //nolint:bodyclose // the library does
		cancel()
		if err != nil {
			return nil, result{}, fmt.Errorf("connecting to %s: %w", remote.Redact(p.url), err)
		}
		conn.SetReadLimit(maxFrame)
		s := &socket{conn: conn, timeout: p.timeout, frames: make(chan []byte, 1)}
		go s.listen()
		first, err := s.call(ctx, "reset", arguments)
		if err == nil {
			p.open.Add(1)
			return s, first, nil
		}
		s.close()
		if !refused(err, "CAPACITY_REACHED") || p.open.Load() > 0 || time.Now().After(deadline) {
			return nil, result{}, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (p *pool) release(s *socket) {
	if !s.spoilt {
		p.idle <- s
		return
	}
	s.close()
	p.open.Add(-1)
	p.vacancies <- struct{}{}
}

// close ends the idle sessions, which are all of them once every episode is closed.
func (p *pool) close() {
	for len(p.idle) > 0 {
		(<-p.idle).close()
	}
}
