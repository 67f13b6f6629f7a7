package native

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// job is a request on its way through the sampler.
type job struct {
	ctx     context.Context
	request engine.Request
	invTemp float32
	rng     rand.PCG

	tokens []int32 // the prompt, then the reply so far
	path   []int32 // cache slots of the first tokens

	logprobs, entropies []float64
	truncated           bool
	err                 error
	done                chan struct{}
}

// A small model answers in microseconds, so a job's buffers are worth keeping.
var jobs = sync.Pool{New: func() any { return &job{done: make(chan struct{}, 1)} }}

func newJob(ctx context.Context, r engine.Request) *job {
	j := jobs.Get().(*job)
	*j = job{
		ctx: ctx, request: r, invTemp: inverseTemperature(r.Temperature), done: j.done,
		tokens: append(j.tokens[:0], r.Prompt...), path: j.path[:0], logprobs: j.logprobs[:0], entropies: j.entropies[:0],
	}
	j.rng.Seed(r.Seed, 0x9e3779b97f4a7c15)
	return j
}

// wait returns the result and gives the job up.
func (j *job) wait() (engine.Completion, error) {
	<-j.done
	defer jobs.Put(j)
	if j.err != nil {
		return engine.Completion{}, j.err
	}
	n := len(j.logprobs)
	both := slices.Concat(j.logprobs, j.entropies)
	return engine.Completion{Tokens: slices.Clone(j.reply()), Logprobs: both[:n:n], Entropies: both[n:], Truncated: j.truncated}, nil
}

func (j *job) reply() []int32 { return j.tokens[len(j.request.Prompt):] }

// tip is the slot of the last token on the path, or the root.
func (j *job) tip() int32 {
	if len(j.path) == 0 {
		return 0
	}
	return j.path[len(j.path)-1]
}

// follow extends the path as far as the cache has it, and reports whether that is the whole way.
func (j *job) follow(c *cache) bool {
	for at := j.tip(); len(j.path) < len(j.tokens); j.path = append(j.path, at) {
		if at = c.find(at, j.tokens[len(j.path)]); at == 0 {
			return false
		}
	}
	return true
}

// advance draws tokens for as long as the cache knows their distributions, and reports whether the reply is finished.
func (j *job) advance(c *cache, g *guesser, t *hf.Tokenizer) bool {
	for j.follow(c) {
		d := c.distribution(j.tip(), j.invTemp)
		if d == nil {
			break
		}
		token, logprob := d.draw(&j.request, float64(j.rng.Uint64()>>11)/(1<<53))
		g.learn(j.tokens, token)
		j.tokens = append(j.tokens, token)
		j.logprobs, j.entropies = append(j.logprobs, float64(logprob)), append(j.entropies, float64(d.entropy))
		if slices.Contains(j.request.StopTokens, token) || j.wroteStopText(t) {
			return true
		}
		if j.truncated = len(j.logprobs) == j.request.MaxTokens; j.truncated {
			return true
		}
	}
	return false
}

func (j *job) wroteStopText(t *hf.Tokenizer) bool {
	reply := j.reply()
	for _, stop := range j.request.StopTexts {
		// A token holds at least a byte; the extra one keeps a decoder that strips a leading space away from the match.
		if strings.Contains(t.Decode(reply[max(0, len(reply)-len(stop)-1):], false), stop) {
			return true
		}
	}
	return false
}
