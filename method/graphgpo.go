package method

import (
	"context"
	"maps"
	"math"
	"slices"

	"arlarena/rl"
)

// graphgpo is GiGPO with another step score: how near the goal a turn lands, along the moves of any episode of its group.
type graphgpo struct {
	pool
	scale
	stepWeight
	exactAnchors
	Gamma    float64 `yaml:"graph_gamma" in:"(0,1)" doc:"graphgpo: discount for each turn between a state and the goal"`
	Relative bool    `yaml:"graph_relative" doc:"graphgpo: score the change in that distance, which does not fade far from the goal"`
}

func init() {
	rl.Register("graphgpo", graphgpo{pool: plainGRPO.pool, scale: plainGRPO.scale, stepWeight: plainGiGPO.stepWeight, Gamma: 0.1})
}

func (*graphgpo) Needs() rl.Needs { return rl.Needs{Peers: true, Anchors: true} }

func (h *graphgpo) Credit(_ context.Context, b *rl.Batch) error {
	h.compareOutcomes(b, "turn", h.standardise)
	for _, g := range b.Groups {
		turns := g.Turns()
		from, to := distances(g)
		states, scores := make([]string, len(turns)), make([]float64, len(turns))
		for i, t := range turns {
			d := to[i]
			if h.Relative {
				d += 1 - from[i]
			}
			states[i], scores[i] = t.State, 10*math.Pow(h.Gamma, float64(d))-t.Penalty
		}
		for _, members := range cluster(states, 0) {
			if pool := gather(scores, members); len(pool) > 1 {
				h.standardise(pool)
				for j, i := range members {
					turns[i].Advantage += h.Omega * pool[j]
				}
			}
		}
	}
	return nil
}

// distances gives, for each turn, the fewest turns to a win from where it starts and from where it lands. A state with no
// way to a win is one further than the furthest that has one.
func distances(g rl.Group) (from, to []int) {
	const goal = 0
	sources, named, made := map[int][]int{}, map[string]int{}, 0
	node := func(state string) int {
		if state == "" || named[state] == goal {
			made++
			named[state] = made
		}
		return named[state]
	}
	for _, e := range g.Episodes {
		at := 0
		for k, t := range e.Turns {
			if k == 0 {
				at = node(t.State)
			}
			next := goal
			if k+1 < len(e.Turns) {
				next = node(e.Turns[k+1].State)
			} else if !e.Success {
				next = node(e.LastState)
			}
			sources[next] = append(sources[next], at)
			from, to, at = append(from, at), append(to, next), next
		}
	}
	distance := distancesTo(goal, sources)
	furthest := slices.Max(slices.Collect(maps.Values(distance)))
	for _, nodes := range [][]int{from, to} {
		for i, n := range nodes {
			d, reaches := distance[n]
			if nodes[i] = d; !reaches {
				nodes[i] = furthest + 1
			}
		}
	}
	return from, to
}

// distancesTo gives the fewest edges to the goal, from each node that has a way to it. sources lists the nodes that lead to each.
func distancesTo[N comparable](goal N, sources map[N][]N) map[N]int {
	distance := map[N]int{goal: 0}
	for queue := []N{goal}; len(queue) > 0; queue = queue[1:] {
		for _, source := range sources[queue[0]] {
			if _, seen := distance[source]; !seen {
				distance[source], queue = distance[queue[0]]+1, append(queue, source)
			}
		}
	}
	return distance
}
