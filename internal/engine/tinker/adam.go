package tinker

import (
	"context"
	"math"

	"arlarena/internal/engine"
)

type adam struct {
	Rate        float64 `json:"learning_rate"`
	Beta1       float64 `json:"beta1"`
	Beta2       float64 `json:"beta2"`
	Epsilon     float64 `json:"eps"`
	WeightDecay float64 `json:"weight_decay"` // always 0: JAX decays every adapter on the server, and the others ignore it
}

// clearMoments starts the optimiser afresh, for which the API has no call: a step with no gradient, no rate and no memory
// leaves both moments at zero. Only JAX takes the betas from a request.
func (m *model) clearMoments(ctx context.Context) error {
	if m.server.options.Backend != jax || m.Steps == m.Cleared {
		return nil
	}
	_, err := m.apply(ctx, update{adam: adam{Epsilon: 1}})
	if err == nil {
		m.Cleared = m.Steps
	}
	return err
}

// nextStep returns the settings with which the server's next step is that of an optimiser begun at step Cleared. The
// server's own count runs on, so without this its bias correction would make the first steps several times too long.
func (s snapshot) nextStep(o engine.AdamW) adam {
	excess := func(beta float64) float64 {
		return (1 - math.Pow(beta, float64(s.Steps+1))) / (1 - math.Pow(beta, float64(s.Steps+1-s.Cleared)))
	}
	first, second := excess(o.Beta1), math.Sqrt(excess(o.Beta2))
	return adam{Rate: o.Rate * first / second, Beta1: o.Beta1, Beta2: o.Beta2, Epsilon: o.Epsilon / second}
}
