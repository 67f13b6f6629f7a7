package openenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// maxFrame is the limit of OpenEnv's own client.
const maxFrame = 100 << 20

var errLost = errors.New("the connection was lost")

// socket is one session, with one environment behind it.
type socket struct {
	conn    *websocket.Conn
	timeout time.Duration
	frames  chan []byte // closed, after cause is set, when the connection is lost
	cause   error
	spoilt  bool // an answer may still come, and would be taken for that of the next request
}

// refusal is an error that the server sent.
type refusal struct {
	Message, Code string
	Errors        json.RawMessage // of a failed validation
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %.40s: %.500s %.500s", r.Code, r.Message, r.Errors))
}

func refused(err error, code string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Code == code
}

// result is the answer to a reset or a step.
type result struct {
	Observation json.RawMessage
	Reward      any // a number, a boolean or null
	Done        bool
}

// listen reads for as long as the socket lives, because pings are only answered during a read, and a model may think
// for longer than the server waits for a pong.
func (s *socket) listen() {
	defer close(s.frames)
	for {
		_, frame, err := s.conn.Read(context.Background())
		if err != nil {
			s.cause = err
			return
		}
		select {
		case s.frames <- frame:
		default:
			s.cause = errors.New("the server sent more answers than it was asked for")
			return
		}
	}
}

// call sends a reset or a step.
func (s *socket) call(ctx context.Context, kind string, data json.RawMessage) (result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no answer to a %s within env.timeout (%v)", kind, s.timeout))
	defer cancel()
	s.spoilt = true
	// A failed write shows as a lost connection below, where a full server's parting error is found first.
	_ = wsjson.Write(ctx, s.conn, map[string]any{"type": kind, "data": data})
	select {
	case <-ctx.Done():
		return result{}, context.Cause(ctx)
	case frame, open := <-s.frames:
		if !open {
			return result{}, fmt.Errorf("%w: %w", errLost, s.cause)
		}
		return s.decode(frame)
	}
}

func (s *socket) decode(frame []byte) (result, error) {
	var answer struct {
		Type string
		Data struct {
			result
			refusal
		}
	}
	switch err := json.Unmarshal(frame, &answer); {
	case err == nil && answer.Type == "observation" && answer.Data.Observation != nil:
		s.spoilt = false
		return answer.Data.result, nil
	case err == nil && answer.Type == "error":
		s.spoilt = answer.Data.Code != "VALIDATION_ERROR"
		return result{}, &answer.Data.refusal
	}
	return result{}, fmt.Errorf("the server's answer is no OpenEnv observation: %.200q", frame)
}

// close frees the session at the server, which a healthy one confirms before the next may take its place.
func (s *socket) close() {
	if !s.spoilt {
		_ = s.conn.Close(websocket.StatusNormalClosure, "") // nothing can be done about either error
	}
	_ = s.conn.CloseNow()
}
