package train

import "fmt"

// checkLimits refuses the settings that the engine cannot honour, and reports those that it only comes close to.
func (t *Trainer) checkLimits() error {
	c, model := t.cfg, t.engine.Info()
	if model.NoReference && c.Dials.KLCoef > 0 {
		return fmt.Errorf("dials.kl_coef is %g, but the engine holds no reference: set engine.ref_url to a second server, or dials.kl_coef=0", c.Dials.KLCoef)
	}
	if model.Untempered && c.Rollout.Temperature != 1 {
		t.warnOnce("temperature", "replies are sampled at rollout.temperature=%g, but the %s engine scores them at 1, "+
			"so the gradient is biased; rollout.temperature=1 is exact", c.Rollout.Temperature, c.Engine.Name)
	}
	return nil
}
