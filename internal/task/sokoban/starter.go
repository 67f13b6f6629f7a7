package sokoban

import (
	"context"
	"fmt"
	"strconv"
)

// draws is the number of seeds to try. The default falls as the search behind each level grows.
func (o *options) draws() int {
	rows, cols := o.size()
	switch {
	case o.Draws > 0:
		return o.Draws
	case o.Boxes == 1 && rows*cols <= 36:
		return 100_000
	case o.Boxes <= 2:
		return 10_000
	default:
		return 1_000
	}
}

// generate returns the distinct levels of seeds 0, 1, 2…, each named after the first seed that gave it.
func (o *options) generate(ctx context.Context) ([]entry, error) {
	type drawn struct {
		seed  int
		hash  uint64
		board board
	}
	rows, cols := o.size()
	draws := o.draws()
	blockSize := min(max(draws/256, 4), 1024)
	blocks := make([][]drawn, (draws+blockSize-1)/blockSize)
	err := inBlocks(ctx, draws, blockSize, func(from, to int) {
		g := newGenerator(rows, cols, o.Boxes, o.SearchDepth)
		found := make([]drawn, 0, to-from)
		for seed := from; seed < to && ctx.Err() == nil; seed++ {
			if g.draw(seed) {
				found = append(found, drawn{seed, g.hash(), g.clone()})
			}
		}
		blocks[from/blockSize] = found
	})
	if err != nil {
		return nil, err
	}
	var entries []entry
	var seen hashSet
	seen.reset()
	for _, block := range blocks {
		for _, d := range block {
			if seen.add(d.hash) {
				entries = append(entries, entry{id: "seed-" + strconv.Itoa(d.seed), board: d.board})
			}
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("none of %d draws gave a %dx%d level with %d boxes: "+
			"lower env.boxes, or raise env.size, env.search_depth or env.draws", draws, rows, cols, o.Boxes)
	}
	return entries, nil
}

// hash identifies a position among boards of one size.
func (b *board) hash() uint64 {
	var hash uint64
	for i, c := range b.cells {
		if c != wall {
			hash ^= part(c, i)
		}
	}
	return hash
}
