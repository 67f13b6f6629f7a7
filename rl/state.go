package rl

import "cmp"

// The weight of the newest observation in each running mean.
const (
	normMeanRate = 0.05
	baselineRate = 0.1
)

// State is what the stabilisers remember, and belongs in checkpoints. The zero value starts a run. A stabiliser that is
// off neither reads nor moves its fields.
type State struct {
	Alpha       float64 `json:"alpha"`        // entropy_floor: what is added to entropy_coef
	MinEntropy  float64 `json:"min_entropy"`  // entropy_floor: the floor in force; 0 until it is known
	Steps       int     `json:"steps"`        // adaptive_clip: optimiser steps taken
	MeanNorm    float64 `json:"mean_norm"`    // adaptive_clip: running mean of clipped norms; 0 until one is seen
	Baseline    float64 `json:"baseline"`     // blended: running mean score
	HasBaseline bool    `json:"has_baseline"` // blended: a batch has set Baseline
}

// MaxNorm returns the gradient norm limit for the next optimiser step. That is the configured limit, unless
// adaptive_clip is on: then the limit ramps up to the configured one, or to 1 if that is 0 (off).
func (s *State) MaxNorm(d Dials, configured float64) float64 {
	if !d.AdaptiveClip {
		return configured
	}
	limit := cmp.Or(configured, 1)
	if s.Steps < d.ClipRamp {
		limit *= d.ClipStart + (1-d.ClipStart)*float64(s.Steps)/float64(d.ClipRamp)
	}
	if s.MeanNorm > 0 {
		limit = min(limit, d.ClipKappa*s.MeanNorm)
	}
	return limit
}

// ObserveNorm records an optimiser step, given its gradient norm before clipping and the configured limit. A norm that
// is not finite means that the step was skipped, and changes nothing.
func (s *State) ObserveNorm(d Dials, configured, norm float64) {
	if !d.AdaptiveClip || !finite(norm) {
		return
	}
	clipped := min(norm, s.MaxNorm(d, configured))
	s.Steps++
	if s.MeanNorm == 0 {
		s.MeanNorm = clipped
	} else if clipped > 0 {
		s.MeanNorm += normMeanRate * (clipped - s.MeanNorm)
	}
}

// steerEntropy moves the extra entropy bonus by how far the batch's entropy is under the floor.
func (s *State) steerEntropy(d *Dials, turns []*Turn) {
	var sum, tokens float64
	for _, t := range turns {
		sum += t.Entropy * float64(t.Tokens)
		tokens += float64(t.Tokens)
	}
	entropy := ratio(sum, tokens)
	s.MinEntropy = cmp.Or(d.FloorTarget, s.MinEntropy, entropy/2)
	if s.MinEntropy > 0 {
		s.Alpha = clip(s.Alpha+d.FloorRate*(s.MinEntropy-entropy)/s.MinEntropy, 0, d.FloorMax)
	}
}

// nextBaseline returns the baseline for a batch with this mean score, then takes the batch into the running mean.
func (s *State) nextBaseline(score float64) float64 {
	if !s.HasBaseline {
		s.Baseline, s.HasBaseline = score, true
	}
	baseline := s.Baseline
	s.Baseline += baselineRate * (score - baseline)
	return baseline
}
