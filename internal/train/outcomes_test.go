package train

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"arlarena/internal/rollout"
	"arlarena/internal/rundir"
)

func TestPassAtCountsEverySubset(t *testing.T) {
	const n = 6
	for wins := range n + 1 {
		got := passAt([]rundir.Outcome{{Episodes: n, Successes: wins}}, n)
		if len(got) != 4 {
			t.Fatalf("got %v, want k of 1, 2, 4 and 6", got)
		}
		for k, chance := range got {
			subsets, passing := 0.0, 0.0
			for set := range uint(1 << n) {
				if bits.OnesCount(set) == k {
					subsets++
					passing += float64(min(1, set&(1<<wins-1)))
				}
			}
			if math.Abs(chance-passing/subsets) > 1e-12 {
				t.Errorf("pass@%d with %d wins is %g, want %g", k, wins, chance, passing/subsets)
			}
		}
	}
}

func TestShuffledRewardsKeepTheReturnsAndLoseTheirOwners(t *testing.T) {
	groups := make([]rollout.Group, 20)
	for g := range groups {
		for i := range 5 {
			turns := make([]rollout.Turn, 1+i)
			turns[i].Reward = float64(5*g + i)
			groups[g].Episodes = append(groups[g].Episodes, rollout.Episode{Turns: turns})
		}
	}
	before := slices.Concat(returns(groups)...)
	shuffleRewards(groups, 1)
	after, kept := slices.Concat(returns(groups)...), 0
	for i := range after {
		if after[i] == before[i] {
			kept++
		}
	}
	if slices.Sort(after); !slices.Equal(after, before) || kept > 5 {
		t.Errorf("%d episodes kept their return, and the returns are %v", kept, after)
	}
}
