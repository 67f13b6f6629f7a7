package native

import "slices"

// A step of few rows takes as long as reading the weights and its jobs' keys and values, so the sampler fills it with the
// tokens that are likely to be drawn next. A guess is only an early entry in the cache: the draws are the same with or
// without it.
const (
	freeRows    = 24 // about as many rows as are computed in the time that the weights take to read
	mostGuesses = 7  // for a job in a step
	guessFrom   = 4  // tokens of context
	longestEcho = 6
)

// guesser remembers what replies have put after each run of a few tokens, and how often they have gone on to copy an earlier
// part of their text. A nil one knows nothing.
type guesser struct {
	after  [1 << 16]guess
	copies [longestEcho + 1]record // by the length of the echo
}

type guess struct {
	context      uint32
	token        int32
	same, copies record // how often the token came next, and how often the echo's did
}

type record struct{ hits, tries uint16 }

func (r *record) note(hit bool) {
	if hit {
		r.hits++
	}
	if r.tries++; r.tries == 64 { // old counts fade, since the policy changes
		r.hits, r.tries = r.hits/2, r.tries/2
	}
}

func (r record) chance() float64 { return float64(r.hits) / float64(r.tries+1) }

func (g *guesser) entry(tokens []int32) (*guess, uint32) {
	h := uint64(0)
	for _, t := range tokens[max(0, len(tokens)-guessFrom):] {
		h = (h + uint64(t) + 1) * 0x9e3779b97f4a7c15
	}
	return &g.after[h>>48], uint32(h >> 16)
}

// echo finds the longest and latest earlier run of tokens that is the same as the last ones, and returns what followed it.
func echo(tokens []int32) (next int32, length int) {
	last := len(tokens) - 1
	for end := last - 1; end >= 0 && length < longestEcho; end-- {
		n := 0
		for n < longestEcho && n <= end && tokens[end-n] == tokens[last-n] {
			n++
		}
		if n > length {
			next, length = tokens[end+1], n
		}
	}
	return next, length
}

func (g *guesser) learn(tokens []int32, next int32) {
	if g == nil {
		return
	}
	e, context := g.entry(tokens)
	switch {
	case e.context != context || e.same.tries == 0:
		*e = guess{context: context, token: next}
	case e.token != next && 2*e.same.hits < e.same.tries:
		e.token, e.same.hits = next, 0
	}
	e.same.note(e.token == next)
	if copied, length := echo(tokens); length > 0 {
		e.copies.note(copied == next)
		g.copies[length].note(copied == next)
	}
}

// next returns the likeliest next token and its chance.
func (g *guesser) next(tokens []int32) (int32, float64) {
	token, length := echo(tokens)
	chance := g.copies[length].chance()
	e, context := g.entry(tokens)
	if e.context != context {
		return token, chance
	}
	if length > 0 { // the context's own record, with the general one as a first try
		chance = (float64(e.copies.hits) + chance) / float64(e.copies.tries+1)
	}
	if e.same.chance() > chance {
		return e.token, e.same.chance()
	}
	return token, chance
}

// guess returns the tokens and path of a job that draws after this step, with likely further ones. A wrong guess wastes a row.
// A right one saves the job's reading of the cache, and its share of the weights', which is less the more jobs draw.
func (e *Engine) guess(j *job, drawing int) (tokens, path []int32) {
	s, c := &e.sampler, e.cache
	saved := freeRows * (1/float64(drawing) + float64(len(j.path))*s.tokenShare)
	// Appended in the spare capacity of the job's slices, which stay as they are.
	j.tokens, j.path = slices.Grow(j.tokens, mostGuesses), slices.Grow(j.path, mostGuesses)
	tokens, path = j.tokens, j.path
	chance := 1.0
	for range min(mostGuesses, j.request.MaxTokens-len(j.logprobs)-1, e.microBatch-s.rows, maxDraws-s.drawn, c.spare()-len(s.active)) {
		token, p := s.guesser.next(tokens)
		tip := path[len(path)-1]
		if chance *= p; chance*saved < 1 || slices.Contains(j.request.StopTokens, token) || c.find(tip, token) != 0 {
			break
		}
		tokens, path = append(tokens, token), append(path, c.add(tip, token, s.step))
		s.rows, s.drawn = s.rows+1, s.drawn+1
	}
	return tokens, path
}
