// Package enginetest is the one suite that every engine passes.
package enginetest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"arlarena/internal/engine"
)

// Run checks the contract. Each call of open returns a new engine with the same small model, and closes it later.
func Run(t *testing.T, open func(*testing.T) engine.Engine) {
	t.Run("seeds", func(t *testing.T) { seeds(t, open(t)) })
	t.Run("stops", func(t *testing.T) { stops(t, open(t)) })
	t.Run("sampler and learner agree", func(t *testing.T) { agreement(t, open(t)) })
	t.Run("training leaves the reference", func(t *testing.T) { reference(t, open(t)) })
	t.Run("freezing clears the optimiser", func(t *testing.T) { afresh(t, open(t)) })
	t.Run("the critic learns", func(t *testing.T) { critic(t, open(t)) })
	t.Run("a non-finite gradient changes nothing", func(t *testing.T) { nonFinite(t, open(t), open(t)) })
	t.Run("a checkpoint resumes", func(t *testing.T) { checkpoint(t, open(t), open(t)) })
	t.Run("bad requests", func(t *testing.T) { badRequests(t, open(t)) })
}

// SampleAll makes the requests at once.
func SampleAll(t *testing.T, s engine.Sampler, requests ...engine.Request) []engine.Completion {
	t.Helper()
	out := make([]engine.Completion, len(requests))
	var g errgroup.Group
	for i, r := range requests {
		g.Go(func() (err error) {
			out[i], err = s.Sample(t.Context(), r)
			return err
		})
	}
	must(t, g.Wait())
	return out
}

var (
	prompt = []int32{10, 20, 30, 40, 50}
	lesson = engine.Batch{Sequences: []engine.Sequence{{Prompt: prompt, Reply: []int32{7, 8, 9}}}, Temperature: 1}
	adamW  = engine.AdamW{Rate: 3e-3, CriticRate: 1e-2, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, WeightDecay: 0.01, MaxNorm: 1}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// teach takes steps on the lesson with a constant derivative, and returns the last gradient norm.
func teach(t *testing.T, e engine.Engine, steps int, derivative float64) (norm float64) {
	t.Helper()
	for range steps {
		must(t, e.Accumulate(t.Context(), lesson, func(_ int, s engine.Scores) engine.Scores {
			return engine.Scores{Logprobs: slices.Repeat([]float64{derivative}, len(s.Logprobs))}
		}))
		var err error
		norm, err = e.Step(t.Context(), adamW)
		must(t, err)
	}
	return norm
}

func score(t *testing.T, e engine.Engine, w engine.Weights) []float64 {
	t.Helper()
	s, err := e.Score(t.Context(), w, lesson)
	must(t, err)
	return s[0].Logprobs
}

func seeds(t *testing.T, e engine.Engine) {
	one := engine.Request{Prompt: prompt, MaxTokens: 12, Temperature: 1, Seed: 1}
	two := one
	two.Seed = 2
	got := SampleAll(t, e, one, two, one)
	if !slices.Equal(got[0].Tokens, got[2].Tokens) || slices.Equal(got[0].Tokens, got[1].Tokens) {
		t.Errorf("seeds 1, 2 and 1 gave %v, %v and %v", got[0].Tokens, got[1].Tokens, got[2].Tokens)
	}
}

func stops(t *testing.T, e engine.Engine) {
	r := engine.Request{Prompt: prompt, MaxTokens: 60, Temperature: 1}
	whole := SampleAll(t, e, r)[0]
	if len(whole.Tokens) != 60 || !whole.Truncated {
		t.Fatalf("asked for 60 tokens, got %d; truncated: %v", len(whole.Tokens), whole.Truncated)
	}
	byToken := r
	byToken.StopTokens = whole.Tokens[5:6]
	if got := SampleAll(t, e, byToken)[0]; got.Truncated || !slices.Equal(got.Tokens, whole.Tokens[:1+slices.Index(whole.Tokens, whole.Tokens[5])]) {
		t.Errorf("stopping %v at token %d gave %v", whole.Tokens, whole.Tokens[5], got.Tokens)
	}
	decode := func(ids []int32) string { return e.Info().Tokenizer.Decode(ids, false) }
	for end := 2; end < 60; end++ {
		text := decode(whole.Tokens[end-2 : end])
		// A character next to an invalid byte may be blotted out with it.
		endsHere := strings.Contains(decode(whole.Tokens[:end]), text) && !strings.Contains(decode(whole.Tokens[:end-1]), text)
		if len(text) < 2 || strings.ContainsRune(text, '\ufffd') || !endsHere {
			continue
		}
		r.StopTexts = []string{text}
		if got := SampleAll(t, e, r)[0]; got.Truncated || !slices.Equal(got.Tokens, whole.Tokens[:end]) {
			t.Errorf("stopping at %q gave %v, want %v", text, got.Tokens, whole.Tokens[:end])
		}
	}
	if r.StopTexts == nil {
		t.Error("the sample held no text to stop at")
	}
}

// agreement samples twice over, so that caches are hit, and again after an update, which must empty them.
func agreement(t *testing.T, e engine.Engine) {
	tolerance := 1e-4
	if e.Info().Exact {
		tolerance = 0
	}
	for round, temperature := range []float64{0.6, 0.6, 1, 1, 1, 0.6} {
		if round == 4 {
			teach(t, e, 1, -1)
		}
		var requests []engine.Request
		for i := range 12 {
			p := slices.Concat(slices.Repeat(prompt, 1+i%3*4), []int32{int32(i % 2)})
			requests = append(requests, engine.Request{Prompt: p, MaxTokens: 5 + i, Temperature: temperature, Seed: uint64(i % 8)})
		}
		samples := SampleAll(t, e, requests...)
		batch := engine.Batch{Temperature: temperature}
		for i, s := range samples {
			batch.Sequences = append(batch.Sequences, engine.Sequence{Prompt: requests[i].Prompt, Reply: s.Tokens})
		}
		batch.Sequences = append(batch.Sequences, lesson.Sequences...)
		check := func(i int, s engine.Scores) engine.Scores {
			near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance }
			if i < len(samples) && (!slices.EqualFunc(s.Logprobs, samples[i].Logprobs, near) || !slices.EqualFunc(s.Entropies, samples[i].Entropies, near)) {
				t.Errorf("round %d: sampled %+v, scored %+v", round, samples[i], s)
			}
			return engine.Scores{}
		}
		must(t, e.Accumulate(t.Context(), batch, check))
		scores, err := e.Score(t.Context(), engine.Policy, batch)
		must(t, err)
		for i, s := range scores {
			check(i, s)
		}
	}
}

func reference(t *testing.T, e engine.Engine) {
	teach(t, e, 2, -1)
	must(t, e.Freeze(t.Context()))
	frozen := score(t, e, engine.Policy)
	teach(t, e, 10, -1)
	for i, got := range score(t, e, engine.Policy) {
		if got <= frozen[i] {
			t.Errorf("token %d went from %g to %g", i, frozen[i], got)
		}
	}
	if got := score(t, e, engine.Reference); !slices.Equal(got, frozen) {
		t.Errorf("the reference gives %v, and the policy gave %v when frozen", got, frozen)
	}
}

// afresh takes a step with no gradient and no decay, in which only leftover momentum could move the weights.
func afresh(t *testing.T, e engine.Engine) {
	teach(t, e, 2, -1)
	must(t, e.Freeze(t.Context()))
	frozen, still := score(t, e, engine.Policy), adamW
	still.WeightDecay = 0
	must(t, e.Accumulate(t.Context(), lesson, func(int, engine.Scores) engine.Scores { return engine.Scores{} }))
	_, err := e.Step(t.Context(), still)
	must(t, err)
	if got := score(t, e, engine.Policy); !slices.Equal(got, frozen) {
		t.Errorf("the policy went from %v to %v", frozen, got)
	}
}

func critic(t *testing.T, e engine.Engine) {
	if !e.Info().Critic {
		t.Skip("this engine has no value head")
	}
	batch, targets, worst := lesson, []float64{1, -1, 0.5}, 0.0
	batch.Values = true
	for range 150 {
		must(t, e.Accumulate(t.Context(), batch, func(_ int, s engine.Scores) engine.Scores {
			d := engine.Scores{Values: make([]float64, len(targets))}
			worst = 0
			for i, v := range s.Values {
				d.Values[i] = v - targets[i]
				worst = max(worst, math.Abs(d.Values[i]))
			}
			return d
		}))
		_, err := e.Step(t.Context(), adamW)
		must(t, err)
	}
	if !(worst < 0.1) {
		t.Errorf("a value is still %g from its target", worst)
	}
}

func nonFinite(t *testing.T, e, twin engine.Engine) {
	teach(t, e, 2, -1)
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		if norm := teach(t, e, 1, bad); !math.IsNaN(norm) && !math.IsInf(norm, 0) {
			t.Errorf("a derivative of %g gave a norm of %g", bad, norm)
		}
	}
	teach(t, e, 2, -1)
	teach(t, twin, 4, -1)
	if got, want := score(t, e, engine.Policy), score(t, twin, engine.Policy); !slices.Equal(got, want) {
		t.Errorf("got %v, and %v without the bad steps", got, want)
	}
}

func checkpoint(t *testing.T, e, other engine.Engine) {
	teach(t, e, 1, -1)
	must(t, e.Freeze(t.Context()))
	teach(t, e, 3, -1)
	dir := t.TempDir()
	must(t, e.Save(t.Context(), dir))

	r := engine.Request{Prompt: prompt, MaxTokens: 8, Temperature: 1}
	teach(t, other, 2, 1)
	SampleAll(t, other, r)
	must(t, other.Load(t.Context(), dir))
	outcome := func(e engine.Engine) []any {
		return []any{SampleAll(t, e, r), teach(t, e, 2, -1), score(t, e, engine.Policy), score(t, e, engine.Reference)}
	}
	if got, want := outcome(other), outcome(e); !reflect.DeepEqual(got, want) {
		t.Errorf("after loading: %v\nwithout a break: %v", got, want)
	}
}

// Pinning checks an engine that is an [engine.Pinner].
func Pinning(t *testing.T, e engine.Engine) {
	r := engine.Request{Prompt: prompt, MaxTokens: 8, Temperature: 1}
	for range 2 {
		teach(t, e, 3, -1)
		then := SampleAll(t, e, r)
		pinned, err := e.(engine.Pinner).Pin(t.Context())
		must(t, err)
		var meanwhile engine.Completion
		var g errgroup.Group
		g.Go(func() (err error) {
			meanwhile, err = pinned.Sample(t.Context(), r)
			return err
		})
		teach(t, e, 3, -1)
		must(t, g.Wait())
		if got := SampleAll(t, pinned, r); !reflect.DeepEqual(got, then) || !reflect.DeepEqual(meanwhile, then[0]) || reflect.DeepEqual(SampleAll(t, e, r), then) {
			t.Errorf("the pinned weights gave %v during training and %v after it, and had given %v", meanwhile, got, then)
		}
	}
}

func badRequests(t *testing.T, e engine.Engine) {
	for name, r := range map[string]engine.Request{
		"no prompt":        {MaxTokens: 1},
		"no tokens":        {Prompt: prompt},
		"an unknown token": {Prompt: []int32{1 << 30}, MaxTokens: 1},
		"too many tokens":  {Prompt: prompt, MaxTokens: e.Info().Context},
	} {
		if _, err := e.Sample(t.Context(), r); err == nil {
			t.Errorf("a request with %s was served", name)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Sample(ctx, engine.Request{Prompt: prompt, MaxTokens: 9}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled request gave %v", err)
	}
}
