package sokoban

import (
	"slices"
	"strings"
)

// cell is a set of flags.
type cell uint8

const (
	target cell = 1 << iota
	box
	player
	wall
	outside // floor that walls cut off from the player, such as the indentation of a level file

	contents = target | box | player | wall // the flags that choose a cell's symbol
)

// move is one of the four directions, or standing still.
type move uint8

const (
	up move = iota
	down
	left
	right
	still
)

var moveNames = [...]string{"up", "down", "left", "right", "still"}

// parseMove finds the move that a text names. As in the benchmark, the first of up, down, left, right and still that
// occurs anywhere wins, so "right then up" and "pickup" both mean up.
func parseMove(text string) (m move, found bool) {
	if i := slices.Index(moveNames[:], text); i >= 0 {
		return move(i), true
	}
	text = strings.ToLower(text)
	for i, name := range moveNames {
		if strings.Contains(text, name) {
			return move(i), true
		}
	}
	return still, false
}

// maxSide keeps the index of every cell within 16 bits.
const maxSide = 250

// board is a position. Its cells are stored row by row inside a frame of wall, so no step needs a bounds test.
type board struct {
	rows, cols int // without the frame
	cells      []cell
	player     int
}

// newBoard returns a board that is all wall.
func newBoard(rows, cols int) board {
	return board{rows: rows, cols: cols, cells: slices.Repeat([]cell{wall}, (rows+2)*(cols+2))}
}

func (b *board) clone() board {
	c := *b
	c.cells = slices.Clone(b.cells)
	return c
}

func (b *board) index(row, col int) int { return (row+1)*(b.cols+2) + col + 1 }

func (b *board) rowCol(i int) (row, col int) { return i/(b.cols+2) - 1, i%(b.cols+2) - 1 }

// steps gives the change of index for each direction.
func (b *board) steps() [4]int { return [4]int{-(b.cols + 2), b.cols + 2, -1, 1} }

// distance is the Manhattan distance between two cells.
func (b *board) distance(i, j int) int {
	r1, c1 := b.rowCol(i)
	r2, c2 := b.rowCol(j)
	return max(r1-r2, r2-r1) + max(c1-c2, c2-c1)
}

func (b *board) free(i int) bool { return b.cells[i]&(wall|box) == 0 }

// count returns how many cells have all of the flags.
func (b *board) count(flags cell) int {
	n := 0
	for _, c := range b.cells {
		if c&flags == flags {
			n++
		}
	}
	return n
}

func (b *board) putPlayer(i int) {
	b.cells[b.player] &^= player
	b.cells[i] |= player
	b.player = i
}

// play makes a move in one of the four directions, if walls and boxes allow it.
func (b *board) play(m move) (moved, pushed bool) {
	step := b.steps()[m]
	to := b.player + step
	pushed = b.cells[to]&box != 0 && b.free(to+step)
	if pushed {
		b.cells[to] &^= box
		b.cells[to+step] |= box
	}
	if !b.free(to) {
		return false, false
	}
	b.putPlayer(to)
	return true, pushed
}

// officialCells holds the benchmark's text for each kind of cell.
var officialCells = [contents + 1]string{
	0: " _ \t", wall: " # \t", target: " O \t", box: " X \t", box | target: " √ \t", player: " P \t", player | target: " S \t",
}

// text is the board as the benchmark shows it.
func (b *board) text() string {
	var buf [512]byte // enough for 10×10 on the stack
	out := buf[:0]
	for row := range b.rows {
		for _, c := range b.cells[b.index(row, 0):][:b.cols] {
			if s := officialCells[c&contents]; len(s) == 4 {
				out = append(out, s[:4]...) // a constant length makes this one store
			} else {
				out = append(out, s...)
			}
		}
		out = append(out, '\n')
	}
	return string(out[:len(out)-1])
}
