package sokoban

import "fmt"

// The compact style is for the tiny model, where every token counts. The prompt is the board without its outer wall,
// one byte a cell. The expert's reply is 12 tokens: the cells of the player, the box and the target, the box's offset
// from the player, the target's offset from the box, and a move.
//
//	____
//	#O_P    <think>(2,4)(3,3)(2,2)+1-1-1-1</think><action>down</action>
//	##X_
//	##__

var compactCells = [contents + 1]byte{
	0: '_', wall: '#', target: 'O', box: 'X', box | target: '*', player: 'P', player | target: 'S',
}

func compactBoard(b *board, inner rect) string {
	var buf [128]byte
	out := buf[:0]
	for row := inner.top; row < inner.bottom; row++ {
		for _, c := range b.cells[b.index(row, inner.left):b.index(row, inner.right)] {
			if c == outside {
				c = wall
			}
			out = append(out, compactCells[c])
		}
		out = append(out, '\n')
	}
	return string(out[:len(out)-1])
}

// compactThought is the content of the expert's think block. Of several boxes it names the nearest that is off its
// target, and the free target nearest to that.
func compactThought(b *board, inner rect) string {
	loose := nearest(b, b.player, box)
	playerRow, playerCol := b.rowCol(b.player)
	boxRow, boxCol := b.rowCol(loose)
	targetRow, targetCol := b.rowCol(nearest(b, loose, target))
	name := func(row, col int) string { return cellWord(row-inner.top+1, col-inner.left+1) }
	return name(playerRow, playerCol) + name(boxRow, boxCol) + name(targetRow, targetCol) +
		offsetWord(boxRow-playerRow) + offsetWord(boxCol-playerCol) +
		offsetWord(targetRow-boxRow) + offsetWord(targetCol-boxCol)
}

// nearest returns the closest cell with a box and no target, or the reverse, as want says; from itself if none has.
func nearest(b *board, from int, want cell) int {
	best := -1
	for i, c := range b.cells {
		if c&(box|target) == want && (best < 0 || b.distance(from, i) < b.distance(from, best)) {
			best = i
		}
	}
	if best < 0 {
		return from
	}
	return best
}

func cellWord(row, col int) string { return fmt.Sprintf("(%d,%d)", row, col) }

func offsetWord(n int) string { return fmt.Sprintf("%+d", n) }

// words lists the tokens of a reply on a 6×6 level. It is the same for every source, so that a tiny model trained on
// one can play any other; larger boards spell the rest out in bytes.
func words() []string {
	const side = 4
	list := append([]string{"<think>", "</think>", "<action>", "</action>"}, moveNames[:still]...)
	for i := range side * side {
		list = append(list, cellWord(1+i/side, 1+i%side))
	}
	for n := 1 - side; n < side; n++ {
		list = append(list, offsetWord(n))
	}
	return list
}
