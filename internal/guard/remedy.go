package guard

import (
	"fmt"
	"strings"

	"arlarena/rl"
)

// Remedy is what the recoveries so far have changed. The zero value changes nothing.
type Remedy struct {
	Attempts int  `json:"attempts"`
	Mask     bool `json:"mask"`      // sequence masking is on
	Updates  int  `json:"updates"`   // if not 0, each rollout gets one pass of this many updates
	Wins     bool `json:"wins"`      // winning turns are rehearsed, and groups are filtered if they can be
	RateCuts int  `json:"rate_cuts"` // each leaves a quarter of the learning rate
}

// fewUpdates is a number of updates per rollout that is not worth cutting further.
const fewUpdates = 4

// Next adds remedies, given the dials in force and the updates that a rollout now gets, and describes them. The first recovery
// takes all but the cut in the rate, since each attempt costs iterations and no one of them has been enough to learn with.
func (r *Remedy) Next(d rl.Dials, updates int) string {
	r.Attempts++
	var changes []string
	if d.SeqMask == "off" && updates > 1 {
		r.Mask, changes = true, append(changes, "sequence masking")
	}
	if r.Updates == 0 && updates > fewUpdates {
		r.Updates = max(updates/16, fewUpdates)
		changes = append(changes, fmt.Sprintf("%d updates per rollout instead of %d", r.Updates, updates))
	} else {
		r.RateCuts, changes = r.RateCuts+1, append(changes, "a quarter of the learning rate")
	}
	if !r.Wins {
		r.Wins, changes = true, append(changes, "more weight on wins")
	}
	return strings.Join(changes, ", ")
}

// Hooks returns the dials that switch on the remedies' hooks. peers says that the method compares the episodes of a group.
func (r *Remedy) Hooks(d rl.Dials, peers bool) rl.Row {
	const rehearsed = 24
	row := rl.Row{}
	if r.Wins && d.Of("rehearse") == 0 {
		row["rehearse"] = rehearsed
		if peers {
			row["filter"] = true
		}
	}
	return row
}

// Advice names the dials that the ARLArena paper found to help, leaving out those already set.
func Advice(d rl.Dials, updates int) string {
	const stale = "fewer updates per rollout (train.passes, train.minibatches)"
	switch {
	case updates <= 1:
		return "With one update per rollout nothing is stale, so try a lower train.lr."
	case d.Surrogate == "gspo":
		return "Sequence-level clipping is already on; the paper also found that " + stale + " help. Otherwise lower train.lr."
	case d.SeqMask != "off":
		return "Sequence masking is already on; the paper also found that sequence-level clipping (method=sampo) and " + stale + " help."
	}
	return "The paper found that sequence masking (dials.seq_mask=all), sequence-level clipping (method=sampo) and " + stale + " help."
}
