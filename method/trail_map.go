package method

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"

	"arlarena/env"
	"arlarena/rl"
)

// node is a hash of a state. The map holds no text.
type node uint64

const (
	deadEnd node = iota
	goal
)

// move is an action taken in a state, and where it led.
type move struct {
	From, Action, To node
}

// trailMap is all the moves that have been seen in one task.
type trailMap struct {
	Task  env.Task
	Moves []move
	Plays int
	Due   int // the iteration that it has been chosen again for, or 0
	// Tangled says that a move has led to two places, by chance or because two states pass for one.
	Tangled bool
}

func hashOf(parent node, text string) node {
	h := fnv.New64a()
	h.Write(binary.LittleEndian.AppendUint64(nil, uint64(parent)))
	h.Write([]byte(text))
	return max(node(h.Sum64()), goal+1)
}

// movesOf gives an episode's moves. Without a state, a node stands for the whole way to it, and the map is a tree.
func movesOf(e *rl.Episode) []move {
	moves := make([]move, len(e.Turns))
	place := func(state, observation string, before move) node {
		if state != "" {
			return hashOf(0, state)
		}
		return hashOf(3*before.From+before.Action, observation)
	}
	for k := range e.Turns {
		t, s := &e.Turns[k], &moves[k]
		if s.Action = hashOf(0, cmp.Or(t.Action, t.Reply)); k == 0 {
			s.From = place(t.State, t.Observation, move{})
		} else {
			s.From = moves[k-1].To
		}
		switch {
		case k+1 < len(e.Turns):
			s.To = place(e.Turns[k+1].State, e.Turns[k+1].Observation, *s)
		case e.Success:
			s.To = goal
		case !e.Done:
			s.To = place(e.LastState, e.Last, *s)
		}
	}
	return moves
}

// add takes in a group's episodes, and returns their moves. It also counts the moves that had been seen before, and those of
// them that went elsewhere this time. The second round of its loop takes the endings that the first left.
func (m *trailMap) add(g rl.Group) (trails [][]move, repeated, strayed int) {
	known, longest := make(map[[2]node]int, len(m.Moves)), 0
	for i, s := range m.Moves {
		known[[2]node{s.From, s.Action}] = i
	}
	for i := range g.Episodes {
		trails, longest = append(trails, movesOf(&g.Episodes[i])), max(longest, len(g.Episodes[i].Turns))
	}
	// A loss on the last turn may be only the turn limit's doing, so it gives way to what else is known, and is not kept.
	limited := func(k int, s move) bool { return s.To == deadEnd && k+1 == longest }
	for _, last := range []bool{false, true} {
		for _, trail := range trails {
			for k, s := range trail {
				i, seen := known[[2]node{s.From, s.Action}]
				switch {
				case limited(k, s) != last:
				case !seen && !last:
					known[[2]node{s.From, s.Action}], m.Moves = len(m.Moves), append(m.Moves, s)
				case !seen:
				case last && m.Moves[i].To != goal:
					trail[k].To = m.Moves[i].To
				default:
					if repeated++; m.Moves[i].To != s.To {
						strayed++
					}
				}
			}
		}
	}
	m.Plays, m.Tangled = m.Plays+1, m.Tangled || strayed > 0
	return trails, repeated, strayed
}

// distances gives the fewest known moves to a win, from each node that has a known way to one.
func (m *trailMap) distances() map[node]int {
	sources := map[node][]node{}
	for _, s := range m.Moves {
		sources[s.To] = append(sources[s.To], s.From)
	}
	return distancesTo(goal, sources)
}

// circling reports whether an episode has come back to a state for the second time.
func circling(e *rl.Episode) bool {
	visits := 0
	for k := range e.Turns {
		if e.LastState != "" && e.Turns[k].State == e.LastState {
			visits++
		}
	}
	return visits >= 2
}
