package rl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Validate refuses a value out of range or a combination with no meaning. The error starts with the dial's name.
func (d Dials) Validate() error {
	return cmp.Or(
		oneOf("advantage", d.Advantage, grpo, rloo, gigpo, empg, gae, blended),
		oneOf("stats_over", d.StatsOver, overAuto, overTurn, overEpisode),
		oneOf("norm", d.Norm, normMeanStd, normMean),
		atLeast("invalid_penalty", d.InvalidPenalty, 0),
		share("gamma", d.Gamma),
		atLeast("omega", d.Omega, 0),
		require("similarity", d.Similarity, d.Similarity >= 0 && d.Similarity < 1,
			"above 0 and below 1, or 0 for identical anchors"),
		atLeast("k", d.K, 0),
		atLeast("k_next", d.KNext, 0),
		atLeast("zeta", d.Zeta, 0),
		share("gae_gamma", d.GAEGamma),
		share("gae_lambda", d.GAELambda),
		atLeast("value_clip", d.ValueClip, 0),
		atLeast("value_coef", d.ValueCoef, 0),
		oneOf("surrogate", d.Surrogate, ppo, gspo, cispo, sapo),
		share("eps_low", d.EpsLow),
		atLeast("eps_high", d.EpsHigh, 0),
		require("dual_clip", d.DualClip, d.DualClip == 0 || d.DualClip > 1, "above 1, or 0 for off"),
		positive("tau_pos", d.TauPos),
		positive("tau_neg", d.TauNeg),
		oneOf("seq_mask", d.SeqMask, maskOff, maskAll, maskKept),
		atLeast("mask_delta", d.MaskDelta, 0),
		oneOf("aggregation", d.Aggregation, tokenMean, seqMean, seqSum, seqSumNorm),
		oneOf("kl_estimator", d.KLEstimator, klK1, klAbs, klK2, klK3),
		atLeast("kl_coef", d.KLCoef, 0),
		atLeast("entropy_coef", d.EntropyCoef, 0),
		atLeast("max_rounds", d.MaxRounds, 1),
		atLeast("cold_start", d.ColdStart, 0),
		share("band_low", d.BandLow),
		atLeast("band_high", d.BandHigh, 0),
		atLeast("split_entropy", d.SplitEntropy, 0),
		atLeast("sigma_min", d.SigmaMin, 0),
		positive("adv_max", d.AdvMax),
		atLeast("floor_target", d.FloorTarget, 0),
		positive("floor_rate", d.FloorRate),
		positive("floor_max", d.FloorMax),
		require("clip_start", d.ClipStart, d.ClipStart > 0 && d.ClipStart <= 1, "above 0 and at most 1"),
		atLeast("clip_ramp", d.ClipRamp, 0),
		require("clip_kappa", d.ClipKappa, d.ClipKappa > 1, "above 1, or the limit could never rise"),
		share("blend_beta", d.BlendBeta),
		d.validateCombination(),
	)
}

func (d Dials) validateCombination() error {
	switch {
	case d.RobustAdv && !d.standardises():
		return fmt.Errorf("robust_adv changes how a group's scores are standardised, which advantage=%s does not do; "+
			"clip_adv=true gives the clip alone", d.Advantage)
	case d.NeedsCritic() && d.ValueCoef == 0:
		return fmt.Errorf("value_coef is 0, so the critic that advantage=%s relies on would never learn", d.Advantage)
	}
	return nil
}

// standardises reports whether the estimator starts from scores standardised within their group.
func (d Dials) standardises() bool {
	return d.Advantage == grpo || d.Advantage == gigpo || d.Advantage == empg
}

func oneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s is %q; it must be one of %s", name, value, strings.Join(choices, ", "))
}

func require[T int | float64](name string, value T, ok bool, want string) error {
	switch {
	case !finite(float64(value)):
		return fmt.Errorf("%s is %v; it must be a finite number", name, value)
	case !ok:
		return fmt.Errorf("%s is %v; it must be %s", name, value, want)
	}
	return nil
}

func atLeast[T int | float64](name string, value, least T) error {
	return require(name, value, value >= least, fmt.Sprint("at least ", least))
}

func positive(name string, value float64) error { return require(name, value, value > 0, "above 0") }

func share(name string, value float64) error {
	return require(name, value, value >= 0 && value <= 1, "from 0 to 1")
}

// Inert says why the named dial cannot affect training under the other dials. It returns "" if it can, and for the
// dials that only shape diagnostics.
func (d Dials) Inert(name string) (reason string) {
	needs := func(ok bool, what string) string {
		if ok {
			return ""
		}
		return "it needs " + what
	}
	switch name {
	case "stats_over":
		return needs(d.standardises() || d.Advantage == rloo, "advantage=grpo, rloo, gigpo or empg")
	case "norm":
		return needs(d.standardises() || d.Advantage == blended, "advantage=grpo, gigpo, empg or blended")
	case "omega":
		return needs(d.Advantage == gigpo, "advantage=gigpo")
	case "gamma", "similarity":
		return cmp.Or(d.Inert("omega"), needs(d.Omega > 0, "omega above 0"))
	case "k", "zeta":
		return needs(d.Advantage == empg, "advantage=empg")
	case "k_next":
		return cmp.Or(d.Inert("zeta"), needs(d.Zeta > 0, "zeta above 0"))
	case "gae_gamma", "value_clip":
		return needs(d.Advantage == gae, "advantage=gae")
	case "gae_lambda":
		return cmp.Or(d.Inert("gae_gamma"), needs(d.GAEGamma > 0, "gae_gamma above 0"))
	case "value_coef":
		return needs(d.NeedsCritic(), "a critic: advantage=gae, or blended with blend_beta above 0")
	case "blend_beta":
		return needs(d.Advantage == blended, "advantage=blended")
	case "eps_low", "eps_high":
		return needs(d.Surrogate != sapo, "surrogate=ppo, gspo or cispo")
	case "dual_clip":
		return needs(d.Surrogate == ppo, "surrogate=ppo")
	case "tau_pos", "tau_neg":
		return needs(d.Surrogate == sapo, "surrogate=sapo")
	case "mask_delta":
		return needs(d.SeqMask != maskOff, "seq_mask=all or kept")
	case "kl_estimator":
		return needs(d.KLCoef > 0, "kl_coef above 0")
	case "filter":
		return needs(!d.Filter || d.MaxRounds > 1, "max_rounds above 1 to replace any group")
	case "max_rounds", "cold_start":
		return needs(d.Filter, "filter=true")
	case "sigma_min":
		return needs(d.RobustAdv && d.Norm == normMeanStd, "robust_adv=true and norm=mean_std")
	case "clip_adv":
		return needs(!d.RobustAdv, "robust_adv=false, since robust_adv always clips")
	case "adv_max":
		return needs(d.RobustAdv || d.ClipAdv, "robust_adv=true or clip_adv=true")
	case "floor_target", "floor_rate", "floor_max":
		return needs(d.EntropyFloor, "entropy_floor=true")
	case "clip_start", "clip_ramp", "clip_kappa":
		return needs(d.AdaptiveClip, "adaptive_clip=true")
	}
	return ""
}
