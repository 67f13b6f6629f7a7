package sokoban

import (
	"slices"
	"sync"
)

// effort bounds one search, in cells and boxes looked at. Counting work, not time, keeps the expert repeatable.
const effort = 12_000_000

var solvers = sync.Pool{New: func() any { return new(solver) }}

// solve returns moves that win, or nil if there are none or the search gives up. It first looks for a shortest
// solution, and on a level too large for that, for any solution.
func solve(b *board) []move {
	s := solvers.Get().(*solver)
	defer solvers.Put(s)
	s.load(b)
	if s.estimate(s.start) == 0 {
		return s.idle()
	}
	goal, gaveUp := s.search(true)
	if gaveUp {
		goal, _ = s.search(false)
	}
	if goal < 0 {
		return nil
	}
	return s.moves(goal)
}

// solver is a best-first search in which one edge is a walk and then a push.
type solver struct {
	terrain
	start []uint16 // the boxes
	nodes []node
	boxes []uint16 // the boxes of each node in turn
	queue queue
	done  hashSet
}

type node struct {
	hash   uint64 // of the boxes
	parent int32
	moves  int32
	player uint16
	push   move // the one that led here
}

func (s *solver) load(b *board) {
	s.start = s.start[:0]
	for i, c := range b.cells {
		if c&box != 0 {
			s.start = append(s.start, uint16(i))
		}
	}
	s.terrain.load(b)
}

func (s *solver) boxesOf(n int) []uint16 { return s.boxes[n*len(s.start):][:len(s.start)] }

// search returns the winning node, or -1. With shortest it is A* on moves. Otherwise it is greedy, and takes all the
// places that the player can walk between as one.
func (s *solver) search(shortest bool) (goal int, gaveUp bool) {
	root := node{parent: -1, player: uint16(s.player)}
	for _, i := range s.start {
		root.hash ^= part(box, int(i))
	}
	s.nodes, s.boxes, s.queue = append(s.nodes[:0], root), append(s.boxes[:0], s.start...), append(s.queue[:0], 0)
	s.done.reset()
	for s.work = 0; len(s.queue) > 0; {
		if s.work > effort {
			return -1, true
		}
		n := s.queue.pop()
		here := s.nodes[n]
		if !s.done.add(here.hash ^ part(player, int(here.player))) {
			continue
		}
		if s.estimate(s.boxesOf(n)) == 0 {
			return n, false
		}
		s.toggle(s.boxesOf(n))
		reached := s.walk(int(here.player))
		if shortest || s.done.add(here.hash^part(outside, int(slices.Min(reached)))) {
			s.expand(n, shortest)
		}
		s.toggle(s.boxesOf(n))
	}
	return -1, false
}

// expand queues every push from node n that does not plainly lose. The node's boxes and walks are on the terrain.
func (s *solver) expand(n int, shortest bool) {
	here := s.nodes[n]
	for k := range s.start {
		from := int(s.boxesOf(n)[k])
		for m, step := range s.steps() {
			to, walk := from+step, s.walks[from-step]
			if walk == 0 || !s.free(to) || s.pushes[to] == never {
				continue
			}
			hash := here.hash ^ part(box, from) ^ part(box, to)
			if s.done.has(hash^part(player, from)) || s.jams(from, to) {
				continue
			}
			child := len(s.nodes)
			moves := here.moves + int32(walk)
			s.nodes = append(s.nodes, node{hash, int32(n), moves, uint16(from), move(m)})
			s.boxes = append(s.boxes, s.boxesOf(n)...)
			boxes := s.boxesOf(child)
			boxes[k] = uint16(to)
			s.work += 16 + len(boxes)
			if shortest {
				s.queue.push(int(moves)+s.estimate(boxes), child)
			} else {
				s.queue.push(int(moves)+32*s.guess(boxes), child)
			}
		}
	}
}

// moves spells out the walks and pushes that lead to a node.
func (s *solver) moves(goal int) []move {
	plan := make([]move, 0, s.nodes[goal].moves)
	steps := s.steps()
	for n := s.nodes[goal]; n.parent >= 0; n = s.nodes[n.parent] {
		boxes := s.boxesOf(int(n.parent))
		s.toggle(boxes)
		s.walk(int(s.nodes[n.parent].player))
		s.toggle(boxes)
		plan = append(plan, n.push)
		for i := int(n.player) - steps[n.push]; s.walks[i] > 1; {
			m := slices.IndexFunc(steps[:], func(step int) bool { return s.walks[i-step] == s.walks[i]-1 })
			plan = append(plan, move(m))
			i -= steps[m]
		}
	}
	slices.Reverse(plan)
	return plan
}

// idle wins a level that starts solved: the rules still ask for a move, and it must leave the boxes alone.
func (s *solver) idle() []move {
	for m, step := range s.steps() {
		if !slices.Contains(s.start, uint16(s.player+step)) {
			return []move{move(m)}
		}
	}
	return nil
}

// queue is a binary heap of nodes, lowest cost first and then oldest first. The container/heap package would allocate
// for each entry.
type queue []uint64

func (q *queue) push(cost, n int) {
	h := append(*q, uint64(cost)<<32|uint64(n))
	for i := len(h) - 1; i > 0 && h[i] < h[(i-1)/2]; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	*q = h
}

func (q *queue) pop() int {
	h := *q
	top, last := h[0], len(h)-1
	h[0] = h[last]
	h = h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1] < h[child] {
			child++
		}
		if h[i] <= h[child] {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	*q = h
	return int(uint32(top))
}
