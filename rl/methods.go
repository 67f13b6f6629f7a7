package rl

// defaults is the grpo row, with the values that the paper uses on ALFWorld.
var defaults = Dials{
	Advantage: grpo, StatsOver: overAuto, Norm: normMeanStd, InvalidPenalty: 0.1,
	Gamma: 0.95, Omega: 1,
	K: 1, KNext: 1, Zeta: 0.05,
	GAEGamma: 1, GAELambda: 1, ValueClip: 0.5, ValueCoef: 0.01,
	Surrogate: ppo, EpsLow: 0.2, EpsHigh: 0.2, DualClip: 3, TauPos: 1, TauNeg: 1.05,
	SeqMask: maskOff, MaskDelta: 0.003, Aggregation: tokenMean,
	KLEstimator: klK3, KLCoef: 0.01, EntropyCoef: 0.001,
	MaxRounds: 3,
	BandLow:   0.2, BandHigh: 0.2,
	SigmaMin: 0.1, AdvMax: 5,
	FloorRate: 0.005, FloorMax: 0.05,
	ClipStart: 0.25, ClipRamp: 200, ClipKappa: 3,
	BlendBeta: 0.5,
}

var methods = []struct {
	name, advantage, surrogate string
	epsLow, epsHigh            float64
	aggregation, seqMask       string
	filter                     bool
}{
	{"grpo", grpo, ppo, 0.2, 0.2, tokenMean, maskOff, false},
	{"grpo-st", grpo, ppo, 0.2, 0.2, seqMean, maskOff, false},
	{"grpo-sm", grpo, ppo, 0.2, 0.2, tokenMean, maskAll, false},
	{"sapo", grpo, sapo, 0.2, 0.2, tokenMean, maskOff, false},
	{"sapo-sm", grpo, sapo, 0.2, 0.2, tokenMean, maskAll, false},
	{"cispo", grpo, cispo, 1, 0.2, tokenMean, maskOff, false},
	{"cispo-sm", grpo, cispo, 1, 0.2, tokenMean, maskAll, false},
	{"gspo", grpo, gspo, 0.003, 0.004, seqMean, maskOff, false},
	{"gigpo", gigpo, ppo, 0.2, 0.2, tokenMean, maskOff, false},
	{"empg", empg, ppo, 0.2, 0.2, tokenMean, maskOff, false},
	{"dapo-grpo", grpo, ppo, 0.2, 0.2, tokenMean, maskOff, true},
	{"dapo-gigpo", gigpo, ppo, 0.2, 0.2, tokenMean, maskOff, true},
	{"sampo", gigpo, gspo, 0.003, 0.004, seqMean, maskOff, true},
	{"rloo", rloo, ppo, 0.2, 0.2, tokenMean, maskOff, false},
	{"ppo", gae, ppo, 0.2, 0.2, tokenMean, maskOff, false},
}

// Methods lists the named methods: the paper's thirteen, then rloo and ppo.
func Methods() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}

// Method returns the dials of a named method, and whether there is one by that name.
func Method(name string) (Dials, bool) {
	for _, m := range methods {
		if m.name == name {
			d := defaults
			d.Advantage, d.Surrogate, d.EpsLow, d.EpsHigh = m.advantage, m.surrogate, m.epsLow, m.epsHigh
			d.Aggregation, d.SeqMask, d.Filter = m.aggregation, m.seqMask, m.filter
			return d, true
		}
	}
	return Dials{}, false
}
