package guard

import (
	"fmt"

	"arlarena/rl"
)

// Remedy is what the recoveries so far have changed. The zero value changes nothing.
type Remedy struct {
	Attempts int  `json:"attempts"`
	Mask     bool `json:"mask"`      // sequence masking is on
	Updates  int  `json:"updates"`   // if not 0, each rollout gets one pass of this many updates
	RateCuts int  `json:"rate_cuts"` // each leaves a quarter of the learning rate
}

// fewUpdates is a number of updates per rollout that is not worth cutting further.
const fewUpdates = 4

// Next adds the first remedy that has something to change, given the dials in force and the updates that a rollout now
// gets, and describes it.
func (r *Remedy) Next(d rl.Dials, updates int) string {
	r.Attempts++
	switch {
	case d.SeqMask == "off" && updates > 1:
		r.Mask = true
		return "sequence masking on"
	case r.Updates == 0 && updates > fewUpdates:
		r.Updates = max(updates/16, fewUpdates)
		return fmt.Sprintf("%d updates per rollout instead of %d", r.Updates, updates)
	}
	r.RateCuts++
	return "a quarter of the learning rate"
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
