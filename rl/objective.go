package rl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Objective is the loss of one update. Its denominators are fixed when it is made, so the sequences' gradients simply
// add up, however they are ordered or split into micro-batches.
type Objective struct {
	b         *Batch
	d         Dials
	turns     []*Turn
	surrogate Surrogate
	critic    bool
	all, kept extent // what the KL, entropy and value terms are averaged over; what the policy term is
	tallies   []tally
	err       error

	ratios []Ratio // scratch
	losses []float64
}

// extent is the size of a set of sequences.
type extent struct{ sequences, tokens float64 }

func (e *extent) add(tokens int) {
	e.sequences++
	e.tokens += float64(tokens)
}

// Objective returns the loss for some turns of a batch, which must not change while it is in use.
func (m *Method) Objective(b *Batch, turns []*Turn) (*Objective, error) {
	if b.MaxTokens < 1 {
		return nil, fmt.Errorf("the reply limit is %d tokens; it must be at least 1", b.MaxTokens)
	}
	o := &Objective{b: b, d: b.Dials, turns: turns, surrogate: m.surrogate, critic: m.Needs.Critic, tallies: make([]tally, len(turns))}
	for i, t := range turns {
		if err := o.check(t); err != nil {
			return nil, fmt.Errorf("turn %d of an update: %w", i, err)
		}
		o.all.add(len(t.Old.Logprobs))
		if !o.d.NeedsCurrent() || !o.d.masks(t.Advantage, sequenceRatio(t.Current, t.Old.Logprobs)) {
			o.kept.add(len(t.Old.Logprobs))
		}
	}
	return o, nil
}

func (o *Objective) check(t *Turn) error {
	n := len(t.Old.Logprobs)
	if n == 0 {
		return errors.New("it has no old log-probabilities")
	}
	targets := n
	if o.b.Value.PerTurn {
		targets = 1
	}
	for _, part := range [...]struct {
		name      string
		needed    bool
		got, want int
	}{
		{"reference log-probabilities", t.Ref != nil || o.turns[0].Ref != nil, len(t.Ref), n},
		{"current log-probabilities", o.d.NeedsCurrent(), len(t.Current), n},
		{"advantages", t.PerToken != nil, len(t.PerToken), n},
		{"old values", o.critic, len(t.Old.Values), n},
		{"value targets", o.critic, len(t.Targets), targets},
	} {
		if part.needed && part.got != part.want {
			return fmt.Errorf("it has %d %s, not %d", part.got, part.name, part.want)
		}
	}
	if t.Ref != nil && o.turns[0].Ref == nil {
		return errors.New("it has reference log-probabilities, but the first turn has none")
	}
	return nil
}

// weight is what each token of a sequence of n counts for, in an average over the given sequences.
func (o *Objective) weight(over extent, n int) float64 {
	switch o.d.Aggregation {
	case seqMean:
		return ratio(1, over.sequences*float64(n))
	case seqSum:
		return ratio(1, over.sequences)
	case seqSumNorm:
		return ratio(1, over.sequences*float64(o.b.MaxTokens))
	default:
		return ratio(1, over.tokens)
	}
}

// Gradient returns the derivatives of the loss for the scores of turn i. Calls come one at a time, in any order. It
// panics unless there is a log-probability and an entropy for each token, and with a critic a value too.
func (o *Objective) Gradient(i int, s Scores) Scores {
	t := o.turns[i]
	if n := len(t.Old.Logprobs); len(s.Logprobs) != n || len(s.Entropies) != n || o.critic && len(s.Values) != n {
		panic(fmt.Sprintf("rl: turn %d has %d tokens, but got %d log-probabilities, %d entropies and %d values",
			i, n, len(s.Logprobs), len(s.Entropies), len(s.Values)))
	}
	tal := &o.tallies[i]
	*tal = tally{}
	grad := Scores{Logprobs: o.policyTerm(t, s.Logprobs, tal)}
	if t.Ref != nil {
		o.addKLTerm(grad.Logprobs, t, s.Logprobs, tal)
	}
	grad.Entropies = o.entropyTerm(s.Entropies, tal)
	if o.critic {
		grad.Values = o.valueTerm(t, s.Values, tal)
	}
	return grad
}

// Skip reports whether turn i has no gradient whatever its scores are. If so it has been accounted for, and is not to be
// given to [Objective.Gradient].
func (o *Objective) Skip(i int) bool {
	t := o.turns[i]
	if _, ok := o.surrogate.(Proportional); !ok || o.critic || o.d.KLCoef != 0 || o.d.EntropyCoef != 0 || t.teaches() {
		return false
	}
	o.Gradient(i, t.Old)
	o.tallies[i].sums[sumMeasured] = 0
	return true
}

// Err returns the surrogate's first error. If there is one, the gradient must not be applied.
func (o *Objective) Err() error { return o.err }

func (o *Objective) policyTerm(t *Turn, logprobs []float64, tal *tally) []float64 {
	d, old := &o.d, t.Old.Logprobs
	if t.ClipScale != 0 {
		own := o.d
		own.EpsLow, own.EpsHigh, d = min(1, t.ClipScale*d.EpsLow), t.ClipScale*d.EpsHigh, &own
	}
	seq := sequenceRatio(logprobs, old)
	judged := seq
	if d.NeedsCurrent() {
		judged = sequenceRatio(t.Current, old) // as the denominators did, even if the two passes round differently
	}
	masked := d.masks(t.Advantage, judged)
	tal.countSequence(d, t.Advantage, seq, masked)
	o.ratios, o.losses = o.ratios[:0], o.losses[:0]
	for k, lp := range logprobs {
		o.ratios, o.losses = append(o.ratios, tokenRatio(lp, old[k])), append(o.losses, 0)
		tal.countToken(d, t.AdvantageAt(k), o.ratios[k], seq)
	}

	grad := make([]float64, len(logprobs))
	if masked || o.err != nil {
		return grad
	}
	o.err = o.surrogate.Surrogate(&Ratios{Batch: o.b, Turn: t, Dials: d, Logprobs: logprobs, Tokens: o.ratios, Sequence: seq}, o.losses, grad)
	weight := o.weight(o.kept, len(logprobs))
	for k, loss := range o.losses {
		u := weight
		if t.Weights != nil {
			u *= t.Weights[k]
		}
		tal.sums[sumPolicyLoss] += u * loss
		grad[k] *= u
	}
	tal.sums[sumLoss] += tal.sums[sumPolicyLoss]
	return grad
}

func (o *Objective) addKLTerm(grad []float64, t *Turn, logprobs []float64, tal *tally) {
	u := o.weight(o.all, len(logprobs))
	var sum, sumK3 float64
	for k, lp := range logprobs {
		value, g := klEstimate(klK3, lp-t.Ref[k]) // the diagnostics use k3 whatever the loss does
		sumK3 += value
		if o.d.KLEstimator != klK3 {
			value, g = klEstimate(o.d.KLEstimator, lp-t.Ref[k])
		}
		sum += value
		grad[k] += o.d.KLCoef * u * g
	}
	tal.sums[sumLoss] += o.d.KLCoef * u * sum
	tal.sums[sumKLRef] = u * sumK3
	tal.point.kl = sumK3 / float64(len(logprobs))
}

// klEstimate returns one token's estimate of the KL to the reference and its derivative, given e = logprob − reference.
func klEstimate(estimator string, e float64) (value, grad float64) {
	const maxK3 = 10
	switch estimator {
	case klK1:
		return e, 1
	case klAbs:
		return math.Abs(e), float64(cmp.Compare(e, 0))
	case klK2:
		return e * e / 2, e
	default:
		e = clip(e, -maxLogRatio, maxLogRatio)
		// Near the reference, exp(−e) − 1 would cancel to rounding noise and could make the estimate negative.
		excess := math.Expm1(-e)
		if excess+e > maxK3 {
			return maxK3, 0
		}
		return excess + e, -excess
	}
}

func (o *Objective) entropyTerm(entropies []float64, tal *tally) []float64 {
	u := o.weight(o.all, len(entropies))
	tal.point.entropy = Mean(entropies)
	tal.sums[sumEntropy] = u * tal.point.entropy * float64(len(entropies))
	tal.sums[sumLoss] -= o.d.EntropyCoef * tal.sums[sumEntropy]
	if o.d.EntropyCoef == 0 {
		return nil
	}
	grad := make([]float64, len(entropies))
	for k := range grad {
		grad[k] = -o.d.EntropyCoef * u
	}
	return grad
}

func (o *Objective) valueTerm(t *Turn, values []float64, tal *tally) []float64 {
	grad, u, limit := make([]float64, len(values)), o.weight(o.all, len(values)), o.b.Value.Clip
	if o.b.Value.PerTurn {
		u = 1 / o.all.sequences
	}
	for k, target := range t.Targets {
		miss, old := values[k]-target, t.Old.Values[k]
		slope := miss
		if clipped := clip(values[k], old-limit, old+limit) - target; limit > 0 && clipped*clipped > miss*miss {
			miss, slope = clipped, 0
		}
		tal.sums[sumValueLoss] += u * (miss * miss / 2)
		grad[k] = o.d.ValueCoef * u * slope
	}
	tal.sums[sumLoss] += o.d.ValueCoef * tal.sums[sumValueLoss]
	return grad
}
