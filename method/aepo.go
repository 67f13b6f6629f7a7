package method

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"arlarena/rl"
)

// aepo is PPO's loss, but a token past the upper clip keeps the gradient that it had there.
type aepo struct{ proportional }

func init() {
	rl.Register("aepo", aepo{})
	rl.Register("entropy_weight", entropyWeight{})
}

func (aepo) Surrogate(r *rl.Ratios, loss, grad []float64) error {
	err := ppo{}.Surrogate(r, loss, grad)
	for i, ratio := range r.Tokens {
		if a, hi := r.Advantage(i), 1+r.Dials.EpsHigh; a > 0 && ratio.Value > hi {
			grad[i] = -a * hi
		}
	}
	return err
}

// entropyWeight has the tokens that the old policy was least sure of, in each update, count for more.
type entropyWeight struct {
	Weight float64 `yaml:"entropy_weight" in:"[0,)" doc:"scale a token's advantage by 1 + this times its standardised entropy; 0 is off"`
}

func (h *entropyWeight) On() bool { return h.Weight > 0 }

func (*entropyWeight) Validate(d rl.Dials) error {
	if slices.Contains([]string{"gspo", "sapo", "holder"}, d.Surrogate) {
		return fmt.Errorf("entropy_weight needs a surrogate that treats each token alone, which %s does not", d.Surrogate)
	}
	return nil
}

func (h *entropyWeight) Schedule(_ context.Context, _ *rl.Batch, plan rl.Plan, take func(*rl.Update) error) error {
	return plan(func(u *rl.Update) error {
		var all []float64
		for _, t := range u.Turns {
			all = append(all, t.Old.Entropies...)
		}
		centre, spread := rl.Mean(all), cmp.Or(deviation(all), 1)
		for _, t := range u.Turns {
			t.Emphasis = nil
			for _, entropy := range t.Old.Entropies {
				t.Emphasis = append(t.Emphasis, 1+h.Weight*(entropy-centre)/spread)
			}
		}
		return take(u)
	})
}
