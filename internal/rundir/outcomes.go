package rundir

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"arlarena/internal/dataset"
)

// Outcome is the result of one evaluation task. Two evaluations of the same tasks can be compared in pairs.
type Outcome struct {
	Task      string  `json:"task"`
	Episodes  int     `json:"episodes"`
	Successes int     `json:"successes"`
	Score     float64 `json:"score"` // the mean
}

func (f *Folder) outcomesPath(iteration int) string {
	return f.path(evalsDir, padded(iteration)+episodesSuffix)
}

// WriteOutcomes records an iteration's evaluation, task by task.
func (r *Run) WriteOutcomes(iteration int, outcomes []Outcome) error {
	return writeRows(r.outcomesPath(iteration), func(yield func(any) bool) {
		for _, o := range outcomes {
			if !yield(o) {
				return
			}
		}
	})
}

// Outcomes reads what [Run.WriteOutcomes] wrote.
func (f *Folder) Outcomes(iteration int) (outcomes []Outcome, err error) {
	err = dataset.ReadRows(f.outcomesPath(iteration), func(row dataset.Row) error {
		outcomes = append(outcomes, Outcome{})
		return json.Unmarshal(row.JSON, &outcomes[len(outcomes)-1])
	})
	return outcomes, err
}

func (r *Run) removeOutcomesAfter(iteration int) error {
	names, err := list(r.path(evalsDir))
	if err != nil {
		return err
	}
	for _, name := range names {
		if n, err := strconv.Atoi(strings.TrimSuffix(name, episodesSuffix)); err == nil && n > iteration {
			if err := os.Remove(r.path(evalsDir, name)); err != nil {
				return fmt.Errorf("going back to iteration %d: %w", iteration, err)
			}
		}
	}
	return nil
}
