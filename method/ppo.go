package method

import "arlarena/rl"

// ppo clips each token's ratio, so a token that has moved far enough stops learning until the next rollout.
type ppo struct{ proportional }

func init() { rl.Register("ppo", ppo{}) }

func (ppo) Surrogate(r *rl.Ratios, loss, grad []float64) error {
	d := r.Dials
	for i, ratio := range r.Tokens {
		if a := r.Advantage(i); d.DualClips(a, ratio) {
			loss[i] = -a * d.DualClip
		} else {
			loss[i], grad[i] = d.Clipped(a, ratio)
		}
	}
	return nil
}

// proportional is part of a surrogate that is [rl.Proportional].
type proportional struct{}

func (proportional) Proportional() {}

// singleClip is part of a proportional surrogate that has no dual clip.
type singleClip struct{ proportional }

func (singleClip) Inert(dial string, _ rl.Dials) string {
	return unless(dial != "dual_clip", "surrogate=ppo")
}
