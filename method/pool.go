package method

import (
	"math"
	"slices"

	"arlarena/rl"
)

const (
	spreadEpsilon = 1e-6   // added to a standard deviation
	tinyEpsilon   = 1e-8   // guards the other denominators
	madToSigma    = 1.4826 // the median absolute deviation times this estimates a normal distribution's σ
)

func clip(x, lo, hi float64) float64 { return min(max(x, lo), hi) }

// unless is an [rl.Idler]'s answer for a dial that acts only if ok.
func unless(ok bool, needs string) string {
	if ok {
		return ""
	}
	return "it needs " + needs
}

// pool is the part of an estimator that sets each turn against the rest of its group.
type pool struct {
	StatsOver string `yaml:"stats_over" in:"auto turn episode" doc:"what a group's statistics count: turn, episode, or auto (episode under rloo, else turn)"`
}

func (pool) Needs() rl.Needs { return rl.Needs{Peers: true} }

// compareOutcomes sets each turn's advantage to what compare makes of its outcome, in a pool of its group's turns or
// of its episodes. auto is what stats_over=auto means.
func (p pool) compareOutcomes(b *rl.Batch, auto string, compare func(pool []float64)) {
	for _, g := range b.Groups {
		if p.StatsOver == "episode" || p.StatsOver == "auto" && auto == "episode" {
			compareEpisodes(b, g, compare)
			continue
		}
		turns := g.Turns()
		scores := make([]float64, len(turns))
		for i, t := range turns {
			scores[i] = t.Outcome
		}
		compare(scores)
		for i, t := range turns {
			t.Advantage = scores[i]
		}
	}
}

// compareEpisodes has one entry an episode, the mean outcome of its turns, which then share the result.
func compareEpisodes(b *rl.Batch, g rl.Group, compare func(pool []float64)) {
	episodes, scores := played(b, g)
	compare(scores)
	for i, e := range episodes {
		for k := range e.Turns {
			e.Turns[k].Advantage = scores[i]
		}
	}
}

// meanOutcome rounds alike wherever in the episode the invalid turns fall, which a sum of the outcomes would not.
func meanOutcome(e *rl.Episode, penalty float64) float64 {
	invalid := 0
	for k := range e.Turns {
		if !e.Turns[k].Valid {
			invalid++
		}
	}
	return e.Return() - penalty*(float64(invalid)/float64(len(e.Turns)))
}

// scale holds the dial that says whether advantages are divided by their spread.
type scale struct {
	Norm string `yaml:"norm" in:"mean_std mean" doc:"mean_std centres scores and divides by their spread; mean only centres them"`
}

// standard is the part of an estimator that turns scores into standard scores.
type standard struct {
	scale
	Robust   bool    `yaml:"robust_adv"`
	SigmaMin float64 `yaml:"sigma_min" in:"[0,)" doc:"robust_adv: least spread that scores are divided by"`
}

// standardise replaces each entry of a pool with how far it stands from the others. A lone entry is compared with a
// mean of 0 and a spread of 1.
func (s standard) standardise(pool []float64) {
	centre, spread := 0.0, 1.0
	if len(pool) > 1 {
		centre, spread = rl.Mean(pool), math.Sqrt(rl.Variance(pool))
		if s.Robust {
			var mad float64
			centre, mad = medianAndDeviation(pool)
			// With two-valued rewards the median deviation is usually 0, so it cannot stand alone.
			spread = max(madToSigma*mad, spread, s.SigmaMin)
		}
	}
	divisor := 1.0
	if s.Norm == "mean_std" {
		divisor = spread + spreadEpsilon
	}
	for i, x := range pool {
		pool[i] = (x - centre) / divisor
	}
}

func (s standard) Inert(dial string, _ rl.Dials) string {
	return unless(dial != "sigma_min" || s.Robust && s.Norm == "mean_std", "robust_adv=true and norm=mean_std")
}

func medianAndDeviation(pool []float64) (centre, deviation float64) {
	x := slices.Clone(pool)
	centre = rl.Median(x)
	for i, v := range x {
		x[i] = math.Abs(v - centre)
	}
	return centre, rl.Median(x)
}

// played lists the group's episodes that have a turn, and their mean outcomes.
func played(b *rl.Batch, g rl.Group) (episodes []*rl.Episode, scores []float64) {
	for i := range g.Episodes {
		if e := &g.Episodes[i]; len(e.Turns) > 0 {
			episodes, scores = append(episodes, e), append(scores, meanOutcome(e, b.Dials.InvalidPenalty))
		}
	}
	return episodes, scores
}

// deviation is the sample standard deviation, and 0 for fewer than two numbers.
func deviation(x []float64) float64 {
	if len(x) < 2 {
		return 0
	}
	return math.Sqrt(rl.Variance(x))
}

// populationVariance has the divisor n.
func populationVariance(x []float64) float64 {
	if len(x) < 2 {
		return 0
	}
	return rl.Variance(x) * float64(len(x)-1) / float64(len(x))
}

// normalise centres a pool, and divides it by the population's deviation, with floor added to its variance.
func (s scale) normalise(pool []float64, floor float64) {
	centre, divisor := rl.Mean(pool), 1.0
	if s.Norm == "mean_std" {
		divisor = math.Sqrt(populationVariance(pool)+floor) + spreadEpsilon
	}
	for i, x := range pool {
		pool[i] = (x - centre) / divisor
	}
}

// standardise is [standard.standardise] for an estimator that cannot be robust.
func (s scale) standardise(pool []float64) { standard{scale: s}.standardise(pool) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func sum(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

// turnDiscount holds the dial of the estimators that pass credit back from turn to turn.
type turnDiscount struct {
	Gamma float64 `yaml:"turn_gamma" in:"[0,1]" doc:"igpo, a2tgpo and turn-gae: discount per turn"`
}

var undiscounted = turnDiscount{1}

// note leaves a figure on a turn, beside those of other hooks.
func note(t *rl.Turn, name string, value float64) {
	if t.Notes == nil {
		t.Notes = map[string]float64{}
	}
	t.Notes[name] = value
}
