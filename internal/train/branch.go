package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"arlarena/internal/config"
	"arlarena/internal/guard"
	"arlarena/internal/rundir"
)

// branch takes over another run's weights, optimiser, reference and loop state.
func (t *Trainer) branch(ctx context.Context, l config.Loader, from *rundir.Parent) error {
	parent, err := rundir.Open(from.Run)
	if err != nil {
		return err
	}
	under := func(prefixes ...string) func(string) bool {
		return func(key string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
		}
	}
	changed, err := changes(l, parent, t.Config, under("lora.rank", "lora.alpha", "clone.", "engine.tiny."))
	if err != nil {
		return err
	}
	if changed != "" {
		return fmt.Errorf("a branch keeps the weights of %s, so it cannot change how they were made: %s", from.Run, changed)
	}
	if err := t.CheckModel(parent); err != nil {
		return err
	}
	s := &t.state
	dir, err := parent.Checkpoint(from.Iteration, s)
	if err != nil {
		return err
	}
	if c := t.Config.Train; s.spent(c) && c.Tokens > 0 {
		return fmt.Errorf("nothing is left to train after %d tokens: raise train.tokens from %d", s.Tokens, c.Tokens)
	} else if s.spent(c) {
		return fmt.Errorf("nothing is left to train after iteration %d: raise train.iterations from %d", from.Iteration, c.Iterations)
	}
	// A branch runs its config as written, without what the guard did or said in its parent. It is held to its parent's
	// record only while it plays the same game.
	t.origin, s.Remedies, s.Advised, s.Skipped = branched, guard.Remedy{}, nil, 0
	s.Guard.Strikes, s.Guard.Muted, s.Guard.Wary = 0, 0, false
	if changed, err = changes(l, parent, t.Config, under("env.", "rollout.")); err != nil {
		return err
	} else if changed != "" {
		s.Guard = guard.Guard{}
	}
	// A method may remember tasks and turns, which other data could lack or hold out.
	if changed, err = changes(l, parent, t.Config, under("env.")); changed != "" || parent.Manifest.Data != t.Source.Info().Digest {
		s.RL = nil
	}
	return cmp.Or(err, t.Engine.Load(ctx, dir))
}

// afterCloning are the keys and sections that cloning never reads. A key that is not listed is taken to matter.
var afterCloning = strings.Fields(`method dials guard recover threads report_to eval checkpoint episodes
	train.iterations train.tokens train.groups train.group_size train.minibatch train.minibatches train.passes train.shuffle
	train.shuffle_rewards train.optimizer train.muon_decay train.lr train.critic_lr train.warmup train.decay
	rollout.concurrency rollout.start_turns rollout.grow_iterations`)

// ShapesClone reports whether key may change the weights that cfg has before RL. If two configs agree on all such keys,
// a branch from iteration 0 of one, given the other, is byte for byte the other's own run.
func ShapesClone(cfg *config.Config, key string) bool {
	if key == "rollout.temperature" {
		return cfg.Clone.Source == "self"
	}
	section, _, _ := strings.Cut(key, ".")
	return !slices.Contains(afterCloning, key) && !slices.Contains(afterCloning, section)
}
