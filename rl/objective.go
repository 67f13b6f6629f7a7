package rl

import (
	"errors"
	"fmt"
	"math"
)

// Sample is one sequence of a mini-batch. Its slices have one number for each token.
type Sample struct {
	Credit
	Old       []float64 // log-probabilities under the weights that the iteration began with
	Ref       []float64 // under the reference policy; nil in every sample if there is none, and the KL term is then 0
	OldValues []float64 // the turn's Values; needed only under gae
	Current   []float64 // under the current weights; needed only if [Dials.NeedsCurrent]
}

// Scores hold the model's outputs for each token of a sequence, or the loss's derivatives for them. Among derivatives
// a nil slice means zeros.
type Scores struct {
	Logprobs  []float64
	Entropies []float64
	Values    []float64 // needed only if [Dials.NeedsCritic]
}

// Objective is the loss of one mini-batch. Its denominators are fixed when it is made, so the sequences' gradients
// simply add up, however they are ordered or split into micro-batches.
type Objective struct {
	d           Dials
	samples     []Sample
	maxLen      float64
	entropyCoef float64
	all, kept   extent // what the KL, entropy and value terms are averaged over; what the policy term is
	tallies     []tally
}

// extent is the size of a set of sequences.
type extent struct{ sequences, tokens float64 }

func (e *extent) add(tokens int) {
	e.sequences++
	e.tokens += float64(tokens)
}

// Objective returns the loss for a mini-batch, whose samples must not change while it is in use. maxLen is the limit
// on a reply's tokens.
func (d Dials) Objective(samples []Sample, maxLen int, s State) (*Objective, error) {
	if maxLen < 1 {
		return nil, fmt.Errorf("the reply limit is %d tokens; it must be at least 1", maxLen)
	}
	o := &Objective{
		d: d, samples: samples, maxLen: float64(maxLen), entropyCoef: d.EntropyCoef,
		tallies: make([]tally, len(samples)),
	}
	if d.EntropyFloor {
		o.entropyCoef += s.Alpha
	}
	needsCurrent := d.NeedsCurrent()
	for i := range samples {
		x := &samples[i]
		if err := o.check(x); err != nil {
			return nil, fmt.Errorf("sample %d: %w", i, err)
		}
		o.all.add(len(x.Old))
		if !needsCurrent || !d.masks(x.Advantage, measureDrift(x.Current, x.Old)) {
			o.kept.add(len(x.Old))
		}
	}
	return o, nil
}

func (o *Objective) check(x *Sample) error {
	n, d := len(x.Old), &o.d
	if n == 0 {
		return errors.New("it has no old log-probabilities")
	}
	targets := n
	if d.Advantage == blended {
		targets = 1
	}
	for _, part := range [...]struct {
		name      string
		needed    bool
		got, want int
	}{
		{"reference log-probabilities", x.Ref != nil || o.samples[0].Ref != nil, len(x.Ref), n},
		{"current log-probabilities", d.NeedsCurrent(), len(x.Current), n},
		{"advantages", x.PerToken != nil, len(x.PerToken), n},
		{"old values", d.Advantage == gae, len(x.OldValues), n},
		{"value targets", d.NeedsCritic(), len(x.Targets), targets},
	} {
		if part.needed && part.got != part.want {
			return fmt.Errorf("it has %d %s, not %d", part.got, part.name, part.want)
		}
	}
	if x.Ref != nil && o.samples[0].Ref == nil {
		return errors.New("it has reference log-probabilities, but the first sample has none")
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
		return ratio(1, over.sequences*o.maxLen)
	default:
		return ratio(1, over.tokens)
	}
}

// Gradient returns the derivatives of the mini-batch's loss for the scores of sample i. Calls for different samples may
// come in any order, or at once. It panics unless there is a log-probability and an entropy for each token, and with a
// critic a value too.
func (o *Objective) Gradient(i int, s Scores) Scores {
	x, critic := &o.samples[i], o.d.NeedsCritic()
	n := len(x.Old)
	if len(s.Logprobs) != n || len(s.Entropies) != n || critic && len(s.Values) != n {
		panic(fmt.Sprintf("rl: sample %d has %d tokens, but got %d log-probabilities, %d entropies and %d values",
			i, n, len(s.Logprobs), len(s.Entropies), len(s.Values)))
	}
	tal := &o.tallies[i]
	*tal = tally{}
	grad := Scores{Logprobs: o.policyTerm(x, s.Logprobs, tal)}
	if x.Ref != nil {
		o.addKLTerm(grad.Logprobs, x, s.Logprobs, tal)
	}
	grad.Entropies = o.entropyTerm(s.Entropies, tal)
	if critic {
		grad.Values = o.valueTerm(x, s.Values, tal)
	}
	return grad
}

func (o *Objective) policyTerm(x *Sample, logprobs []float64, tal *tally) []float64 {
	d := &o.d
	seq := measureDrift(logprobs, x.Old)
	judged := seq
	if d.NeedsCurrent() {
		judged = measureDrift(x.Current, x.Old) // as the denominators did, even if the two passes round differently
	}
	masked := d.masks(x.Advantage, judged)
	tal.countSequence(d, x.Advantage, seq, masked)

	grad, u := make([]float64, len(logprobs)), o.weight(o.kept, len(logprobs))
	for t, lp := range logprobs {
		raw := lp - x.Old[t]
		logRatio := clip(raw, -maxLogRatio, maxLogRatio)
		tok := token{x.Advantage, lp, math.Exp(logRatio), math.Abs(raw) > maxLogRatio}
		if x.PerToken != nil {
			tok.advantage = x.PerToken[t]
		}
		tal.countToken(d, tok, logRatio, seq)
		if !masked {
			loss, g := d.surrogate(tok, x.Advantage, seq)
			tal.sums[sumPolicyLoss] += u * loss
			grad[t] = u * g
		}
	}
	tal.sums[sumLoss] += tal.sums[sumPolicyLoss]
	return grad
}

func (o *Objective) addKLTerm(grad []float64, x *Sample, logprobs []float64, tal *tally) {
	u := o.weight(o.all, len(logprobs))
	var sum, sumK3 float64
	for t, lp := range logprobs {
		value, g := klEstimate(klK3, lp-x.Ref[t]) // the diagnostics use k3 whatever the loss does
		sumK3 += value
		if o.d.KLEstimator != klK3 {
			value, g = klEstimate(o.d.KLEstimator, lp-x.Ref[t])
		}
		sum += value
		grad[t] += o.d.KLCoef * u * g
	}
	tal.sums[sumLoss] += o.d.KLCoef * u * sum
	tal.sums[sumKLRef] = u * sumK3
	tal.point.kl = sumK3 / float64(len(logprobs))
}

func (o *Objective) entropyTerm(entropies []float64, tal *tally) []float64 {
	u := o.weight(o.all, len(entropies))
	tal.point.entropy = mean(entropies)
	tal.sums[sumEntropy] = u * tal.point.entropy * float64(len(entropies))
	tal.sums[sumLoss] -= o.entropyCoef * tal.sums[sumEntropy]
	if o.entropyCoef == 0 {
		return nil
	}
	grad := make([]float64, len(entropies))
	for t := range grad {
		grad[t] = -o.entropyCoef * u
	}
	return grad
}

func (o *Objective) valueTerm(x *Sample, values []float64, tal *tally) []float64 {
	grad := make([]float64, len(values))
	u, old, limit := o.weight(o.all, len(values)), x.OldValues, o.d.ValueClip
	if o.d.Advantage == blended { // one unclipped value a turn
		u, old, limit = 1/o.all.sequences, values, 0
	}
	for t, target := range x.Targets {
		loss, g := valueLoss(values[t], old[t], target, limit)
		tal.sums[sumValueLoss] += u * loss
		grad[t] = o.d.ValueCoef * u * g
	}
	tal.sums[sumLoss] += o.d.ValueCoef * tal.sums[sumValueLoss]
	return grad
}
