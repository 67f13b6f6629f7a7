package native

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"arlarena/internal/engine"
	"arlarena/internal/kernel"
)

// sampler batches continuously: requests join and leave between steps, and a step mixes the prompts of new ones with
// the next token of the others.
type sampler struct {
	mu      sync.Mutex
	inbox   []*job
	running bool // a goroutine is serving the jobs

	// The rest belongs to that goroutine.
	active   []*job // oldest first
	step     int32
	computed int // rows, in all steps
	pass     pass
	paths    []int32         // those of the pass, as rows of the cache
	draws    []*distribution // for the wanted rows of the pass
	logits   rows

	turns []turn // what this step computes for each job, guesses apart
	rows  int    // in those, and in the guesses so far
	drawn int    // how many of the rows get a distribution

	guesser    *guesser // nil if the weights stay in cache
	tokenShare float64  // the size of a token's keys and values, as a share of the weights'
}

// turn is a job's share of a step: its tokens from here to the end of its path.
type turn struct {
	*job
	from int
}

// Sample implements [engine.Sampler].
func (e *Engine) Sample(ctx context.Context, r engine.Request) (engine.Completion, error) {
	if r.MaxTokens < 1 || !(r.Temperature >= 0) {
		return engine.Completion{}, fmt.Errorf("cannot sample %d tokens at temperature %g", r.MaxTokens, r.Temperature)
	}
	if err := errors.Join(e.checkTokens("prompt", r.Prompt), e.checkLength(len(r.Prompt)+r.MaxTokens)); err != nil {
		return engine.Completion{}, err
	}
	j, s := newJob(ctx, r), &e.sampler
	s.mu.Lock()
	s.inbox = append(s.inbox, j)
	if !s.running {
		s.running = true
		go e.serve()
	}
	s.mu.Unlock()
	return j.wait()
}

// serve runs steps until no job is left.
func (e *Engine) serve() {
	e.busy.Lock()
	defer e.busy.Unlock()
	e.makeRoomToSample()
	s := &e.sampler
	for {
		// Lets the episodes that just got a reply ask for their next one in time for this step.
		runtime.Gosched()
		if !e.admit() {
			return
		}
		s.active = slices.DeleteFunc(s.active, func(j *job) bool {
			j.err = j.ctx.Err()
			finished := j.err != nil || j.advance(e.cache, s.guesser, e.tokenizer)
			if finished {
				e.cache.rest(j.tip())
				j.done <- struct{}{}
			}
			return finished
		})
		if len(s.active) > 0 {
			e.plan()
			e.compute()
		}
	}
}

// admit moves new jobs to the active ones, and reports whether there are any.
func (e *Engine) admit() bool {
	s := &e.sampler
	s.mu.Lock()
	defer s.mu.Unlock()
	longest := 0
	for _, j := range s.inbox {
		longest = max(longest, len(j.tokens)+j.request.MaxTokens)
	}
	e.cache.reserve(longest)
	s.active, s.inbox = append(s.active, s.inbox...), s.inbox[:0]
	s.running = len(s.active) > 0
	return s.running
}

// plan fills the pass. When the cache is full it frees a quarter, the longest unused, if it can; if the oldest job still cannot
// move, the newest ones give up their paths and compute them again later.
func (e *Engine) plan() {
	s, c := &e.sampler, e.cache
	s.step++
	s.pass.reset()
	s.paths, s.draws, s.turns, s.rows, s.drawn = s.paths[:0], s.draws[:0], s.turns[:0], 0, 0
	need := len(s.active[0].tokens) - len(s.active[0].path)
	if c.spare() < need+len(s.active) {
		c.sweep(s.active, need+len(s.active)+c.capacity/4)
	}
	for last := len(s.active) - 1; c.spare() < need; last-- {
		s.active[last].path = s.active[last].path[:0]
		c.sweep(s.active, c.capacity)
	}
	// Once a job has had to wait, newer ones may not start on a prompt and take the room that it waits for.
	waiting := false
	for i, j := range s.active {
		if s.drawn == maxDraws || s.rows >= e.microBatch {
			break
		}
		j.follow(c) // other jobs of this step may have added to its path
		need = len(j.tokens) - len(j.path)
		if prompt := need > 1; need > c.spare() || i > 0 && prompt && (waiting || need+i > c.spare()) {
			waiting = true
			continue
		}
		e.planJob(j)
	}
	drawing := s.drawn
	for _, t := range s.turns {
		tokens, path := t.tokens[:len(t.path)], t.path
		if s.guesser != nil && !waiting && len(path) == len(t.tokens) {
			tokens, path = e.guess(t.job, drawing)
		}
		// One chain, so that the guesses share the job's reading of the cache.
		s.paths = c.appendRows(s.paths, path)
		s.pass.addChain(tokens[t.from:], s.paths[len(s.paths)-len(path):], e.model.blockLen())
		for at := len(t.tokens) - 1; at < len(path); at++ {
			s.pass.wanted = append(s.pass.wanted, int32(len(s.pass.tokens)-len(path)+at))
			s.draws = append(s.draws, c.claim(path[at], t.invTemp))
		}
	}
	s.computed += len(s.pass.tokens)
	s.pass.markWanted()
}

// planJob takes the rows that j needs before it can draw, or as many as fit in the pass.
func (e *Engine) planJob(j *job) {
	s, c := &e.sampler, e.cache
	from := len(j.path)
	if from == len(j.tokens) {
		// The node is there without its distribution. If this step computes it already, that will do or the next will.
		if c.nodes[j.tip()].step == s.step {
			return
		}
		c.nodes[j.tip()].step = s.step
		from--
	}
	end := min(len(j.tokens), from+e.microBatch-s.rows)
	for len(j.path) < end {
		j.path = append(j.path, c.add(j.tip(), j.tokens[len(j.path)], s.step))
	}
	s.turns, s.rows = append(s.turns, turn{j, from}), s.rows+end-from
	if end == len(j.tokens) {
		s.drawn++
	}
}

// compute runs the pass and fills its distributions.
func (e *Engine) compute() {
	s, m := &e.sampler, e.model
	m.forward(e.policy, &s.pass, e.cache, keepNothing)
	if len(s.draws) == 0 {
		return
	}
	s.logits.resize(len(s.draws), m.Vocab)
	m.stage(len(s.draws), func(p *kernel.Pool, lo, hi int) {
		kernel.Forward(p, s.logits.span(lo, hi), m.hidden.span(lo, hi), e.policy.head, hi-lo, false)
		p.For(hi-lo, func(_, i int) { s.draws[lo+i].fill(s.logits.row(lo + i)) })
	})
}
