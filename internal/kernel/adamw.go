package kernel

import "math"

// SumSquares returns Σ x², accumulated in float64. NaN and Inf propagate.
func SumSquares(x []float32) float64 {
	if len(x) == 0 {
		return 0
	}
	return active.sumSquares(x)
}

// AdamW holds the settings of one optimiser step. Step counts from 1.
type AdamW struct {
	Rate, Beta1, Beta2, Epsilon, WeightDecay, GradScale float64
	Step                                                int
}

// The factors of one step, in the order in which the assembly reads them.
const (
	adamGradScale = iota
	adamBeta1
	adamRest1 // 1 − β₁
	adamBeta2
	adamRest2      // 1 − β₂
	adamCorrection // 1/√(1 − β₂ᵗ)
	adamEpsilon
	adamDecay // 1 − rate·decay
	adamRate  // −rate/(1 − β₁ᵗ)
	adamTerms
)

// minEpsilon is the root of the smallest second moment kept. It keeps 0/0 out of padding when Epsilon is 0.
const minEpsilon = 1e-18

// Update steps w as torch.optim.AdamW does on the gradient g·GradScale, with moments m and v, and then zeroes g.
// Gradients and moments far too small to move a weight become 0, so that they never decay into denormals.
func (a AdamW) Update(w, g, m, v []float32) {
	require(len(g) >= len(w) && len(m) >= len(w) && len(v) >= len(w), "AdamW.Update")
	if a.Step < 1 {
		panic("kernel.AdamW.Update: Step counts from 1")
	}
	if len(w) > 0 {
		active.adamW(w, g, m, v, a.terms())
	}
}

func (a AdamW) terms() [adamTerms]float32 {
	step := float64(a.Step)
	return [adamTerms]float32{
		adamGradScale:  float32(a.GradScale),
		adamBeta1:      float32(a.Beta1),
		adamRest1:      float32(1 - a.Beta1),
		adamBeta2:      float32(a.Beta2),
		adamRest2:      float32(1 - a.Beta2),
		adamCorrection: float32(1 / math.Sqrt(1-math.Pow(a.Beta2, step))),
		adamEpsilon:    float32(max(a.Epsilon, minEpsilon)),
		adamDecay:      float32(1 - a.Rate*a.WeightDecay),
		adamRate:       float32(-a.Rate / (1 - math.Pow(a.Beta1, step))),
	}
}
