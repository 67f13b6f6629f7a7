package rl

import (
	"math"
	"testing"
)

func (in goldenInput) groups() []Group {
	groups := make([]Group, len(in.Groups))
	for i, g := range in.Groups {
		groups[i] = make(Group, len(g))
		for j, e := range g {
			for _, t := range e {
				groups[i][j] = append(groups[i][j],
					Turn{Reward: t.Reward, Valid: t.Valid, Anchor: t.Anchor, Tokens: len(t.Entropy), Entropy: mean(t.Entropy)})
			}
		}
	}
	return groups
}

// nest cuts one number a turn into [group][episode][turn].
func nest(flat []float64, groups []Group) [][][]float64 {
	out := make([][][]float64, len(groups))
	for i, g := range groups {
		for _, e := range g {
			out[i], flat = append(out[i], flat[:len(e)]), flat[len(e):]
		}
	}
	return out
}

func goldenRewards(_ *testing.T, o goldenOptions, in goldenInput) results {
	groups := in.groups()
	var scores, returns []float64
	for _, g := range groups {
		scores = o.appendScores(scores, g)
		y := make([]float64, g.turns())
		o.stepReturns(y, g)
		returns = append(returns, y...)
	}
	return results{"score": nest(scores, groups), "step_return": nest(returns, groups)}
}

func goldenAdvantages(t *testing.T, o goldenOptions, in goldenInput) results {
	groups := in.groups()
	return results{"advantage": nest(advantagesOf(t, o.Dials, groups, &State{}), groups)}
}

func goldenGiGPO(t *testing.T, o goldenOptions, in goldenInput) results {
	groups := in.groups()
	var steps stepEstimator
	var adv, clusters []float64
	for _, g := range groups {
		first := len(adv)
		adv = append(adv, steps.advantages(&o.Dials, g)...)
		clusters = append(clusters, make([]float64, g.turns())...)
		for c, turns := range steps.members {
			for _, i := range turns {
				clusters[first+i] = float64(c)
			}
		}
	}
	got := goldenAdvantages(t, o, in)
	got["step_advantage"], got["cluster"] = nest(adv, groups), nest(clusters, groups)
	return got
}

func goldenSimilarity(_ *testing.T, _ goldenOptions, in goldenInput) results {
	return results{"similarity": newPattern([]rune(in.B)).similarity([]rune(in.A))}
}

func goldenGAE(t *testing.T, o goldenOptions, in goldenInput) results {
	var g Group
	for i, v := range in.Value {
		g = append(g, Episode{{Reward: in.Score[i], Valid: true, Tokens: len(v), Values: v}})
	}
	credits, err := o.Advantages([]Group{g}, &State{})
	if err != nil {
		t.Fatal(err)
	}
	var adv, targets [][]float64
	for _, c := range credits {
		adv, targets = append(adv, c.PerToken), append(targets, c.Targets)
	}
	return results{"advantage": adv, "value_target": targets}
}

func goldenValueLoss(t *testing.T, o goldenOptions, in goldenInput) results {
	b := minibatch{d: o.Dials, maxLen: o.MaxLen}
	for i, v := range in.Value {
		zeros := make([]float64, len(v))
		b.samples = append(b.samples, Sample{Credit: Credit{Targets: in.ValueTarget[i]}, Old: zeros, OldValues: in.OldValue[i]})
		b.scores = append(b.scores, Scores{zeros, zeros, v})
	}
	obj, grads := b.run(t)
	var grad [][]float64
	for _, g := range grads {
		grad = append(grad, g.Values)
	}
	return results{"loss": metricsOf(obj)["value_loss"], "grad_value": grad}
}

// minibatch makes the input's samples. Advantages take the form that the estimators give: per token only if they vary.
func (in goldenInput) minibatch(o goldenOptions) minibatch {
	b := minibatch{d: o.Dials, maxLen: o.MaxLen}
	for i, lp := range in.Logprob {
		x := Sample{Credit: Credit{Advantage: mean(in.Advantage[i])}, Old: in.OldLogprob[i], Current: lp}
		if !allEqual(in.Advantage[i]) {
			x.PerToken = in.Advantage[i]
		}
		if in.RefLogprob != nil {
			x.Ref = in.RefLogprob[i]
		}
		b.samples = append(b.samples, x)
		b.scores = append(b.scores, Scores{Logprobs: lp, Entropies: make([]float64, len(lp))})
	}
	return b
}

func goldenLoss(t *testing.T, o goldenOptions, in goldenInput) results {
	o.BandLow, o.BandHigh = o.EpsLow, o.EpsHigh // the vectors use one band for every share
	obj, grads := in.minibatch(o).run(t)
	var grad [][]float64
	var keep []bool
	for i, g := range grads {
		grad, keep = append(grad, g.Logprobs), append(keep, obj.tallies[i].sums[sumMasked] == 0)
	}
	got := results{"grad_logprob": grad, "keep": keep}
	for name, value := range metricsOf(obj) {
		got[name] = value
	}
	return got
}

// goldenKL makes each token a mini-batch of its own with no advantage, whose loss is then the KL term alone.
func goldenKL(t *testing.T, o goldenOptions, in goldenInput) results {
	kl, grad := make([][]float64, len(in.Logprob)), make([][]float64, len(in.Logprob))
	for i, row := range in.Logprob {
		for k := range row {
			lp := row[k : k+1]
			obj, g := minibatch{
				d: o.Dials, maxLen: 1,
				samples: []Sample{{Old: lp, Ref: in.RefLogprob[i][k : k+1]}},
				scores:  []Scores{{Logprobs: lp, Entropies: []float64{0}}},
			}.run(t)
			kl[i], grad[i] = append(kl[i], metricsOf(obj)["loss"]), append(grad[i], g[0].Logprobs[0])
		}
	}
	return results{"kl": kl, "grad_logprob": grad}
}

// goldenObjective plays the engine's part: from logits to scores, and from their gradients back to the logits.
func goldenObjective(t *testing.T, o goldenOptions, in goldenInput) results {
	logs := make([][][]float64, len(in.Logits))
	entropies := make([][]float64, len(in.Logits))
	in.Logprob = make([][]float64, len(in.Logits))
	for i, seq := range in.Logits {
		for k, z := range seq {
			var total, entropy float64
			for _, v := range z {
				total += math.Exp(v / o.Temperature)
			}
			row := make([]float64, len(z))
			for v := range z {
				row[v] = z[v]/o.Temperature - math.Log(total)
				entropy -= math.Exp(row[v]) * row[v]
			}
			logs[i], entropies[i] = append(logs[i], row), append(entropies[i], entropy)
			in.Logprob[i] = append(in.Logprob[i], row[in.Token[i][k]])
		}
	}
	b := in.minibatch(o)
	for i := range b.scores {
		b.scores[i].Entropies = entropies[i]
	}
	obj, grads := b.run(t)
	for i, seq := range logs {
		for k, row := range seq {
			for v, lp := range row {
				p := math.Exp(lp)
				viaLogprob := grads[i].Logprobs[k] * (count(v == in.Token[i][k]) - p)
				viaEntropy := grads[i].Entropies[k] * -p * (lp + entropies[i][k])
				row[v] = (viaLogprob + viaEntropy) / o.Temperature
			}
		}
	}
	m := metricsOf(obj)
	return results{
		"policy_loss": m["policy_loss"], "kl": m["kl_ref"], "entropy": m["entropy"], "loss": m["loss"], "grad_logits": logs,
	}
}

func goldenFilter(_ *testing.T, o goldenOptions, in goldenInput) results {
	f := o.NewFilter(o.Iteration)
	for done := false; !done; {
		done = f.Add(in.Returns[f.Rounds()])
	}
	var selected []results
	for _, p := range f.Picks() {
		selected = append(selected, results{"round": p.Round, "group": p.Group})
	}
	return results{"rounds_used": f.Rounds(), "selected": selected}
}
