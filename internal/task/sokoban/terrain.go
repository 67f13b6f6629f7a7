package sokoban

import "slices"

// never is the number of pushes from a cell that no box can leave for a target.
const never = 1<<16 - 1

// terrain is what the solver knows of a level: its walls and targets, distances, and which pushes lose for good.
// Its board holds no boxes except while one node's are toggled on.
type terrain struct {
	board
	targets  []uint16
	pushes   []uint16   // per cell, the fewest pushes to any target were the box alone
	toTarget [][]uint16 // the same for each target; made when first needed
	walks    []uint16   // per cell, 1 + the steps of the last walk; 0 if out of reach
	todo     []uint16
	taken    []bool
	work     int
}

func (t *terrain) load(b *board) {
	cells := slices.Grow(t.cells[:0], len(b.cells))[:len(b.cells)]
	t.board, t.targets, t.toTarget = *b, t.targets[:0], nil
	t.cells = cells
	for i, c := range b.cells {
		cells[i] = c & (wall | target)
		if c&target != 0 {
			t.targets = append(t.targets, uint16(i))
		}
	}
	t.walks = slices.Grow(t.walks[:0], len(cells))[:len(cells)]
	t.pushes = t.pull(t.pushes, t.targets)
}

// pull finds the pushes from each cell to the nearest of some targets, by dragging a box away from them.
func (t *terrain) pull(pushes, targets []uint16) []uint16 {
	pushes = pushes[:0]
	for range t.cells {
		pushes = append(pushes, never)
	}
	for _, i := range targets {
		pushes[i] = 0
	}
	t.todo = append(t.todo[:0], targets...)
	for next := 0; next < len(t.todo); next++ {
		from := int(t.todo[next])
		for _, step := range t.steps() {
			if to := from + step; pushes[to] == never && t.cells[to]&wall == 0 && t.cells[to+step]&wall == 0 {
				pushes[to] = pushes[from] + 1
				t.todo = append(t.todo, uint16(to))
			}
		}
	}
	return pushes
}

// toggle puts boxes on the board, or takes them off again.
func (t *terrain) toggle(boxes []uint16) {
	for _, i := range boxes {
		t.cells[i] ^= box
	}
}

// walk fills t.walks from the player's cell and returns the cells reached.
func (t *terrain) walk(from int) []uint16 {
	walks, cells, steps, todo := t.walks, t.cells, t.steps(), t.todo[:0]
	clear(walks)
	walks[from] = 1
	todo = append(todo, uint16(from))
	for next := 0; next < len(todo); next++ {
		from := int(todo[next])
		for _, step := range &steps {
			if to := from + step; walks[to] == 0 && cells[to]&(wall|box) == 0 {
				walks[to] = walks[from] + 1
				todo = append(todo, uint16(to))
			}
		}
	}
	t.todo = todo
	t.work += len(todo) + len(walks)/32
	return todo
}

// estimate never exceeds the pushes that are still needed, and is 0 only when the level is solved.
func (t *terrain) estimate(boxes []uint16) int {
	sum := 0
	for _, i := range boxes {
		sum += int(t.pushes[i])
	}
	return sum
}

// guess is closer to the truth than estimate, but may exceed it: each box in turn takes the nearest target left.
func (t *terrain) guess(boxes []uint16) int {
	if len(t.targets)*len(t.cells) > effort {
		return t.estimate(boxes)
	}
	for k := len(t.toTarget); k < len(t.targets); k++ {
		t.toTarget = append(t.toTarget, t.pull(nil, t.targets[k:k+1]))
	}
	t.taken = t.taken[:0]
	for _, i := range t.targets {
		t.taken = append(t.taken, slices.Contains(boxes, i))
	}
	t.work += len(boxes) * len(boxes) / 4
	sum := 0
	for _, i := range boxes {
		if t.pushes[i] == 0 {
			continue
		}
		nearest, pushes := -1, 0
		for k, taken := range t.taken {
			if n := int(t.toTarget[k][i]); !taken && (nearest < 0 || n < pushes) {
				nearest, pushes = k, n
			}
		}
		t.taken[nearest] = true
		sum += min(pushes, t.rows+t.cols+int(t.pushes[i])) // another pairing may work where this one cannot
	}
	return sum
}

// jams reports whether a push would close a 2×2 square of boxes and walls with a box off its target. None of the
// boxes in such a square can ever move.
func (t *terrain) jams(from, to int) bool {
	steps := t.steps()
	for _, vertical := range steps[:2] {
		for _, horizontal := range steps[2:] {
			closed, misplaced := true, t.cells[to]&target == 0
			for _, i := range [3]int{to + vertical, to + horizontal, to + vertical + horizontal} {
				closed = closed && i != from && !t.free(i)
				misplaced = misplaced || t.cells[i] == box
			}
			if closed && misplaced {
				return true
			}
		}
	}
	return false
}
