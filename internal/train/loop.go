// Package train is the one loop for every task, method and engine. This file is that loop, in the order things happen;
// the others hold what goes on around it.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/setup"
	"arlarena/rl"
)

// Run clones, trains to the last iteration, and exports the policy. If it fails or ctx is cancelled, it saves the last
// whole iteration.
func (t *Trainer) Run(ctx context.Context) (result *Result, err error) {
	t.began = time.Now()
	t.run.Begin()
	defer func() { t.run.End(result != nil || ctx.Err() != nil, err) }()
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	for {
		if err := t.settle(ctx); err != nil {
			return nil, t.stop(ctx, err)
		}
		if t.state.spent(t.Config.Train) {
			return t.finish(ctx)
		}
		if err := t.iterate(ctx); err != nil {
			return nil, t.stop(ctx, err)
		}
	}
}

// iterate takes one batch through every stage. Under max_lag that batch was played earlier, and a later one is played meanwhile.
func (t *Trainer) iterate(ctx context.Context) error {
	s, watch := &t.state, startStopwatch()
	c, _ := t.inForce()
	queue, err := t.fill(ctx)
	if err != nil {
		return fmt.Errorf("iteration %d: %w", s.Iteration+1, err)
	}
	b, a := t.take(queue, c)
	t.clearNoise(b)
	watch.lap("rollout")

	// Weights are only consistent between iterations, so whatever follows play runs to its end.
	ctx = context.WithoutCancel(ctx)
	join := t.playAhead(ctx, queue)
	err = t.score(ctx, b)
	if err == nil {
		err = t.method.Credit(ctx, b)
	}
	if err == nil {
		err = t.learn(ctx, b, a, c)
	}
	watch.lap("update")
	unplayed := join()
	if err == nil {
		s.RL, err = t.method.State()
	}
	if err != nil {
		return fmt.Errorf("iteration %d: %w", b.Iteration, err)
	}
	watch.lap("rollout")

	b.Metrics["tokens"] = float64(queue.sampled)
	s.Iteration, s.Tokens, s.Owed, t.moved, t.ahead = b.Iteration, s.Tokens+queue.sampled, true, false, queue.batches
	line := map[string]any{}
	if c.Tokens > 0 {
		line["tokens_total"] = s.Tokens
	}
	verdict := t.watch(ctx, b.Metrics, line)
	if err := errors.Join(t.record(b, line, watch.read()), verdict); err != nil {
		t.moved = true // what the guard stopped, or what has no record, is not to be saved
		return err
	}
	t.progress("", 0, 0)
	return unplayed
}

// play fills the batch: it chooses tasks, plays a round of them, and curates it, for as long as a hook wants more.
func (t *Trainer) play(ctx context.Context, b *rl.Batch, a *arena) error {
	c := t.Config
	for again := true; again; {
		stream := t.Seed.For("train").At(b.Iteration, b.Rounds)
		round := rl.Round{
			Tasks: setup.DrawTasks(t.tasks, c.Train.Groups, stream.For("tasks")), Size: c.Train.GroupSize,
			MaxTurns: turnLimit(c, b.Iteration), Seed: stream, Temperature: c.Rollout.Temperature,
		}
		t.method.Choose(b, &round)
		a.overlap.begin()
		groups, err := t.method.Play(ctx, b, round)
		if err != nil {
			return err
		}
		if c.Train.ShuffleRewards {
			shuffleRewards(groups, stream.For("rewards"))
		}
		a.count(groups)
		b.Metrics["max_turns"] = float64(round.MaxTurns)
		a.overlap.await()
		again = t.method.Curate(b, groups)
	}
	return nil
}

// score gives each turn its scores under the reference and the old policy, and then runs the hooks' own passes.
func (t *Trainer) score(ctx context.Context, b *rl.Batch) error {
	t.progress("scoring", 0, 0)
	turns, model, critic := b.Turns(), t.Engine.Info(), t.method.Needs.Critic
	gapped := !model.Exact && !t.sparesOldPass(b)
	// A server's sampler that is stuck on old weights is told by its nearness to the reference.
	if model.NoReference = model.NoReference || !t.method.Needs.Reference && (!gapped || model.Snapshots); !model.NoReference {
		scores, err := t.Engine.Score(ctx, rl.Reference, t.forEngine(turns, false))
		if err != nil {
			return err
		}
		for i, turn := range turns {
			turn.Ref = scores[i].Logprobs
		}
	}
	// An exact sampler has already given the old policy's log-probabilities, but never the critic's values.
	var unknown []*rl.Turn
	for e := range b.Episodes() {
		for k := range e.Turns {
			turn := &e.Turns[k]
			if turn.Old = (rl.Scores{Logprobs: turn.Logprobs, Entropies: turn.Entropies}); gapped || b.Dials.MaxLag > 0 || critic || e.Replayed {
				unknown = append(unknown, turn)
			}
		}
	}
	if len(unknown) > 0 {
		scores, err := t.Engine.Score(ctx, rl.Policy, t.forEngine(unknown, critic))
		if err != nil {
			return err
		}
		for i, turn := range unknown {
			turn.Old = scores[i]
		}
	}
	if gapped || b.Dials.MaxLag > 0 {
		if err := checkGap(b, model, func(t *rl.Turn) []float64 { return t.Old.Logprobs }); err != nil {
			return err
		}
	}
	return t.method.Score(ctx, b)
}

// learn takes the updates that the method schedules.
func (t *Trainer) learn(ctx context.Context, b *rl.Batch, a *arena, c config.Train) error {
	s, taken := &t.state, steps{}
	// Without a signal, the bonus, the KL term and the optimiser's momentum would only wear a good policy down.
	idle := !b.Teaches() && !t.method.Needs.Critic
	take := func(u *rl.Update) error {
		if idle && !a.imitated {
			return taken.observe(t.method, b, u.Turns)
		}
		if err := t.accumulate(ctx, b, u.Turns, &taken.diagnostics); err != nil {
			return err
		}
		share := setup.Warmup(s.Updates+1, c.Warmup) * s.decay(c)
		taken.rate, taken.lags, a.imitated = share*c.LR, append(taken.lags, float64(s.Updates-a.updates)), false
		var err error
		u.Norm, u.Taken, err = s.Step(ctx, t.Arena, engine.AdamW{
			Rate: taken.rate, CriticRate: share * cmp.Or(c.CriticLR, 10*c.LR), MaxNorm: u.MaxNorm, Muon: c.Optimizer == "muon", MuonDecay: c.MuonDecay,
		})
		if t.moved = t.moved || u.Taken || err != nil && !errors.Is(err, setup.ErrNotFinite); err != nil {
			return fmt.Errorf("%w. %s", err, t.howToRetry())
		}
		if u.Taken {
			s.Updates, taken.norms = s.Updates+1, append(taken.norms, u.Norm)
		}
		return nil
	}
	err := t.method.Schedule(ctx, b, t.plan(b, c), take)
	if err == nil && a.imitated {
		err = take(&rl.Update{MaxNorm: c.GradClip})
	}
	taken.describe(b, a)
	return err
}
