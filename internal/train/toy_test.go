package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/seed"
)

// doors is a task of two rooms, in each of which one of the doors a and b leads on. Any other reply is invalid. The
// held-out tasks repeat the others, since a table cannot generalise.
type doors struct {
	Solved bool `yaml:"solved"` // every door leads on
	Broken bool `yaml:"broken"` // the tasks 3, 4 and 8 fail, each in its own way
}

var doorsKind = env.Kind{Name: "doors", Defaults: func() env.Options { return &doors{} }, MaxTurns: 3}

func (*doors) Validate() error                                          { return nil }
func (d *doors) Open(context.Context, env.Settings) (env.Source, error) { return d, nil }
func (*doors) Info() env.Info                                           { return env.Info{Digest: "doors", Generated: true} }

func (*doors) Tasks() (tasks []env.Task) {
	for i := range 12 {
		tasks = append(tasks, env.Task{ID: fmt.Sprint(i), Split: []env.Split{env.Train, env.Valid, env.Test}[i/4]})
	}
	return tasks
}

func (d *doors) Start(_ context.Context, id string, _ uint64) (env.Episode, env.Observation, error) {
	if cause := map[string]string{"3": "no door", "4": "no key", "8": "no light"}[id]; d.Broken && cause != "" {
		return nil, env.Observation{}, errors.New(cause)
	}
	w := &walk{doors: d}
	_, err := fmt.Sscan(id, &w.house)
	w.house %= 4
	return w, w.look(), err
}

type walk struct {
	*doors
	house, room int
}

func (w *walk) look() env.Observation {
	text := fmt.Sprintf("house %d room %d", w.house, w.room)
	return env.Observation{Text: text, Anchor: text}
}

func (w *walk) way() string                 { return string(rune('a' + w.house>>w.room&1)) }
func (w *walk) Prompt() []env.Message       { return []env.Message{{Role: "user", Content: w.look().Text}} }
func (w *walk) Demonstrate() (string, bool) { return w.way(), true }
func (w *walk) Answer() (leadIn, answer string, ok bool) {
	return "", (&walk{house: w.house, room: 1}).way(), true
}
func (w *walk) Close() error { return nil }

func (w *walk) Read(reply string) env.Reading {
	action := reply[:min(1, len(reply))]
	return env.Reading{Action: action, WellFormed: true, Valid: w.Solved || action == "a" || action == "b"}
}

func (w *walk) Step(_ context.Context, action string) (env.Step, error) {
	if w.Solved || action == w.way() {
		w.room++
	}
	if w.room < 2 {
		return env.Step{Observation: w.look()}, nil
	}
	return env.Step{Observation: w.look(), Reward: 1, Score: 1, Done: true, Success: true}, nil
}

// letters are the tokens that a table can write; the last ends a reply.
var letters = [...]int32{'a', 'b', 'c', 256}

// row holds a logit for each letter, and then a value.
type row = [len(letters) + 1]float64

// table is an engine with a row of weights for each context, trained by plain gradient descent in float64. It records
// what it is asked for.
type table struct {
	Near    bool    `yaml:"near"`
	Bias    float64 `yaml:"bias"` // of the sampler's log-probabilities
	Inexact bool    `yaml:"inexact"`
	Noise   float64 `yaml:"noise"`
	Plain   bool    `yaml:"plain"` // no critic, reference or temperature

	knows     bool // it finds the right door likely, whatever its weights
	tokenizer *hf.Tokenizer
	weights   [2]map[string]row
	gradient  map[string]row
	mu        sync.Mutex
	calls     []string
}

var tableKind = engine.Kind{Name: "table", Defaults: func() engine.Options { return &table{} }}

func (e *table) Validate() error { return nil }
func (e *table) Close() error    { return nil }

func (e *table) Open(_ context.Context, s engine.Settings) (_ engine.Engine, err error) {
	if strings.HasSuffix(s.Model, "teacher") {
		e = &table{knows: true}
	}
	e.weights, e.gradient = [2]map[string]row{{}, {}}, map[string]row{}
	e.tokenizer, err = hf.NewTokenizer(nil)
	return e, err
}

func (e *table) Info() engine.Info {
	return engine.Info{Tokenizer: e.tokenizer, Context: 1000, Digest: "table", Exact: !e.Inexact, Near: e.Near, MaxGap: 0.1, Noise: e.Noise, Critic: !e.Plain, Snapshots: !e.Plain, NoMuon: e.Plain, NoReference: e.Plain, Untempered: e.Plain}
}

func (e *table) record(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if call := fmt.Sprintf(format, args...); call != "sample" || len(e.calls) == 0 || e.calls[len(e.calls)-1] != call {
		e.calls = append(e.calls, call)
	}
}

// next describes the distribution after a prompt and the start of its reply.
func (e *table) next(w engine.Weights, prompt, reply []int32, temperature float64) (key string, logs row, entropy float64) {
	key = string(prompt) + string(reply)
	logs, total := e.weights[w][key], 0.0
	if e.knows && len(reply) == 0 {
		_, text, _ := strings.Cut(e.tokenizer.Decode(prompt, false), "house")
		var at walk
		_, _ = fmt.Sscanf(text, " %d room %d", &at.house, &at.room)
		logs[at.way()[0]-'a'] = 5
	}
	for i := range letters {
		total += math.Exp(logs[i] / temperature)
	}
	for i := range letters {
		logs[i] = logs[i]/temperature - math.Log(total)
		entropy -= math.Exp(logs[i]) * logs[i]
	}
	return key, logs, entropy
}

func (e *table) Sample(_ context.Context, r engine.Request) (c engine.Completion, _ error) {
	e.record("sample")
	rng := seed.Seed(r.Seed).Rand()
	for len(c.Tokens) < r.MaxTokens {
		_, logs, entropy := e.next(engine.Policy, r.Prompt, c.Tokens, r.Temperature)
		i := 0
		for u := rng.Float64() - math.Exp(logs[0]); u > 0 && i < len(letters)-1; u -= math.Exp(logs[i]) {
			i++
		}
		c.Tokens, c.Logprobs, c.Entropies = append(c.Tokens, letters[i]), append(c.Logprobs, logs[i]+e.Bias), append(c.Entropies, entropy)
		if i == len(letters)-1 {
			return c, nil
		}
	}
	c.Truncated = true
	return c, nil
}

func (e *table) scores(w engine.Weights, b engine.Batch, q engine.Sequence) (s engine.Scores) {
	for t, token := range q.Reply {
		_, logs, entropy := e.next(w, q.Prompt, q.Reply[:t], b.Temperature)
		s.Logprobs, s.Entropies = append(s.Logprobs, logs[slices.Index(letters[:], token)]), append(s.Entropies, entropy)
		if b.Values {
			s.Values = append(s.Values, logs[len(letters)])
		}
	}
	return s
}

func describe(b engine.Batch) string {
	return strings.TrimSuffix(fmt.Sprintf("%d values:%v", len(b.Sequences), b.Values), " values:false")
}

func (e *table) Score(_ context.Context, w engine.Weights, b engine.Batch) (all []engine.Scores, _ error) {
	e.record("score %s %s", []string{"policy", "reference"}[w], describe(b))
	for _, q := range b.Sequences {
		all = append(all, e.scores(w, b, q))
	}
	return all, nil
}

func (e *table) Accumulate(_ context.Context, b engine.Batch, loss engine.Loss) error {
	e.record("accumulate %s", describe(b))
	at := func(x []float64, t int) float64 {
		if x == nil {
			return 0
		}
		return x[t]
	}
	for n, q := range b.Sequences {
		d := loss(n, e.scores(engine.Policy, b, q))
		for t, token := range q.Reply {
			key, logs, entropy := e.next(engine.Policy, q.Prompt, q.Reply[:t], b.Temperature)
			g := e.gradient[key]
			for i, letter := range letters {
				p := math.Exp(logs[i])
				g[i] -= p * (at(d.Logprobs, t) + at(d.Entropies, t)*(logs[i]+entropy)) / b.Temperature
				if letter == token {
					g[i] += at(d.Logprobs, t) / b.Temperature
				}
			}
			g[len(letters)] += at(d.Values, t)
			e.gradient[key] = g
		}
	}
	return nil
}

func (e *table) Step(_ context.Context, o engine.AdamW) (norm float64, _ error) {
	e.record("step %.3g %.3g", o.Rate, o.MaxNorm)
	defer clear(e.gradient)
	for _, key := range slices.Sorted(maps.Keys(e.gradient)) {
		for _, g := range e.gradient[key] {
			norm += g * g
		}
	}
	norm = math.Sqrt(norm)
	scale := 10 * min(1, o.MaxNorm/(norm+1e-12)) // train.lr is at most 1
	for key, g := range e.gradient {
		w := e.weights[engine.Policy][key]
		for i := range letters {
			w[i] -= scale * o.Rate * g[i]
		}
		w[len(letters)] -= scale * o.CriticRate * g[len(letters)]
		e.weights[engine.Policy][key] = w
	}
	return norm, nil
}

func (e *table) Pin(context.Context) (engine.Sampler, error) {
	e.record("pin")
	return &table{weights: [2]map[string]row{maps.Clone(e.weights[engine.Policy])}}, nil
}

func (e *table) Freeze(context.Context) error {
	e.record("freeze")
	e.weights[engine.Reference] = maps.Clone(e.weights[engine.Policy])
	return nil
}

func (e *table) write(call, dir string) error {
	e.record("%s", call)
	data, err := json.Marshal(e.weights)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "model.safetensors"), data, 0o644)
}

func (e *table) Save(_ context.Context, dir string) error   { return e.write("save", dir) }
func (e *table) Export(_ context.Context, dir string) error { return e.write("export", dir) }

func (e *table) Load(_ context.Context, dir string) error {
	e.record("load")
	data, err := os.ReadFile(filepath.Join(dir, "model.safetensors"))
	if e.weights = [2]map[string]row{}; err != nil {
		return err
	}
	return json.Unmarshal(data, &e.weights)
}
