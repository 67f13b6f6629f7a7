package native

import "slices"

// A step of few rows takes as long as reading the weights, so the sampler fills it with the tokens that are likely to
// be drawn next. A guess is only an early entry in the cache: the draws are the same with or without it.
const (
	freeRows    = 24 // about as many rows as are computed in the time that the weights take to read
	mostGuesses = 7  // for a job in a step
	guessFrom   = 4  // tokens of context
)

// guesser remembers what replies have put after each run of a few tokens. A nil one knows nothing.
type guesser [1 << 16]guess

type guess struct {
	context     uint32
	token       int32
	hits, tries uint16
}

func (g *guesser) entry(tokens []int32) (*guess, uint32) {
	h := uint64(0)
	for _, t := range tokens[max(0, len(tokens)-guessFrom):] {
		h = (h + uint64(t) + 1) * 0x9e3779b97f4a7c15
	}
	return &g[h>>48], uint32(h >> 16)
}

func (g *guesser) learn(tokens []int32, next int32) {
	if g == nil {
		return
	}
	e, context := g.entry(tokens)
	switch {
	case e.context != context || e.tries == 0:
		*e = guess{context: context, token: next, hits: 1}
	case e.token == next:
		e.hits++
	case 2*e.hits < e.tries:
		e.token, e.hits = next, 1
	}
	if e.tries++; e.tries == 64 { // old counts fade, since the policy changes
		e.hits, e.tries = e.hits/2, e.tries/2
	}
}

// next returns the likeliest next token and its chance.
func (g *guesser) next(tokens []int32) (int32, float64) {
	e, context := g.entry(tokens)
	if e.context != context {
		return 0, 0
	}
	return e.token, float64(e.hits) / float64(e.tries+1)
}

// planGuesses adds rows beyond the jobs that draw after this step. A right guess saves a share of a step, which is less
// the more rows there are to share it, so a fuller step asks for surer guesses.
func (e *Engine) planGuesses() {
	s, c := &e.sampler, e.cache
	least := float64(len(s.drawing)) / freeRows
	for _, j := range s.drawing {
		// Appended in the spare capacity of the job's slices, which stay as they are.
		tokens, path, chance := slices.Grow(j.tokens, mostGuesses), slices.Grow(j.path, mostGuesses), 1.0
		known := len(tokens)
		j.tokens, j.path = tokens, path
		for range min(mostGuesses, j.request.MaxTokens-len(j.logprobs)-1, e.microBatch-len(s.pass.tokens), maxDraws-len(s.draws), c.spare()-len(s.active)) {
			token, p := s.guesser.next(tokens)
			tip := path[len(path)-1]
			if chance *= p; chance < least || slices.Contains(j.request.StopTokens, token) || c.find(tip, token) != 0 {
				break
			}
			slot := c.add(tip, token, s.step)
			s.pass.wanted = append(s.pass.wanted, int32(len(s.pass.tokens)+len(tokens)-known))
			s.draws = append(s.draws, c.claim(slot, j.invTemp))
			tokens, path = append(tokens, token), append(path, slot)
		}
		s.pass.addChain(tokens[known:], path, e.model.blockLen())
	}
}
