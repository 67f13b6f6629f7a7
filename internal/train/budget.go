package train

import (
	"math"

	"arlarena/internal/config"
	"arlarena/internal/setup"
)

// spent reports whether the run has had its iterations, or its tokens.
func (s *state) spent(c config.Train) bool {
	if c.Tokens > 0 {
		return s.Tokens >= c.Tokens
	}
	return s.Iteration >= c.Iterations
}

// done is how much of the run is behind it.
func (s *state) done(c config.Train) float64 {
	if c.Tokens > 0 {
		return min(1, float64(s.Tokens)/float64(c.Tokens))
	}
	return float64(s.Iteration) / float64(max(1, c.Iterations))
}

// share is how much of the run will be done after the next iteration, which samples so many tokens.
func (s *state) share(c config.Train, tokens int) float64 {
	if c.Tokens > 0 {
		return min(1, float64(s.Tokens+tokens)/float64(c.Tokens))
	}
	return float64(s.Iteration+1) / float64(c.Iterations)
}

// decay is the next iteration's share of the learning rate.
func (s *state) decay(c config.Train) float64 {
	if c.Tokens > 0 {
		return setup.Decay(s.Tokens+1, c.Tokens, c.Decay)
	}
	return setup.Decay(s.Iteration+1, c.Iterations, c.Decay)
}

// expected is the last iteration, or under a budget of tokens the one that the pace so far leads to.
func (t *Trainer) expected() int {
	s, c := &t.state, t.Config.Train
	switch {
	case c.Tokens == 0:
		return c.Iterations
	case s.spent(c):
		return s.Iteration
	}
	return max(s.Iteration+1, int(math.Ceil(float64(s.Iteration)*float64(c.Tokens)/float64(max(s.Tokens, 1)))))
}
