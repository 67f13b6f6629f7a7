package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"

	"arlarena/internal/rollout"
	"arlarena/internal/serve"
)

// report is how the agent ends an episode.
type report struct {
	Reward  *float64 // paid on the last turn
	Success *bool
	Score   *float64
	Turns   []struct {
		Reward float64
		Anchor string
		Valid  *bool
	}
	// Error says that the agent's own tooling failed, so that the episode should not count.
	Error string
}

// takeReport ends the episode, even if the report is bad: the agent is then told why, and so is the user.
func (e *episode) takeReport(w http.ResponseWriter, body io.Reader) {
	e.reported = true
	r, err := parseReport(body, len(e.record.Turns))
	switch {
	case err != nil:
		e.overran = false // whatever the agent meant to pay, it was not nothing
		e.end(lost{fmt.Errorf("the agent's report: %w", err)})
		serve.Fail(w, serve.Errorf(http.StatusBadRequest, "%v", err))
		return
	case r.Error != "":
		e.end(lost{fmt.Errorf("the agent reported an error: %.500s", r.Error)})
	default:
		r.apply(&e.record)
		e.end(errRewarded)
	}
	serve.WriteJSON(w, http.StatusOK, map[string]int{"turns": len(e.record.Turns)})
}

func parseReport(body io.Reader, turns int) (r report, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return r, fmt.Errorf(`%w; want JSON such as {"reward": 1.0}, with finite numbers, and optionally success, score and turns`, err)
	}
	// So that sums and squares of them stay finite.
	const mostReward = 1e15
	size := 0.0
	for _, turn := range r.Turns {
		size += math.Abs(turn.Reward)
	}
	for _, x := range []*float64{r.Reward, r.Score} {
		if x != nil {
			size += math.Abs(*x)
		}
	}
	switch {
	case r.Error != "":
	case r.Reward == nil && r.Turns == nil:
		err = errors.New(`it has no "reward", "turns" or "error"`)
	case turns == 0:
		err = errors.New("the episode has no turn to reward; was the model asked at the episode's base_url?")
	case r.Turns != nil && len(r.Turns) != turns:
		err = fmt.Errorf(`"turns" has %d entries, and the model gave %d replies`, len(r.Turns), turns)
	case size > mostReward:
		err = fmt.Errorf("its rewards and score come to %g, and the limit is %g", size, mostReward)
	}
	return r, err
}

func (r report) apply(e *rollout.Episode) {
	for k, given := range r.Turns {
		turn := &e.Turns[k]
		turn.Reward, turn.Anchor = given.Reward, given.Anchor
		turn.Valid = given.Valid == nil || *given.Valid
		turn.WellFormed = turn.Valid
	}
	if r.Reward != nil {
		e.Turns[len(e.Turns)-1].Reward += *r.Reward
	}
	e.Score, e.Success = e.Return(), e.Return() >= 1
	if r.Score != nil {
		e.Score = *r.Score
	}
	if r.Success != nil {
		e.Success = *r.Success
	}
}
