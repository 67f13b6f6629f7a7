package train

import (
	"cmp"
	"context"
	"fmt"

	"arlarena/internal/config"
	"arlarena/internal/guard"
	"arlarena/internal/rundir"
	"arlarena/rl"
)

// watch shows the guard the iteration just finished, acts as the guard key says, and adds what happened to its line of
// metrics. An error ends the run.
func (t *Trainer) watch(ctx context.Context, metrics map[string]float64, line map[string]any) error {
	s, c := &t.state, t.Config
	verdict := guard.Verdict{}
	if c.Guard != "off" {
		verdict = s.Guard.Observe(metrics)
		line["guard_signs"] = len(verdict.Signs)
	}
	// This iteration's episodes were played with the weights before it.
	if s.Untried != rundir.None && len(verdict.Signs) == 0 {
		s.Healthy = s.Untried
	}
	s.Untried = rundir.None
	if !verdict.Alarm {
		return nil
	}

	_, dials := t.inForce()
	updates := int(metrics["updates"] + metrics["updates_idle"])
	trouble := fmt.Sprintf("iteration %d looks like a collapse: %s", s.Iteration, verdict.Describe())
	line["guard"], line["guard_reason"], line["guard_checkpoint"] = c.Guard, verdict.Describe(), s.Healthy
	retry := guard.Advice(dials, updates) + " " + t.howToRetry()
	if c.Guard == "warn" {
		t.Report.Warn(trouble + ". " + retry)
		s.Advised = append(s.Advised, s.Healthy)
		return nil
	}

	if err := t.rollBack(ctx); err != nil {
		return fmt.Errorf("%s, and going back to checkpoint %d failed: %w", trouble, s.Healthy, err)
	}
	if c.Guard == "stop" || s.Remedies.Attempts >= c.Recover.Attempts {
		line["guard"] = "stop"
		if err := t.export(ctx); err != nil {
			return err
		}
		if c.Guard == "recover" {
			trouble += fmt.Sprintf(". No recovery is left (recover.attempts is %d)", c.Recover.Attempts)
		}
		return fmt.Errorf("%s. The guard stopped the run, and exported the last healthy checkpoint, iteration %d, to %s. %s",
			trouble, s.Healthy, t.run.ModelDir(), retry)
	}
	remedy := s.Remedies.Next(dials, updates)
	if err := t.addRemedies(); err != nil {
		return err
	}
	line["guard_remedy"] = remedy
	t.Report.Warn(fmt.Sprintf("%s. Going back to checkpoint %d with %s (recovery %d of %d)",
		trouble, s.Healthy, remedy, s.Remedies.Attempts, c.Recover.Attempts))
	return nil
}

func (t *Trainer) howToRetry() string {
	return fmt.Sprintf("To retry, branch with: --from %s@%d", t.run.Dir, t.state.Healthy)
}

// rollBack restores the healthy checkpoint's weights, optimiser and what belongs to them. The iteration number goes on
// rising, so the run meets new tasks, keeps its record of the collapse, and ends when it was going to.
func (t *Trainer) rollBack(ctx context.Context) error {
	var then state
	dir, err := t.run.Checkpoint(t.state.Healthy, &then)
	if err != nil {
		return err
	}
	t.state.Updates, t.state.RL, t.state.Guard = then.Updates, then.RL, then.Guard
	t.state.Guard.Wary, t.ahead = true, nil
	return cmp.Or(t.method.Restore(then.RL), t.Engine.Load(ctx, dir))
}

// addRemedies gives the method the hooks that the guard has asked for.
func (t *Trainer) addRemedies() error {
	m := t.method
	return m.SwitchOn(t.state.Remedies.Hooks(m.Dials, m.Needs.Peers && t.Config.Train.GroupSize > 1))
}

// inForce returns the settings in force once the guard's remedies are applied.
func (t *Trainer) inForce() (config.Train, rl.Dials) {
	train, dials, r := t.Config.Train, t.method.Dials, t.state.Remedies
	if r.Mask {
		dials.SeqMask = "all"
	}
	if r.Updates > 0 {
		train.Passes, train.Minibatches = 1, r.Updates
	}
	for range r.RateCuts {
		train.LR, train.CriticLR = train.LR/4, train.CriticLR/4
	}
	return train, dials
}
