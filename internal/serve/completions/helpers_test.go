package completions

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

const endToken, opensReply = 256, 257

var tokenizer = func() *hf.Tokenizer {
	t, err := hf.NewTokenizer([]string{"hello", "ab", "b!é"})
	if err != nil {
		panic(err)
	}
	return t
}()

type samplerFunc func(context.Context, engine.Request) (engine.Completion, error)

func (f samplerFunc) Sample(ctx context.Context, r engine.Request) (engine.Completion, error) {
	return f(ctx, r)
}

// reciting writes the script and then the end token, after whatever of it the prompt has. It heeds no stop text.
func reciting(script []int32) samplerFunc {
	return func(_ context.Context, r engine.Request) (c engine.Completion, _ error) {
		written := len(r.Prompt) - 1 - slices.Index(r.Prompt, opensReply)
		rest := append(slices.Clone(script), endToken)[written:]
		c.Tokens, c.Truncated = rest[:min(len(rest), r.MaxTokens)], len(rest) > r.MaxTokens
		for i := range c.Tokens {
			c.Logprobs = append(c.Logprobs, -float64(written+i))
		}
		return c, nil
	}
}

func newModel(s engine.Sampler, piece int) *Model {
	return &Model{Name: "some/model", Tokenizer: tokenizer, Sampler: s, Context: 600, MaxTokens: 400, Piece: piece}
}

func call(h http.Handler, method, path, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w
}

// heard is what a client makes of an answer, whole or streamed.
type heard struct {
	Choices []heardChoice
	Prompt  []int32
	Usage   map[string]int
}

type heardChoice struct {
	Text, Finish string
	Stop         any
	Tokens       []int32
	Logprobs     []float64
	Calls        []string
}

func ask(t interface{ Fatalf(string, ...any) }, m *Model, path string, fields object) (h heard) {
	body, _ := json.Marshal(fields)
	w := call(m.Handler(16), "POST", path, string(body))
	events, ended := []string{w.Body.String()}, true
	if fields["stream"] == true {
		var rest string
		rest, ended = strings.CutSuffix(events[0], "data: [DONE]\n\n")
		events = strings.Split(strings.TrimPrefix(rest, "data: "), "\n\ndata: ")
	}
	if w.Code != http.StatusOK || !ended {
		t.Fatalf("%s: status %d: %s", body, w.Code, w.Body)
	}
	for _, event := range events {
		if err := h.add(event); err != nil {
			t.Fatalf("%v: %s", err, event)
		}
	}
	return h
}

func (h *heard) add(event string) error {
	type message struct {
		Content string
		Calls   []struct {
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	var e struct {
		Prompt  []int32 `json:"prompt_token_ids"`
		Usage   map[string]int
		Choices []struct {
			Index          int
			Text           string
			Message, Delta message
			Finish         string  `json:"finish_reason"`
			Stop           any     `json:"stop_reason"`
			Tokens         []int32 `json:"token_ids"`
			Logprobs       struct {
				Content []struct{ Logprob float64 }
				Values  []float64 `json:"token_logprobs"`
			}
		}
	}
	err := json.Unmarshal([]byte(event), &e)
	h.Prompt, h.Usage = append(h.Prompt, e.Prompt...), e.Usage
	for _, c := range e.Choices {
		for len(h.Choices) <= c.Index {
			h.Choices = append(h.Choices, heardChoice{})
		}
		to := &h.Choices[c.Index]
		to.Text, to.Finish, to.Stop = to.Text+c.Text+c.Message.Content+c.Delta.Content, to.Finish+c.Finish, c.Stop
		to.Tokens, to.Logprobs = append(to.Tokens, c.Tokens...), append(to.Logprobs, c.Logprobs.Values...)
		for _, entry := range c.Logprobs.Content {
			to.Logprobs = append(to.Logprobs, entry.Logprob)
		}
		for _, tool := range append(c.Message.Calls, c.Delta.Calls...) {
			to.Calls = append(to.Calls, tool.Function.Name+tool.Function.Arguments)
		}
	}
	return err
}

// chat asks for everything that an answer can hold.
func chat(stream bool, more object) object {
	fields := object{
		"messages": []object{{"role": "user", "content": "hello"}}, "logprobs": true, "return_token_ids": true,
		"stream": stream, "stream_options": object{"include_usage": true},
	}
	for name, value := range more {
		fields[name] = value
	}
	return fields
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
