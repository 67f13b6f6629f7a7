package sokoban

import (
	"slices"

	"arlarena/internal/seed"
)

const (
	attempts  = 4       // rooms tried for one seed
	maxBoards = 300_000 // boards visited in one room
)

// generator draws levels as the benchmark does: it carves a room, puts every box on a target, and plays backwards.
// It reuses its buffers, so each goroutine needs its own.
type generator struct {
	board
	boxes, depth int

	python  *seed.Twister // one of streams
	numpy   seed.Twister
	streams [4]seed.Twister
	first   int // the seed of streams[0]

	floor   []int
	targets []int
	at      []int  // where each target's own box is
	dragged []bool // whether it has ever moved
	seen    hashSet
	best    struct {
		value, displacement, player int
		at                          []int
	}
}

func newGenerator(rows, cols, boxes, depth int) *generator {
	return &generator{board: newBoard(rows, cols), boxes: boxes, depth: depth, dragged: make([]bool, boxes)}
}

// draw leaves the level of seed n in g.board, or reports that the seed has none. It is fastest on consecutive seeds.
func (g *generator) draw(n int) bool {
	k := n - g.first
	if k <= 0 || k >= len(g.streams) || g.python != &g.streams[k-1] {
		g.first, k = n, 0
		seed.FourPythons(&g.streams, uint32(n))
	}
	g.python = &g.streams[k]
	g.numpy.SeedNumPy(uint32(n))
	for range attempts {
		g.carve()
		if !g.place() {
			return false
		}
		g.seen.reset()
		g.best.value, g.best.displacement = 0, 0
		hash := part(player, g.player)
		g.seen.add(hash)
		g.playBackwards(g.player, hash, g.depth-2, 0, -1)
		if g.best.displacement == 0 {
			continue
		}
		for k, i := range g.best.at {
			g.cells[g.targets[k]] &^= box
			g.cells[i] |= box
		}
		g.putPlayer(g.best.player)
		g.wander()
		return true
	}
	return false
}

// Offsets as (row, column), in the order in which the benchmark draws them.
var (
	headings = [4][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	brushes  = [5][4][2]int{ // unused entries are the centre, which every brush covers
		{{0, -1}, {0, 1}},
		{{-1, 0}, {1, 0}},
		{{0, -1}, {1, 0}},
		{{0, -1}, {1, 0}, {1, -1}},
		{{0, 1}, {1, 0}},
	}
)

// carve digs a room with a random walk.
func (g *generator) carve() {
	for i := range g.cells {
		g.cells[i] = wall
	}
	heading := headings[g.python.Below(len(headings))]
	row := 1 + g.python.Below(g.rows-1)
	col := 1 + g.python.Below(g.cols-1)
	for range int(1.7 * float64(g.rows+g.cols)) {
		if g.python.Float() < 0.35 {
			heading = headings[g.python.Below(len(headings))]
		}
		row = min(max(row+heading[0], 1), g.rows-2)
		col = min(max(col+heading[1], 1), g.cols-2)
		for _, offset := range &brushes[g.python.Below(len(brushes))] {
			g.cells[g.index(row+offset[0], col+offset[1])] = 0
		}
	}
	for row := range g.rows {
		g.cells[g.index(row, 0)], g.cells[g.index(row, g.cols-1)] = wall, wall
	}
	for col := range g.cols {
		g.cells[g.index(0, col)], g.cells[g.index(g.rows-1, col)] = wall, wall
	}
}

// place puts down the player and the targets, each with its box, if there is room.
func (g *generator) place() bool {
	g.floor = g.floor[:0]
	for i, c := range g.cells {
		if c == 0 {
			g.floor = append(g.floor, i)
		}
	}
	if len(g.floor) <= g.boxes+1 {
		return false
	}
	take := func() int {
		k := g.numpy.BelowNumPy(len(g.floor))
		i := g.floor[k]
		g.floor = slices.Delete(g.floor, k, k+1)
		return i
	}
	g.player = take()
	g.targets = g.targets[:0]
	for range g.boxes {
		i := take()
		g.cells[i] = target | box
		g.targets = append(g.targets, i)
	}
	g.at = append(g.at[:0], g.targets...)
	return true
}

// playBackwards searches depth first from a new board, with the player on cell here, and keeps the best board. A box
// behind the player is always dragged along. Swaps counts the changes of dragged box, and last is the latest one.
// The hash covers the player and the boxes that have moved.
func (g *generator) playBackwards(here int, hash uint64, movesLeft, swaps, last int) {
	if swaps > 0 && g.cells[here]&target == 0 {
		g.consider(here, swaps)
	}
	if movesLeft == 0 {
		return
	}
	hash ^= part(player, here)
	for _, step := range g.steps() {
		to, behind := here+step, here-step
		if !g.free(to) || g.seen.size >= maxBoards {
			continue
		}
		next := hash ^ part(player, to)
		if g.cells[behind]&box == 0 {
			if g.seen.add(next) {
				g.playBackwards(to, next, movesLeft-1, swaps, last)
			}
			continue
		}
		k := slices.Index(g.at, behind)
		wasDragged := g.dragged[k]
		next ^= part(box, here)
		if wasDragged {
			next ^= part(box, behind)
		} else {
			next ^= part(target, behind)
		}
		if !g.seen.add(next) {
			continue
		}
		nextSwaps := swaps
		if k != last {
			nextSwaps++
		}
		g.moveBox(k, here, true)
		g.playBackwards(to, next, movesLeft-1, nextSwaps, k)
		g.moveBox(k, behind, wasDragged)
	}
}

func (g *generator) moveBox(k, to int, dragged bool) {
	g.cells[g.at[k]] &^= box
	g.cells[to] |= box
	g.at[k], g.dragged[k] = to, dragged
}

// consider keeps the present board if no box is on a target and it beats every board so far.
func (g *generator) consider(here, swaps int) {
	displacement := 0
	for k, i := range g.at {
		if g.cells[i]&target != 0 {
			return
		}
		displacement += g.distance(i, g.targets[k])
	}
	if best := &g.best; swaps*displacement > best.value {
		best.value, best.displacement, best.player = swaps*displacement, displacement, here
		best.at = append(best.at[:0], g.at...)
	}
}

// wander may walk the player up to three steps, so that the first move is not always a push.
func (g *generator) wander() {
	chance := 0.5
	if g.best.displacement == 1 {
		chance = 0.8
	}
	var visited [3]int
	for n := range visited {
		if g.python.Float() > chance {
			return
		}
		chance, visited[n] = 0.5, g.player
		options := make([]int, 0, 4)
		for _, step := range g.steps() {
			if to := g.player + step; g.free(to) && !slices.Contains(visited[:], to) {
				options = append(options, to)
			}
		}
		if len(options) == 0 {
			return
		}
		g.putPlayer(options[g.python.Below(len(options))])
	}
}
