package train

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"arlarena/env"
	"arlarena/internal/config"
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
	"arlarena/rl"
)

// arena is the [rl.Arena] of one iteration. It counts what the hooks ask of the run.
type arena struct {
	t                   *Trainer
	tally               rollout.Tally
	groups, informative int
	filled              int      // groups that kept an episode; the tally counts one for each wave of forks
	scored              int      // tokens, in the hooks' own passes
	aided               bool     // some episodes began with the expert's turns
	imitated            bool     // since the last step
	updates             int      // RL steps behind the weights that played
	overlap             *overlap // while the learner works on an earlier batch
}

var errBusy = errors.New("a hook asked for the learner during play, which dials.max_lag overlaps with learning")

func (a *arena) Tasks() []env.Task { return a.t.tasks }
func (a *arena) Vocabulary() int   { return a.t.Engine.Info().Tokenizer.Size() }
func (a *arena) Decode(tokens []int32) string {
	return a.t.Engine.Info().Tokenizer.Decode(tokens, false)
}
func (a *arena) Warn(topic, message string) { a.t.Warn(topic, message) }

func (a *arena) Encode(text string) []int32 {
	tokenizer := a.t.Engine.Info().Tokenizer
	return tokenizer.Encode(tokenizer.Quote("assistant", text))
}

func (a *arena) Answer(ctx context.Context, task env.Task) (leadIn, answer string, err error) {
	offer, err := a.t.Offers(ctx, task)
	return offer.LeadIn, offer.Answer, err
}

func (a *arena) Play(ctx context.Context, r rl.Round) ([]rl.Group, error) {
	var played atomic.Int64
	r.Played = func() { a.t.progress("playing", int(played.Add(1)), cmp.Or(len(r.Forks), len(r.Tasks)*r.Size)) }
	groups, err := a.t.Producer.Produce(a.t.withProgress(ctx), r)
	a.tally.Add(groups...)
	a.aided = a.aided || r.Aided
	if _, judged := a.t.Source.(env.Judge); judged && r.Forks != nil && len(r.Forks) < len(r.Tasks)*a.t.Config.Train.GroupSize {
		a.Warn("waves", "forks are played in waves, so a reward function gets part of a group at a time, and must not rank its episodes")
	}
	return groups, err
}

func (a *arena) Demonstrate(ctx context.Context, r rl.Round) ([]rl.Group, error) {
	return a.t.Player.Demonstrate(ctx, r)
}

func (a *arena) Score(ctx context.Context, w rl.Weights, sequences []rl.Sequence) ([]rl.Scores, error) {
	if len(sequences) == 0 {
		return nil, nil
	}
	if a.overlap != nil {
		return nil, errBusy
	}
	for _, s := range sequences {
		a.scored += len(s.Reply)
	}
	model := a.t.Engine
	if w == rl.Teacher {
		model, w = a.t.Teacher, rl.Policy
	}
	return model.Score(ctx, w, engine.Batch{Sequences: sequences, Temperature: a.t.Config.Rollout.Temperature})
}

func (a *arena) Imitate(ctx context.Context, sequences []rl.Sequence, weight float64) (err error) {
	if a.overlap != nil {
		return errBusy
	}
	if len(sequences) > 0 {
		a.imitated = true
		_, err = a.t.Imitate(ctx, sequences, weight, a.t.Config.Rollout.Temperature)
	}
	return err
}

// count takes in a round's groups before they are curated.
func (a *arena) count(groups []rl.Group) {
	for _, g := range groups {
		a.filled += min(1, len(g.Episodes))
		if a.groups++; g.Informative() {
			a.informative++
		}
	}
}

// turnLimit is the limit for an iteration's training episodes.
func turnLimit(c *config.Config, iteration int) int {
	r := c.Rollout
	if r.StartTurns == 0 || iteration >= r.GrowIterations {
		return c.Env.MaxTurns
	}
	return r.StartTurns + (c.Env.MaxTurns-r.StartTurns)*(iteration-1)/(r.GrowIterations-1)
}
