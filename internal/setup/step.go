package setup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"arlarena/internal/engine"
)

// maxSkipped is how many non-finite gradients in a row end a run.
const maxSkipped = 3

// ErrNotFinite is wrapped by the error of a step that left the weights as they were.
var ErrNotFinite = errors.New("the gradient was not finite")

// Optimiser takes a run's steps. It goes into checkpoints.
type Optimiser struct {
	Skipped int `json:"skipped"` // updates in a row whose gradient was not finite
}

// Step applies the accumulated gradient, and returns its norm. One that is not finite is not taken. The betas, epsilon
// and weight decay are the config's.
func (o *Optimiser) Step(ctx context.Context, a *Arena, step engine.AdamW) (norm float64, taken bool, err error) {
	c := a.Config.Train
	step.Beta1, step.Beta2, step.Epsilon, step.WeightDecay = c.Beta1, c.Beta2, c.Epsilon, c.WeightDecay
	norm, err = a.Engine.Step(ctx, step)
	if err != nil || !math.IsNaN(norm) && !math.IsInf(norm, 0) {
		o.Skipped = 0
		return norm, err == nil, err
	}
	if o.Skipped++; o.Skipped >= maxSkipped {
		return norm, false, fmt.Errorf("%w in %d updates in a row; none was applied. A lower learning rate may help", ErrNotFinite, maxSkipped)
	}
	a.Warn("skipped", "a gradient was not finite, and its update was skipped (updates_skipped counts them)")
	return norm, false, nil
}

// Imitate adds the gradient of the replies' mean cross-entropy, times weight, to that of the next step. It returns that loss.
func (a *Arena) Imitate(ctx context.Context, lessons []engine.Sequence, weight, temperature float64) (loss float64, err error) {
	tokens := 0
	for _, lesson := range lessons {
		tokens += len(lesson.Reply)
	}
	each := -weight / float64(tokens)
	err = a.Engine.Accumulate(ctx, engine.Batch{Sequences: lessons, Temperature: temperature}, func(_ int, s engine.Scores) engine.Scores {
		for _, logprob := range s.Logprobs {
			loss += each * logprob
		}
		return engine.Scores{Logprobs: slices.Repeat([]float64{each}, len(s.Logprobs))}
	})
	return loss, err
}
