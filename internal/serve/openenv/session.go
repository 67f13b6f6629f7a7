package openenv

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"arlarena/internal/serve"
)

// message is a frame in either direction.
type message struct {
	Type string `json:"type"`
	Data any    `json:"data"`
}

// refusal is an error with one of OpenEnv's codes. Any other is an EXECUTION_ERROR.
type refusal struct {
	Message string `json:"message"`
	Code    string `json:"code"`
	Active  int    `json:"active_sessions,omitempty"`
	Max     int    `json:"max_sessions,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func invalid(format string, args ...any) error {
	return &refusal{Code: "VALIDATION_ERROR", Message: fmt.Sprintf(format, args...)}
}

var errClosed = errors.New("the session is closed")

// session plays the episodes of one socket.
func (s *Server) session(w http.ResponseWriter, r *http.Request) {
	s.live.Add(1)
	defer s.live.Done()
	// Package serve has checked the origin already.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	socket.SetReadLimit(serve.MaxBody)
	defer socket.Close(websocket.StatusNormalClosure, "")
	select {
	case s.places <- struct{}{}:
		defer func() { <-s.places }()
	default:
		n := cap(s.places)
		_ = s.send(r.Context(), socket, message{"error", &refusal{ // the socket closes either way
			Code: "CAPACITY_REACHED", Message: fmt.Sprintf("all %d sessions are in use; see --max-sessions", n), Active: n, Max: n,
		}})
		return
	}
	g := &game{Server: s}
	defer g.end()
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	frames := make(chan []byte)
	go func() {
		defer hangUp()
		listen(r.Context(), socket, frames, ctx.Done())
	}()
	for s.exchange(ctx, socket, frames, g) == nil {
		continue
	}
}

// listen reads during a step too, because pings are only answered in a read, and OpenEnv's client gives up on a pong
// after 20 seconds.
func listen(ctx context.Context, socket *websocket.Conn, frames chan<- []byte, over <-chan struct{}) {
	for {
		_, frame, err := socket.Read(ctx)
		if err != nil {
			return
		}
		select {
		case frames <- frame:
		case <-over:
			return
		}
	}
}

// exchange answers one frame. An error ends the session.
func (s *Server) exchange(ctx context.Context, socket *websocket.Conn, frames <-chan []byte, g *game) error {
	var frame []byte
	select {
	case frame = <-frames:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.options.Idle):
		return errors.Join(errClosed, socket.CloseNow()) // a silent client may not answer a farewell either
	}
	answer, err := g.answer(ctx, frame)
	if errors.Is(err, errClosed) {
		return err
	}
	if err != nil {
		reason := &refusal{Code: "EXECUTION_ERROR", Message: err.Error()}
		errors.As(err, &reason)
		answer = message{"error", reason}
	}
	return s.send(ctx, socket, answer)
}

func (s *Server) send(ctx context.Context, socket *websocket.Conn, m message) error {
	ctx, cancel := context.WithTimeout(ctx, s.options.Idle)
	defer cancel()
	return wsjson.Write(ctx, socket, m)
}

func (g *game) answer(ctx context.Context, frame []byte) (message, error) {
	if !json.Valid(frame) {
		return message{}, &refusal{Code: "INVALID_JSON", Message: "the frame is not JSON"}
	}
	var ask struct {
		Type string
		Data json.RawMessage
	}
	if err := decode(frame, &ask); err != nil {
		return message{}, err
	}
	switch ask.Type {
	case "reset":
		return g.reset(ctx, ask.Data)
	case "step":
		return g.step(ctx, ask.Data)
	case "state":
		return message{"state", map[string]any{"episode_id": g.id, "step_count": g.turns, "task": g.task}}, nil
	case "close":
		return message{}, errClosed
	}
	return message{}, &refusal{Code: "UNKNOWN_TYPE", Message: fmt.Sprintf("the type is %.40q; want reset, step, state or close", ask.Type)}
}

// decode refuses unknown fields, which would otherwise be a setting silently ignored.
func decode(data []byte, into any) error {
	if len(data) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return invalid("%.200s", err)
	}
	return nil
}
