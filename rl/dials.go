package rl

// Dials hold every choice that makes a method. Start from a row of [Method]: the zero value is not valid. The rest of
// the package expects dials that have passed [Dials.Validate].
type Dials struct {
	Advantage      string  `yaml:"advantage" json:"advantage" doc:"advantage estimator: grpo, rloo, gigpo, empg, gae or blended"`
	StatsOver      string  `yaml:"stats_over" json:"stats_over" doc:"what a group's statistics count: turn, episode, or auto (episode under rloo, else turn)"`
	Norm           string  `yaml:"norm" json:"norm" doc:"mean_std centres scores and divides by their spread; mean only centres them"`
	InvalidPenalty float64 `yaml:"invalid_penalty" json:"invalid_penalty" doc:"taken from the score of each invalid turn; 0 is off"`
	Gamma          float64 `yaml:"gamma" json:"gamma" doc:"gigpo: discount per turn in step returns"`
	Omega          float64 `yaml:"omega" json:"omega" doc:"gigpo: weight of the step advantage"`
	Similarity     float64 `yaml:"similarity" json:"similarity" doc:"gigpo: anchors at least this alike share a cluster; 0 asks for identical anchors"`
	K              float64 `yaml:"k" json:"k" doc:"empg: how strongly a turn's entropy shrinks its advantage"`
	KNext          float64 `yaml:"k_next" json:"k_next" doc:"empg: how strongly the next turn's entropy shrinks the bonus"`
	Zeta           float64 `yaml:"zeta" json:"zeta" doc:"empg: size of the bonus for a confident next turn"`
	GAEGamma       float64 `yaml:"gae_gamma" json:"gae_gamma" doc:"gae: discount per token"`
	GAELambda      float64 `yaml:"gae_lambda" json:"gae_lambda" doc:"gae: trace decay per token"`
	ValueClip      float64 `yaml:"value_clip" json:"value_clip" doc:"gae: how far a value may move from the rollout's before its gradient stops; 0 is off"`
	ValueCoef      float64 `yaml:"value_coef" json:"value_coef" doc:"weight of the critic's loss, which shares the policy's trunk"`

	Surrogate   string  `yaml:"surrogate" json:"surrogate" doc:"policy loss: ppo, gspo, cispo or sapo"`
	EpsLow      float64 `yaml:"eps_low" json:"eps_low" doc:"the ratio is clipped below at 1 - eps_low"`
	EpsHigh     float64 `yaml:"eps_high" json:"eps_high" doc:"the ratio is clipped above at 1 + eps_high"`
	DualClip    float64 `yaml:"dual_clip" json:"dual_clip" doc:"ppo: cap on the ratio of a token with a negative advantage; 0 is off"`
	TauPos      float64 `yaml:"tau_pos" json:"tau_pos" doc:"sapo: sharpness of the gate for positive advantages"`
	TauNeg      float64 `yaml:"tau_neg" json:"tau_neg" doc:"sapo: sharpness of the gate for the other advantages"`
	SeqMask     string  `yaml:"seq_mask" json:"seq_mask" doc:"drop negative sequences that have drifted: off, all (they stay in the denominator) or kept (they leave it)"`
	MaskDelta   float64 `yaml:"mask_delta" json:"mask_delta" doc:"fall in mean log-probability beyond which seq_mask drops a sequence"`
	Aggregation string  `yaml:"aggregation" json:"aggregation" doc:"token-mean, seq-mean-token-mean, seq-mean-token-sum or seq-mean-token-sum-norm"`
	KLEstimator string  `yaml:"kl_estimator" json:"kl_estimator" doc:"estimator of the KL to the reference policy: k1, abs, k2 or k3"`
	KLCoef      float64 `yaml:"kl_coef" json:"kl_coef" doc:"weight of the KL term; 0 is off"`
	EntropyCoef float64 `yaml:"entropy_coef" json:"entropy_coef" doc:"weight of the entropy bonus; 0 is off"`

	Filter    bool `yaml:"filter" json:"filter" doc:"replace groups whose returns are all equal with newly played ones"`
	MaxRounds int  `yaml:"max_rounds" json:"max_rounds" doc:"filter: most rounds of rollouts in an iteration"`
	ColdStart int  `yaml:"cold_start" json:"cold_start" doc:"filter: iterations that run unfiltered first"`

	BandLow      float64 `yaml:"band_low" json:"band_low" doc:"diagnostics: out_low and neg_low_frac count ratios below 1 - band_low"`
	BandHigh     float64 `yaml:"band_high" json:"band_high" doc:"diagnostics: out_high counts ratios above 1 + band_high"`
	SplitEntropy float64 `yaml:"split_entropy" json:"split_entropy" doc:"diagnostics: entropy that divides the KL split; 0 is the iteration's median"`

	// The stabilisers below, and the blended advantage, are not from the paper.

	RobustAdv    bool    `yaml:"robust_adv" json:"robust_adv" doc:"stabiliser: centre on the median, floor the spread, and clip advantages"`
	SigmaMin     float64 `yaml:"sigma_min" json:"sigma_min" doc:"robust_adv: least spread that scores are divided by"`
	ClipAdv      bool    `yaml:"clip_adv" json:"clip_adv" doc:"stabiliser: clip advantages, without the rest of robust_adv"`
	AdvMax       float64 `yaml:"adv_max" json:"adv_max" doc:"robust_adv and clip_adv: largest size of an advantage"`
	EntropyFloor bool    `yaml:"entropy_floor" json:"entropy_floor" doc:"stabiliser: raise the entropy bonus while entropy is under a floor"`
	FloorTarget  float64 `yaml:"floor_target" json:"floor_target" doc:"entropy_floor: the floor, in nats per token; 0 is half the first iteration's entropy"`
	FloorRate    float64 `yaml:"floor_rate" json:"floor_rate" doc:"entropy_floor: how fast the extra bonus moves"`
	FloorMax     float64 `yaml:"floor_max" json:"floor_max" doc:"entropy_floor: most that is added to entropy_coef"`
	AdaptiveClip bool    `yaml:"adaptive_clip" json:"adaptive_clip" doc:"stabiliser: ramp the gradient norm limit up, and hold it near recent norms"`
	ClipStart    float64 `yaml:"clip_start" json:"clip_start" doc:"adaptive_clip: the first step's limit, as a share of the configured one"`
	ClipRamp     int     `yaml:"clip_ramp" json:"clip_ramp" doc:"adaptive_clip: optimiser steps until the configured limit is reached"`
	ClipKappa    float64 `yaml:"clip_kappa" json:"clip_kappa" doc:"adaptive_clip: the limit is at most this many times the running mean norm"`
	BlendBeta    float64 `yaml:"blend_beta" json:"blend_beta" doc:"blended: the critic's share of the baseline; the rest is a running mean score"`
}

// The values of the dials that are choices.
const (
	grpo    = "grpo"
	rloo    = "rloo"
	gigpo   = "gigpo"
	empg    = "empg"
	gae     = "gae"
	blended = "blended"

	overAuto    = "auto"
	overTurn    = "turn"
	overEpisode = "episode"

	normMeanStd = "mean_std"
	normMean    = "mean"

	ppo   = "ppo"
	gspo  = "gspo"
	cispo = "cispo"
	sapo  = "sapo"

	maskOff  = "off"
	maskAll  = "all"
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

// NeedsCritic reports whether the advantages and the loss use a value head.
func (d Dials) NeedsCritic() bool {
	return d.Advantage == gae || d.Advantage == blended && d.BlendBeta > 0
}

// NeedsCurrent reports whether [Dials.Objective] must be given the mini-batch's log-probabilities under the current
// weights, which costs a forward pass: its denominators then count only the sequences that survive the mask.
func (d Dials) NeedsCurrent() bool {
	return d.SeqMask == maskKept && (d.Aggregation == tokenMean || d.Aggregation == seqMean)
}
