package rl

import (
	"context"
	"fmt"
	"slices"
)

// Choose lets the hooks change a round before it is played.
func (m *Method) Choose(b *Batch, r *Round) {
	for hook := range each[Choose](m) {
		hook.Choose(b, r)
	}
}

// Play plays a round, through the [Branch] hook if there is one.
func (m *Method) Play(ctx context.Context, b *Batch, r Round) ([]Group, error) {
	for hook := range each[Branch](m) {
		return hook.Branch(ctx, b, r)
	}
	return b.Play(ctx, r)
}

// Curate adds a round's groups to the batch, and reports whether a hook wants another round.
func (m *Method) Curate(b *Batch, played []Group) (again bool) {
	first := len(b.Groups)
	b.Groups, b.Rounds = append(b.Groups, played...), b.Rounds+1
	for hook := range each[Curate](m) {
		if hook.Curate(b, first) {
			return true
		}
		first = min(first, len(b.Groups))
	}
	return false
}

// Score gives each turn its Penalty and Outcome, and runs the hooks' own passes. The turns already have Old and Ref.
func (m *Method) Score(ctx context.Context, b *Batch) error {
	for e := range b.Episodes() {
		total := e.Return()
		for k := range e.Turns {
			t := &e.Turns[k]
			t.Penalty = b.Dials.InvalidPenalty * count(!t.Valid)
			// A turn that is replayed or copied may come with what an earlier iteration made of it.
			t.Outcome, t.Notes, t.Advantage, t.PerToken, t.Weights, t.Targets = total-t.Penalty, nil, 0, nil, nil, nil
			t.ClipScale, t.Emphasis = 0, nil
		}
	}
	if err := b.check(func(t *Turn) error { return t.checkScores(m.Needs.Critic) }); err != nil {
		return err
	}
	for hook := range each[Score](m) {
		if err := hook.Score(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// Credit gives each turn its advantage. An error names the hook and the turn at fault.
func (m *Method) Credit(ctx context.Context, b *Batch) error {
	turns := b.Turns()
	for i, hook := range m.hooks {
		credit, ok := hook.(Credit)
		if !ok || len(turns) == 0 {
			continue
		}
		if err := credit.Credit(ctx, b); err != nil {
			return err
		}
		for _, t := range turns {
			if t.PerToken != nil {
				t.Advantage = Mean(t.PerToken)
			}
		}
		if err := b.check((*Turn).checkCredit); err != nil {
			return fmt.Errorf("after %s: %w", m.kinds[i].name, err)
		}
	}
	// A critic or a rehearsal may still take steps, in which nothing would push against the bonus.
	if !b.Teaches() {
		b.Dials.EntropyCoef = 0
	}
	return nil
}

// Teaches reports whether any token that is trained on has an advantage.
func (b *Batch) Teaches() bool { return slices.ContainsFunc(b.Trained(), (*Turn).teaches) }

func (t *Turn) teaches() bool {
	return t.Advantage != 0 || slices.ContainsFunc(t.PerToken, func(a float64) bool { return a != 0 })
}

// Schedule calls take with each update: those of plan, as the hooks change them.
func (m *Method) Schedule(ctx context.Context, b *Batch, plan Plan, take func(*Update) error) error {
	for hook := range each[Schedule](m) {
		inner := plan
		plan = func(take func(*Update) error) error { return hook.Schedule(ctx, b, inner, take) }
	}
	return plan(take)
}

// check names the first turn at fault, counting from 0.
func (b *Batch) check(fault func(*Turn) error) error {
	for i, g := range b.Groups {
		for j := range g.Episodes {
			for k := range g.Episodes[j].Turns {
				if err := fault(&g.Episodes[j].Turns[k]); err != nil {
					return fmt.Errorf("group %d, episode %d, turn %d: %w", i, j, k, err)
				}
			}
		}
	}
	return nil
}

func (t *Turn) checkScores(critic bool) error {
	switch {
	case !finite(t.Reward):
		return fmt.Errorf("the reward is %v", t.Reward)
	case !finite(t.Entropy()):
		return fmt.Errorf("the entropy is %v", t.Entropy())
	case critic:
		return t.checkEach("the critic's value", t.Old.Values, false)
	}
	return nil
}

func (t *Turn) checkCredit() error {
	if err := t.checkEach("the advantage", t.PerToken, true); err != nil {
		return err
	}
	if !finite(t.Advantage) {
		return fmt.Errorf("the advantage is %v", t.Advantage)
	}
	return t.checkEach("the weight", t.Weights, true)
}

// checkEach wants a finite number for each token.
func (t *Turn) checkEach(what string, x []float64, optional bool) error {
	if len(x) != len(t.Tokens) && (x != nil || !optional) {
		return fmt.Errorf("%s has %d numbers for %d tokens", what, len(x), len(t.Tokens))
	}
	if i := slices.IndexFunc(x, func(v float64) bool { return !finite(v) }); i >= 0 {
		return fmt.Errorf("%s at token %d is %v", what, i, x[i])
	}
	return nil
}
