package rl

import (
	"math"
	"slices"
)

const (
	spreadEpsilon = 1e-6   // added to a standard deviation
	tinyEpsilon   = 1e-8   // guards the other denominators
	madToSigma    = 1.4826 // the median absolute deviation times this estimates a normal distribution's σ
)

// Credit is what one turn is trained towards.
type Credit struct {
	Advantage float64   // of every token; under gae, the mean of PerToken
	PerToken  []float64 // each token's advantage under gae, otherwise nil
	Targets   []float64 // for the critic: one a token under gae, the first token's alone under blended
}

// Advantages returns the credit of every turn in an iteration's batch, in order of group, episode and turn.
//
// Call it once an iteration, before the updates: it also moves the entropy floor and the running baseline in s. An
// error names the turn at fault, counting from 0, and leaves s as it was.
func (d Dials) Advantages(groups []Group, s *State) ([]Credit, error) {
	turns, err := d.checkTurns(groups)
	if err != nil || len(turns) == 0 {
		return nil, err
	}
	credits := make([]Credit, len(turns))
	adv := make([]float64, 0, len(turns)) // holds the scores, until an estimator overwrites them
	for _, g := range groups {
		adv = d.appendScores(adv, g)
	}
	switch d.Advantage {
	case gae:
		d.criticAdvantages(credits, adv, turns)
	case blended:
		d.blendedAdvantages(credits, adv, turns, s)
	default:
		d.groupAdvantages(adv, groups)
		if d.Advantage == empg {
			d.modulateByEntropy(adv, groups, turns)
		}
	}
	for i := range credits {
		c := &credits[i]
		if c.PerToken == nil {
			c.Advantage = d.clipAdvantage(adv[i])
			continue
		}
		for t, a := range c.PerToken {
			c.PerToken[t] = d.clipAdvantage(a)
		}
		c.Advantage = mean(c.PerToken)
	}
	if d.EntropyFloor {
		s.steerEntropy(&d, turns)
	}
	return credits, nil
}

func (d *Dials) clipAdvantage(a float64) float64 {
	if d.RobustAdv || d.ClipAdv {
		return clip(a, -d.AdvMax, d.AdvMax)
	}
	return a
}

// groupAdvantages replaces each turn's score with its advantage over the rest of its group.
func (d *Dials) groupAdvantages(scores []float64, groups []Group) {
	byEpisode := d.StatsOver == overEpisode || d.StatsOver == overAuto && d.Advantage == rloo
	var steps stepEstimator
	for _, g := range groups {
		x := scores[:g.turns()]
		scores = scores[len(x):]
		if byEpisode {
			d.compareEpisodes(x, g)
		} else {
			d.compare(x)
		}
		if d.Advantage == gigpo {
			for i, a := range steps.advantages(d, g) {
				x[i] += d.Omega * a
			}
		}
	}
}

// compareEpisodes is compare on a pool with one entry an episode, the mean score of its turns, which they all share.
func (d *Dials) compareEpisodes(scores []float64, g Group) {
	pool := make([]float64, 0, len(g))
	for _, e := range g {
		if len(e) == 0 {
			continue
		}
		invalid := 0
		for i := range e {
			if !e[i].Valid {
				invalid++
			}
		}
		// Unlike a sum of the scores, this rounds alike wherever in the episode the invalid turns fall.
		pool = append(pool, e.Return()-d.InvalidPenalty*(float64(invalid)/float64(len(e))))
	}
	d.compare(pool)
	for _, e := range g {
		if len(e) == 0 {
			continue
		}
		for i := range e {
			scores[i] = pool[0]
		}
		scores, pool = scores[len(e):], pool[1:]
	}
}

// compare replaces each entry of a pool with how far it stands from the others. A lone entry is compared with a mean
// of 0 and a spread of 1.
func (d *Dials) compare(pool []float64) {
	n := float64(len(pool))
	centre, spread := 0.0, 1.0
	if n > 1 {
		centre, spread = mean(pool), math.Sqrt(variance(pool))
		if d.RobustAdv {
			var mad float64
			centre, mad = medianAndDeviation(pool)
			// With two-valued rewards the median deviation is usually 0, so it cannot stand alone.
			spread = max(madToSigma*mad, spread, d.SigmaMin)
		}
	}
	divisor := 1.0
	switch {
	case d.Advantage == rloo && n > 1:
		divisor = (n - 1) / n
	case d.Advantage != rloo && d.Norm == normMeanStd:
		divisor = spread + spreadEpsilon
	}
	for i, x := range pool {
		pool[i] = (x - centre) / divisor
	}
}

func medianAndDeviation(pool []float64) (centre, deviation float64) {
	x := slices.Clone(pool)
	centre = median(x)
	for i, v := range x {
		x[i] = math.Abs(v - centre)
	}
	return centre, median(x)
}

// modulateByEntropy is EMPG: confident turns have their advantage scaled up, and earn the turn before them a bonus.
func (d *Dials) modulateByEntropy(adv []float64, groups []Group, turns []*Turn) {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, t := range turns {
		lo, hi = min(lo, t.Entropy), max(hi, t.Entropy)
	}
	confidence := func(k float64, t *Turn) float64 {
		return math.Exp(-k * (t.Entropy - lo) / (hi - lo + tinyEpsilon))
	}
	gains := make([]float64, len(turns))
	for i, t := range turns {
		gains[i] = confidence(d.K, t)
	}
	scale := mean(gains) + tinyEpsilon
	i := 0
	for _, g := range groups {
		for _, e := range g {
			for k := range e {
				adv[i] *= gains[i] / scale
				if k+1 < len(e) {
					adv[i] += d.Zeta * confidence(d.KNext, &e[k+1])
				}
				i++
			}
		}
	}
	centre := mean(adv)
	for i := range adv {
		adv[i] -= centre
	}
}
