package rl

import "fmt"

// Turn is one reply and what it earned.
type Turn struct {
	Reward  float64
	Valid   bool    // otherwise the turn is penalised
	Anchor  string  // the state that the turn was taken from; empty if unknown
	Tokens  int     // in the reply
	Entropy float64 // the mean over those tokens, under the policy that wrote them
	// Values are the critic's, read just before each token. They are used only if [Dials.NeedsCritic].
	Values []float64
}

// Episode is a list of turns, in the order played.
type Episode []Turn

// Group is the episodes played from one starting state. Groups may differ in size, and may be empty.
type Group []Episode

// Return is the sum of the rewards, with no discount and no penalty.
func (e Episode) Return() float64 {
	var sum float64
	for i := range e {
		sum += e[i].Reward
	}
	return sum
}

func (d *Dials) penalty(t *Turn) float64 {
	if t.Valid {
		return 0
	}
	return d.InvalidPenalty
}

// appendScores appends each turn's score: its episode's return, less its own penalty.
func (d *Dials) appendScores(dst []float64, g Group) []float64 {
	for _, e := range g {
		total := e.Return()
		for i := range e {
			dst = append(dst, total-d.penalty(&e[i]))
		}
	}
	return dst
}

// stepReturns gives each turn of g its discounted reward to go, less its own penalty.
func (d *Dials) stepReturns(dst []float64, g Group) {
	for _, e := range g {
		var toGo float64
		for i := len(e) - 1; i >= 0; i-- {
			toGo = e[i].Reward + d.Gamma*toGo
			dst[i] = toGo - d.penalty(&e[i])
		}
		dst = dst[len(e):]
	}
}

// checkTurns lists the batch's turns by group, episode and turn, or names the first that cannot be used.
func (d *Dials) checkTurns(groups []Group) ([]*Turn, error) {
	n := 0
	for _, g := range groups {
		n += g.turns()
	}
	turns := make([]*Turn, 0, n)
	critic := d.NeedsCritic()
	for i, g := range groups {
		for j, e := range g {
			for k := range e {
				if err := e[k].check(critic); err != nil {
					return nil, fmt.Errorf("group %d, episode %d, turn %d: %w", i, j, k, err)
				}
				turns = append(turns, &e[k])
			}
		}
	}
	return turns, nil
}

func (t *Turn) check(critic bool) error {
	switch {
	case !finite(t.Reward):
		return fmt.Errorf("the reward is %v", t.Reward)
	case !finite(t.Entropy):
		return fmt.Errorf("the entropy is %v", t.Entropy)
	case !critic:
		return nil
	case t.Tokens < 1 || len(t.Values) != t.Tokens:
		return fmt.Errorf("the critic gave %d values for %d tokens", len(t.Values), t.Tokens)
	}
	for i, v := range t.Values {
		if !finite(v) {
			return fmt.Errorf("the critic's value at token %d is %v", i, v)
		}
	}
	return nil
}

func (g Group) turns() int {
	n := 0
	for _, e := range g {
		n += len(e)
	}
	return n
}
