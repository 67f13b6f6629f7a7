package rl

import "fmt"

// Dials are those that every method has: the two that pick its main hooks, and those of the [Objective] and the
// [Diagnostics]. The others belong to hooks.
type Dials struct {
	Advantage      string  `yaml:"advantage" python:"object" doc:"advantage estimator: a built-in one, or FILE.py:NAME"`
	InvalidPenalty float64 `yaml:"invalid_penalty" in:"[0,)" doc:"taken from the score of each invalid turn; 0 is off"`
	Teacher        string  `yaml:"teacher" path:"model" doc:"a frozen model with the policy's tokenizer, for advantage=distill: a folder or a hub id"`
	ValueCoef      float64 `yaml:"value_coef" in:"[0,)" doc:"weight of the critic's loss, which shares the policy's trunk"`
	MaxLag         int     `yaml:"max_lag" in:"[0,64]" doc:"play overlaps learning: each batch is played this many iterations early, by a copy of the weights; 0 is off"`

	Surrogate   string  `yaml:"surrogate" python:"object" doc:"policy loss: a built-in one, or FILE.py:NAME"`
	EpsLow      float64 `yaml:"eps_low" in:"[0,1]" doc:"the ratio is clipped below at 1 - eps_low"`
	EpsHigh     float64 `yaml:"eps_high" in:"[0,)" doc:"the ratio is clipped above at 1 + eps_high"`
	DualClip    float64 `yaml:"dual_clip" in:"[0,)" doc:"ppo: cap on the ratio of a token with a negative advantage; 0 is off"`
	SeqMask     string  `yaml:"seq_mask" in:"off all kept" doc:"drop negative sequences that have drifted: off, all (they stay in the denominator) or kept (they leave it)"`
	MaskDelta   float64 `yaml:"mask_delta" in:"[0,)" doc:"fall in mean log-probability beyond which seq_mask drops a sequence"`
	Aggregation string  `yaml:"aggregation" in:"token-mean seq-mean-token-mean seq-mean-token-sum seq-mean-token-sum-norm" doc:"token-mean, seq-mean-token-mean, seq-mean-token-sum or seq-mean-token-sum-norm"`
	KLEstimator string  `yaml:"kl_estimator" in:"k1 abs k2 k3" doc:"estimator of the KL to the reference policy: k1, abs, k2 or k3"`
	KLCoef      float64 `yaml:"kl_coef" in:"[0,)" doc:"weight of the KL term; 0 is off"`
	EntropyCoef float64 `yaml:"entropy_coef" in:"[0,)" doc:"weight of the entropy bonus; 0 is off"`

	BandLow      float64 `yaml:"band_low" in:"[0,1]" doc:"diagnostics: out_low and neg_low_frac count ratios below 1 - band_low"`
	BandHigh     float64 `yaml:"band_high" in:"[0,)" doc:"diagnostics: out_high counts ratios above 1 + band_high"`
	SplitEntropy float64 `yaml:"split_entropy" in:"[0,)" doc:"diagnostics: entropy that divides the KL split; 0 is the iteration's median"`

	all *Row
}

// Of returns the value of any hook's dial, as the run was set up.
func (d Dials) Of(dial string) any { return (*d.all)[dial] }

// defaults are GRPO's, with the values that the paper uses on ALFWorld.
var defaults = Dials{
	Advantage: "grpo", InvalidPenalty: 0.1, ValueCoef: 0.01,
	Surrogate: "ppo", EpsLow: 0.2, EpsHigh: 0.2, DualClip: 3,
	SeqMask: maskOff, MaskDelta: 0.003, Aggregation: tokenMean,
	KLEstimator: klK3, KLCoef: 0.01, EntropyCoef: 0.001,
	BandLow: 0.2, BandHigh: 0.2,
}

// The values of the dials that are choices.
const (
	maskOff  = "off"
	maskKept = "kept"

	tokenMean  = "token-mean"
	seqMean    = "seq-mean-token-mean"
	seqSum     = "seq-mean-token-sum"
	seqSumNorm = "seq-mean-token-sum-norm"

	klK1  = "k1"
	klAbs = "abs"
	klK2  = "k2"
	klK3  = "k3"
)

// NeedsCurrent reports whether an [Objective] must be given its turns' log-probabilities under the current weights,
// which costs a forward pass: its denominators then count only the sequences that survive the mask.
func (d Dials) NeedsCurrent() bool {
	return d.SeqMask == maskKept && (d.Aggregation == tokenMean || d.Aggregation == seqMean)
}

func (d Dials) validate(n Needs) error {
	switch {
	case d.DualClip != 0 && d.DualClip <= 1:
		return fmt.Errorf("dual_clip is %v; it must be above 1, or 0 for off", d.DualClip)
	case n.Critic && d.ValueCoef == 0:
		return fmt.Errorf("value_coef is 0, so the critic that advantage=%s relies on would never learn", d.Advantage)
	}
	return nil
}

func (d Dials) inert(dial string, n Needs) string {
	switch {
	case dial == "value_coef" && !n.Critic:
		return "it needs an advantage with a critic, such as gae"
	case dial == "teacher" && !n.Teacher:
		return "it needs an advantage with a teacher, such as distill"
	case dial == "mask_delta" && d.SeqMask == maskOff:
		return "it needs seq_mask=all or kept"
	case dial == "kl_estimator" && d.KLCoef == 0:
		return "it needs kl_coef above 0"
	}
	return ""
}
