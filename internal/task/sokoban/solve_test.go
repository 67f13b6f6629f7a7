package sokoban

import (
	"math/rand/v2"
	"testing"
)

// shortest is a plain breadth-first search over moves; it returns 0 if there is no solution.
func shortest(start board) int {
	seen := map[string]bool{start.text(): true}
	for depth, layer := 1, []board{start}; len(layer) > 0; depth++ {
		var next []board
		for _, from := range layer {
			for m := range still {
				b := from.clone()
				b.play(m)
				if b.count(box|target) == b.count(box) {
					return depth
				}
				if text := b.text(); !seen[text] {
					seen[text] = true
					next = append(next, b)
				}
			}
		}
		layer = next
	}
	return 0
}

func TestSolverIsOptimalOnSmallLevels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	solvable := 0
	for range 600 {
		b := newBoard(4, 5)
		place := func(order []int, k int) int { return b.index(order[k]/5, order[k]%5) }
		order, boxes := random.Perm(20), 1+random.IntN(2)
		for k := range 17 {
			b.cells[place(order, k)] = 0
		}
		b.putPlayer(place(order, boxes))
		for k, on := range random.Perm(6)[:boxes] {
			b.cells[place(order, k)] |= box
			b.cells[place(order, on)] |= target
		}
		plan, want := solve(&b), shortest(b)
		if len(plan) != want || want > 0 && !wins(b, plan) {
			t.Fatalf("got %v, want %d moves, for\n%s", plan, want, b.text())
		}
		solvable += min(want, 1)
	}
	if solvable < 50 {
		t.Errorf("only %d levels were solvable", solvable)
	}
}

func TestSolverFallsBackOnALargeLevel(t *testing.T) {
	b, err := parseBoard([]string{
		"##############",
		"#@           #",
		"#  $ $ $ $   #",
		"#            #",
		"#   $ $ $ $  #",
		"#            #",
		"#. . . . ....#",
		"##############",
	})
	if err != nil {
		t.Fatal(err)
	}
	var s solver
	s.load(&b)
	if _, gaveUp := s.search(true); !gaveUp {
		t.Fatal("the level is too easy to need the second search")
	}
	if !wins(b, solve(&b)) {
		t.Error("not solved")
	}
}
