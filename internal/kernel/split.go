package kernel

const (
	minTaskWork    = 1 << 17 // multiply-adds; a smaller task costs more to hand over than to do
	tasksPerThread = 4       // spare tasks absorb a slow or late worker
	rowUnit        = 24      // a whole number of tiles in every set
	colUnit        = 2 * panel
)

// A block is the part of a product's output with rows in [r0, r1) and columns in [c0, c1); c0 starts a panel.
type block struct{ r0, r1, c0, c1 int }

// taskCount returns how many tasks are worth making of a product with this output shape and inner length.
func taskCount(p *Pool, f form, rows, cols, k int) int {
	if p.Threads() == 1 {
		return 1
	}
	// Fetching a weight takes about as long as using it on four rows.
	work := int64(max(rows, 4)) * int64(cols) * int64(k)
	most := p.Threads()
	if f != paired { // every task pairs its operands anew, which costs more than spare tasks save
		most *= tasksPerThread
	}
	return int(min(work/minTaskWork, int64(most)))
}

// forBlocks cuts a rows×cols output into about the given number of blocks and runs f on each. Every block reads its
// own rows of one operand and columns of the other, so it aims for blocks that are aspect times as tall as wide.
func forBlocks(p *Pool, tasks, rows, cols, aspect int, f func(block)) {
	rowUnits, colUnits := ceilDiv(rows, rowUnit), ceilDiv(cols, colUnit)
	down, across := 1, 1
	for down*across < tasks && (down < rowUnits || across < colUnits) {
		if across == colUnits || down < rowUnits && rows/down > aspect*cols/across {
			down = min(2*down, rowUnits)
		} else {
			across = min(2*across, colUnits)
		}
	}
	p.For(down*across, func(_, i int) {
		r, c := i/across, i%across
		f(block{
			r * rowUnits / down * rowUnit, min((r+1)*rowUnits/down*rowUnit, rows),
			c * colUnits / across * colUnit, min((c+1)*colUnits/across*colUnit, cols),
		})
	})
}
