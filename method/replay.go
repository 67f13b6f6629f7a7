package method

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"arlarena/rl"
)

// replay puts an earlier win on the same task into a group that has none.
type replay struct {
	Keep int        `yaml:"replay" in:"[0,)" doc:"wins kept for each task, one of which joins a group that has none; 0 is off"`
	Wins packedWins `json:"wins"`

	draw           func() float64 // stands in for the batch's seed in tests
	groups, helped float64        // in this iteration
}

// packedWins has each task's, oldest first. A task's list is replaced, never changed.
type packedWins map[string][][]byte

func (w packedWins) Snapshot() any { return maps.Clone(w) }

func init() { rl.Register("replay", replay{}) }

func (h *replay) On() bool      { return h.Keep > 0 }
func (*replay) Rank() int       { return -1 } // before the filter, which would drop the group
func (*replay) Needs() rl.Needs { return rl.Needs{Peers: true} }

func (h *replay) Curate(b *rl.Batch, first int) (again bool) {
	round, draw := b.Groups[first:], h.draw
	if draw == nil {
		draw = b.Seed.For("replay").At(b.Rounds).Rand().Float64
	}
	if b.Rounds == 1 {
		h.groups, h.helped = 0, 0
	}
	for _, g := range round {
		wins := h.Wins[g.Task.ID]
		if h.groups++; len(wins) == 0 || len(g.Episodes) == 0 || slices.ContainsFunc(g.Episodes, func(e rl.Episode) bool { return e.Success }) {
			continue
		}
		if e, err := unpack(wins[int(draw()*float64(len(wins)))]); err != nil {
			b.Warn("replay", "a stored win cannot be read: "+err.Error())
		} else {
			e.Slot, e.Replayed = g.Episodes[0].Slot, true
			g.Episodes[0], h.helped = e, h.helped+1
		}
	}
	h.store(b, round)
	b.Metrics["replayed"] = h.helped / max(h.groups, 1)
	if draws := float64(len(round)*b.Iteration) / b.Share; draws < 2*float64(len(b.Tasks())) {
		b.Warn("recur", "the run draws each task less than twice on average, so replay will seldom have a win to use")
	}
	return false
}

func (h *replay) store(b *rl.Batch, round []rl.Group) {
	if h.Wins == nil {
		h.Wins = packedWins{}
	}
	for _, g := range round {
		for _, e := range g.Episodes {
			if !e.Success || e.Replayed {
				continue
			}
			if packed, err := pack(e); err != nil {
				b.Warn("replay", "a win cannot be stored: "+err.Error())
			} else {
				wins := slices.Concat(h.Wins[g.Task.ID], [][]byte{packed})
				h.Wins[g.Task.ID] = wins[max(0, len(wins)-h.Keep):]
			}
		}
	}
}

// packers are reused, since making one takes longer than packing an episode.
var packers = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

func pack(e rl.Episode) ([]byte, error) {
	var packed bytes.Buffer
	w := packers.Get().(*zlib.Writer)
	defer packers.Put(w)
	w.Reset(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(e), w.Close())
	return packed.Bytes(), err
}

func unpack(packed []byte) (e rl.Episode, err error) {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(r).Decode(&e)
	}
	return e, err
}
