package guard

import (
	"fmt"
	"math"
	"slices"
)

// A sign describes what is wrong with an iteration, or returns "".
var signs = []struct {
	seen func(g *Guard, now Reading) string
	// The others also come with healthy learning, and raise an alarm only beside another sign.
	telling bool
}{
	{formatFalls, true}, {successFalls, true}, {drift, true},
	{negativeLowRatio, false}, {klSurges, false}, {gradientSurges, false}, {entropyMoves, false},
}

func formatFalls(g *Guard, now Reading) string {
	return when(now.Format < g.BestFormat-0.15, "well-formed replies fell from %.0f%% to %.0f%%", 100*g.BestFormat, 100*now.Format)
}

// successFalls counts tasks, not episodes, as its trials. It is tried at every iteration against a best-ever mark, so it
// asks for 4.5 standard errors.
func successFalls(g *Guard, now Reading) string {
	best, recent := g.BestSuccess, pooled(append(slices.Clone(last(g.Past, stretch-1)), now))
	if best.Tasks == 0 || recent.Tasks == 0 {
		return ""
	}
	p := (best.Rate*best.Tasks + recent.Rate*recent.Tasks) / (best.Tasks + recent.Tasks)
	noise := math.Sqrt(p * (1 - p) * (1/best.Tasks + 1/recent.Tasks))
	return when(best.Rate-recent.Rate > max(4.5*noise, best.Rate/4), "success fell from %.0f%% to %.0f%%", 100*best.Rate, 100*recent.Rate)
}

func drift(g *Guard, now Reading) string {
	limit := 0.15
	if g.Wary {
		limit = 0.02
	}
	return when(now.KLOld > limit, "the updates took the policy %.2f nats a token away from the one that played (kl_old)", now.KLOld)
}

func negativeLowRatio(g *Guard, now Reading) string {
	usual, known := g.usual(func(r Reading) float64 { return r.NegLow })
	return when(now.NegLow > 0.15 || known && now.NegLow > 0.05+5*usual,
		"%.0f%% of replies have a negative advantage and were pushed below the clip band (neg_low_frac)", 100*now.NegLow)
}

func klSurges(g *Guard, now Reading) string {
	usual, known := g.usual(func(r Reading) float64 { return r.KLRef })
	return when(known && now.KLRef > 0.5+3*usual, "KL to the reference jumped from %.2g to %.2g", usual, now.KLRef)
}

func gradientSurges(g *Guard, now Reading) string {
	usual, known := g.usual(func(r Reading) float64 { return r.GradNorm })
	return when(known && usual > 0 && now.GradNorm > 10*usual, "the gradient norm jumped from %.2g to %.2g", usual, now.GradNorm)
}

func entropyMoves(g *Guard, now Reading) string {
	usual, known := g.usual(func(r Reading) float64 { return r.Entropy })
	// A policy that has learnt its tasks by heart has next to no entropy, and any surprise multiplies that.
	moved := math.Abs(now.Entropy-usual) > 0.01
	return when(known && moved && (now.Entropy > 3*usual || now.Entropy < usual/4), "entropy went from %.2g to %.2g", usual, now.Entropy)
}

// usual is the recent median of a figure, if there have been enough iterations to have one.
func (g *Guard) usual(of func(Reading) float64) (median float64, known bool) {
	if len(g.Past) < stretch {
		return 0, false
	}
	return typical(g.Past, of), true
}

func typical(readings []Reading, of func(Reading) float64) float64 {
	values := make([]float64, len(readings))
	for i, r := range readings {
		values[i] = of(r)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func pooled(readings []Reading) Share {
	var wins, tasks float64
	for _, r := range readings {
		wins, tasks = wins+r.Success.Rate*r.Success.Tasks, tasks+r.Success.Tasks
	}
	return Share{wins / max(tasks, 1), tasks}
}

func last(readings []Reading, n int) []Reading { return readings[max(0, len(readings)-n):] }

func when(seen bool, format string, args ...any) string {
	if !seen {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
