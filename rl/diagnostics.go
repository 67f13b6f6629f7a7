package rl

// The sums kept for each sequence.
const (
	// Shares of the mini-batch's aggregates, with the aggregation weight applied.
	sumLoss = iota
	sumPolicyLoss
	sumValueLoss
	sumKLRef
	sumEntropy
	// Plain sums and counts.
	sumTokens
	sumMeasured // tokens that the current weights scored
	sumKLOld
	sumOutLow
	sumOutHigh
	sumDual
	sumSeqClip
	sumSequences
	sumMasked
	sumNegLow
	numSums

	numAggregates = sumTokens
)

// tally is what one sequence adds to the diagnostics. Tallies are kept apart and added up in the turns' order, so the
// totals do not depend on the order of the calls.
type tally struct {
	sums  [numSums]float64
	point splitPoint
}

// splitPoint is a sequence's place in the KL split.
type splitPoint struct {
	negative, lowRatio bool
	entropy, kl        float64 // means over its tokens
}

func count(happened bool) float64 {
	if happened {
		return 1
	}
	return 0
}

func (t *tally) countSequence(d *Dials, advantage float64, seq Ratio, masked bool) {
	t.sums[sumSequences] = 1
	t.sums[sumMasked] = count(masked)
	t.sums[sumNegLow] = count(advantage < 0 && seq.Value < 1-d.BandLow)
	t.point.negative, t.point.lowRatio = advantage < 0, seq.Value < 1
}

func (t *tally) countToken(d *Dials, advantage float64, token, seq Ratio) {
	t.sums[sumTokens]++
	t.sums[sumMeasured]++
	t.sums[sumKLOld] -= clip(token.Log, -maxLogRatio, maxLogRatio)
	t.sums[sumOutLow] += count(advantage < 0 && token.Value < 1-d.BandLow)
	t.sums[sumOutHigh] += count(advantage > 0 && token.Value > 1+d.BandHigh)
	t.sums[sumDual] += count(d.DualClips(advantage, token))
	t.sums[sumSeqClip] += count(d.outside(advantage, seq))
}

// Diagnostics pools the updates of one iteration. The zero value is empty.
type Diagnostics struct {
	sums         [numSums]float64
	weight       float64 // the denominator of the aggregates
	points       []splitPoint
	splitEntropy float64
	critic       bool
}

// Add takes in a mini-batch, once [Objective.Gradient] has seen each of its turns. One whose loss or statistics are
// not finite is left out, so that the metrics stay numbers.
func (g *Diagnostics) Add(o *Objective) {
	var sums [numSums]float64
	for i := range o.tallies {
		for k, v := range &o.tallies[i].sums {
			sums[k] += v
		}
	}
	for _, v := range sums {
		if !finite(v) {
			return
		}
	}
	// Weighting each aggregate by its own denominator makes the pooled one that of a single large mini-batch.
	weight := o.all.sequences
	if o.d.Aggregation == tokenMean {
		weight = o.all.tokens
	}
	g.weight += weight
	for k, v := range sums {
		if k < numAggregates {
			v *= weight
		}
		g.sums[k] += v
	}
	for i := range o.tallies {
		if o.turns[i].Ref != nil {
			g.points = append(g.points, o.tallies[i].point)
		}
	}
	g.splitEntropy, g.critic = o.d.SplitEntropy, o.critic
}

// Metrics returns the pooled figures by name, all finite; a share of nothing is 0. kl_ref and the kl_split cells are
// there only with a reference policy, and value_loss only with a critic.
func (g *Diagnostics) Metrics() map[string]float64 {
	s := &g.sums
	m := map[string]float64{
		"loss":          ratio(s[sumLoss], g.weight),
		"policy_loss":   ratio(s[sumPolicyLoss], g.weight),
		"entropy":       ratio(s[sumEntropy], g.weight),
		"kl_old":        ratio(s[sumKLOld], s[sumMeasured]),
		"out_low":       ratio(s[sumOutLow], s[sumTokens]),
		"out_high":      ratio(s[sumOutHigh], s[sumTokens]),
		"dual_frac":     ratio(s[sumDual], s[sumTokens]),
		"seq_clip_frac": ratio(s[sumSeqClip], s[sumTokens]),
		"masked_frac":   ratio(s[sumMasked], s[sumSequences]),
		"neg_low_frac":  ratio(s[sumNegLow], s[sumSequences]),
	}
	if g.critic {
		m["value_loss"] = ratio(s[sumValueLoss], g.weight)
	}
	if len(g.points) > 0 {
		m["kl_ref"] = ratio(s[sumKLRef], g.weight)
		for cell, share := range g.klSplit() {
			m[splitNames[cell]] = share
		}
	}
	return m
}

// splitNames is indexed by three bits: a negative advantage, a ratio under 1, an entropy under the threshold.
var splitNames = [8]string{
	"kl_split_posadv_highratio_highent", "kl_split_posadv_highratio_lowent",
	"kl_split_posadv_lowratio_highent", "kl_split_posadv_lowratio_lowent",
	"kl_split_negadv_highratio_highent", "kl_split_negadv_highratio_lowent",
	"kl_split_negadv_lowratio_highent", "kl_split_negadv_lowratio_lowent",
}

// klSplit returns each cell's share of the sequences' KL to the reference.
func (g *Diagnostics) klSplit() (cells [len(splitNames)]float64) {
	threshold := g.splitEntropy
	if threshold == 0 {
		entropies := make([]float64, len(g.points))
		for i, p := range g.points {
			entropies[i] = p.entropy
		}
		threshold = Median(entropies)
	}
	var total float64
	for _, p := range g.points {
		cells[int(4*count(p.negative)+2*count(p.lowRatio)+count(p.entropy < threshold))] += p.kl
		total += p.kl
	}
	for i := range cells {
		cells[i] = ratio(cells[i], total)
	}
	return cells
}
