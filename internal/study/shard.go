package study

import (
	"fmt"
	"strconv"
	"strings"

	"arlarena/internal/results"
)

// Shard is one machine's part of a study. The zero value is the whole.
type Shard struct{ index, count int } // index is from 1

// ParseShard reads i/n, or "" for the whole.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	i, n, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(i)
	count, _ := strconv.Atoi(n)
	if index < 1 || index > count || count > results.MaxRuns {
		return Shard{}, fmt.Errorf("--shard is %q; it must be i/n, with i from 1 to n and n at most %d, such as 1/4", text, results.MaxRuns)
	}
	return Shard{index, count}, nil
}

// Whole reports whether the shard is the whole study.
func (s Shard) Whole() bool { return s.count <= 1 }

func (s Shard) String() string {
	if s.Whole() {
		return "whole"
	}
	return fmt.Sprintf("shard-%d-of-%d", s.index, s.count)
}

// unit is work that stays on one machine: a run, or all of a tuned arm, whose runs wait for its trials.
type unit struct {
	arm   *results.Arm
	seeds []uint64
}

// units lists the shard's work. The study is laid out seed by seed and cut into blocks, so that a shard needs few
// clones, and an unfinished study has every arm as early as it can.
func (s Shard) units(p *results.Plan) (units []unit) {
	for place, more := 0, true; more; place++ {
		more = false
		for _, a := range p.Arms {
			if tuned := a.Candidates != nil; tuned && place == 0 {
				units = append(units, unit{a, a.Seeds})
			} else if !tuned && place < len(a.Seeds) {
				units, more = append(units, unit{a, a.Seeds[place : place+1]}), true
			}
		}
	}
	if s.Whole() {
		return units
	}
	return units[(s.index-1)*len(units)/s.count : s.index*len(units)/s.count]
}
