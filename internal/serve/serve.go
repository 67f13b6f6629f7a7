// Package serve is what our HTTP servers share: where they may listen, whom they answer, and how they stop.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"
)

// TokenVariable is the environment variable that holds a server's token. A flag would show it to every user of the
// machine.
const TokenVariable = "ARLARENA_TOKEN"

// MaxBody is the most bytes in a request's body. A handler that takes over the connection holds its messages to it too.
const MaxBody = 16 << 20

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute
	idleTimeout   = 2 * time.Minute
	maxHeader     = 64 << 10
	// grace is how long the requests in progress have to finish when a server stops.
	grace = 5 * time.Second
)

// Options say where a server listens and whom it answers.
type Options struct {
	Host  string // empty is 127.0.0.1
	Port  int    // 0 picks a free one
	Token string // if set, every request must carry it as a bearer token; required beyond loopback
}

// Server is an open port.
type Server struct {
	listener net.Listener
	token    string
	large    chan struct{} // holds a value for each request with a large body
}

// Listen opens the port. Its errors are those of bad usage.
func Listen(o Options) (*Server, error) {
	if o.Host == "" || o.Host == "localhost" {
		o.Host = "127.0.0.1"
	}
	if o.Port < 0 || o.Port > 65535 {
		return nil, fmt.Errorf("the port is %d; it must be from 0 to 65535", o.Port)
	}
	if o.Token == "" && !isLoopback(o.Host) {
		return nil, fmt.Errorf("other machines could reach %s, so it needs a token: set %s to a secret, which clients send as a bearer token (their API key)",
			o.Host, TokenVariable)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(o.Host, strconv.Itoa(o.Port)))
	if err != nil {
		return nil, err
	}
	return &Server{listener: listener, token: o.Token, large: make(chan struct{}, maxLarge)}, nil
}

// URL is the server's address, such as http://127.0.0.1:8000, with the port that was picked.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close frees the port. [Server.Serve] does so too, and closing twice is harmless.
func (s *Server) Close() error {
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Serve hands h the requests that pass the checks, until ctx is cancelled; then it returns nil. Requests in progress get
// a few seconds to finish before their contexts are cancelled. A connection that h has taken over, such as a WebSocket,
// is not waited for, and its request's context is cancelled as Serve returns.
func (s *Server) Serve(ctx context.Context, h http.Handler) error {
	requests, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	server := &http.Server{
		Handler: s.guard(h), BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, giveUp := context.WithTimeout(requests, grace)
	defer giveUp()
	if server.Shutdown(patience) != nil {
		cancel()
		_ = server.Close() // the listener is closed already, and nothing else can fail
	}
	return nil
}
