package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/rollout"
)

// Reporter hears how the work is going. Progress may be called from any goroutine, and very often.
type Reporter interface {
	Note(message string)
	Warn(message string)
	Progress(Progress)
}

// Progress is a point in a phase of the work.
type Progress struct {
	Phase       string
	Done, Total int
	Detail      string // such as the success so far
	// A long step says what it is busy with.
	Activity                    string
	ActivityDone, ActivityTotal int
}

// Warn gives the first warning on each topic; the metrics count the rest.
func (a *Arena) Warn(topic, message string) {
	a.warning.Lock()
	defer a.warning.Unlock()
	if !a.warned[topic] {
		a.warned[topic] = true
		a.Report.Warn(message)
	}
}

// mostCauses bounds the failures that are named, since some messages never repeat.
const mostCauses = 20

var numbers = regexp.MustCompile(`\d+`)

// Review names each new cause of failure in some episodes, and fails if most were not played to their end.
func (a *Arena) Review(t *rollout.Tally) error {
	failures := slices.DeleteFunc(slices.Clone(t.Failures), isUnfit)
	if at := slices.IndexFunc(failures, isUnscored); at >= 0 {
		a.Warn("unscored", fmt.Sprintf("%v on an episode, which is neither trained on nor scored as won (episodes_failed counts them)", failures[at]))
		failures = slices.DeleteFunc(failures, isUnscored)
	}
	failed := len(failures)
	for _, failure := range failures {
		// The outer error names the task.
		cause := numbers.ReplaceAllString(cmp.Or(errors.Unwrap(failure), failure).Error(), "0")
		if !a.warned[cause] && a.causes < mostCauses && (failed <= t.Episodes || failure.Error() != failures[0].Error()) {
			a.causes++
			a.Warn(cause, fmt.Sprintf("an episode failed (episodes_failed counts them): %v", failure))
		}
		a.warned[cause] = true
	}
	if failed > 0 && t.Episodes == 0 {
		return fmt.Errorf("all %d episodes failed; the first: %w", failed, failures[0])
	}
	if failed > t.Episodes {
		return fmt.Errorf("%d of %d episodes failed; the first: %w", failed, failed+t.Episodes, failures[0])
	}
	return a.reviewLengths(t)
}

func isUnscored(failure error) bool { return errors.Is(failure, env.ErrUnscored) }

func isUnfit(failure error) bool { return errors.Is(failure, engine.ErrTooLong) }

// HasPlayed notes that the settings have given episodes, as those of a resumed run have.
func (a *Arena) HasPlayed() {
	const mostEmptyInARow = 20
	a.grace = mostEmptyInARow
}

// reviewLengths tells what came of prompts that were too long. A small batch may draw only such tasks by chance, so
// that ends the work only at its start, or if it keeps happening.
func (a *Arena) reviewLengths(t *rollout.Tally) error {
	const keys = "see rollout.max_prompt_tokens, rollout.max_tokens and the model's context"
	if a.grace--; t.Episodes > 0 {
		a.HasPlayed()
	}
	if at := slices.IndexFunc(t.Failures, isUnscored); at >= 0 && a.grace < 0 {
		return fmt.Errorf("none of %d episodes got a reward; the first: %w", len(t.Failures), t.Failures[at])
	}
	if t.Unfit > 0 {
		first := t.Failures[slices.IndexFunc(t.Failures, isUnfit)]
		if a.grace < 0 {
			return fmt.Errorf("none of %d episodes could start; the first: %w; %s", t.Unfit, first, keys)
		}
		a.Warn("unfit", fmt.Sprintf("%d of %d episodes could not start, and are neither trained on nor scored as won (episodes_too_long counts them); "+
			"the first: %v; %s", t.Unfit, t.Episodes+len(t.Failures), first, keys))
	}
	if t.Outgrown > 0 {
		a.Warn("outgrown", fmt.Sprintf("%d of %d episodes ended early and count as they stood, since the task and the newest observation "+
			"were too long for the model (episodes_too_long counts them); %s", t.Outgrown, t.Episodes, keys))
	}
	if t.PromptsCut > 0 {
		a.Warn("cut", fmt.Sprintf("%d of %d prompts were too long and lost their oldest turns (prompts_cut counts them); %s", t.PromptsCut, t.Turns, keys))
	}
	return nil
}

// ErrInterrupted is wrapped by the error of a run whose context was cancelled.
var ErrInterrupted = errors.New("interrupted")

// Cause is err, unless that only came of an interruption.
func Cause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}
