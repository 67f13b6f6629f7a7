package kernel

import (
	"sync"
)

// Cache blocking. None of these sizes can change a result: each output is one chain of multiply-adds in the order of
// the inner index, and a later block picks the chain up from the stored output.
const (
	blockFloats = 48 << 10 // the block of panels that stays in L2 while rows stream past it
	blockRows   = 768      // rows that stream past one block of weights
	fewRows     = 48       // up to here Forward waits for memory, unless it fetches weights ahead
	forwardK    = 2048     // inner length of a block, for each product
	inputK      = 1024
	inputFloats = 96 << 10 // BackwardInput's block; long rows of dy matter more to it than room in L2
	weightK     = 128
	narrowCols  = 128 // BackwardWeight reads an x no wider than this in place
	stripCols   = 48  // columns of x that BackwardWeight copies at a time; three cache lines, so rows spread over all sets
	edgeRows    = 96  // rows of a partial panel that are staged at a time
)

// scratch is one task's working memory.
type scratch struct {
	panels [inputFloats]float32
	strip  [weightK * stripCols]float32
	edge   [edgeRows * panel]float32
	left   []float32 // rows in bfloat16
}

// Go gives an object this large its own pages, so the panels start on a cache line.
var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// Forward computes y = x·Wᵀ for dense rows of x and y. With add, each sum starts from the value in y.
func Forward(p *Pool, y, x []float32, w Matrix, rows int, add bool) {
	active.forward(p, y, x, w, rows, add)
}

// BackwardInput computes dx = dy·W for dense rows of dx and dy. With add, each sum starts from the value in dx.
func BackwardInput(p *Pool, dx, dy []float32, w Matrix, rows int, add bool) {
	active.backwardInput(p, dx, dy, w, rows, add)
}

// BackwardWeight computes dW += dyᵀ·x, adding the rows in order.
func BackwardWeight(p *Pool, dw Matrix, dy, x []float32, rows int) {
	active.backwardWeight(p, dw, dy, x, rows)
}

func (s *set) forward(p *Pool, y, x []float32, w Matrix, rows int, add bool) {
	panels, per := w.read()
	require(w.fits(panels, per, x, y, rows), "Forward")
	tasks := taskCount(p, s.formFor(w), rows, w.Out, w.In)
	if rows <= fewRows { // nothing fetches a task's first block ahead, so tasks are long and blocks short
		tasks = min(tasks, p.Threads())
	}
	if tasks > 1 && rows > 0 {
		forBlocks(p, tasks, rows, w.Out, 1, func(b block) { s.forwardBlock(y, x, w, b, add) })
		return
	}
	s.forwardBlock(y, x, w, block{0, rows, 0, w.Out}, add)
}

func (s *set) forwardBlock(y, x []float32, w Matrix, b block, add bool) {
	panels, per := w.read()
	f, height, dense := s.formFor(w), ceilDiv(w.In, per), s.dense
	if f == paired {
		dense = s.paired.dense
	} else if per == 2 {
		dense = s.densePacked
	}
	var tmp *scratch
	if f != plain {
		tmp = scratchPool.Get().(*scratch)
		defer scratchPool.Put(tmp)
	}
	for r := b.r0; r < b.r1; r += blockRows {
		rows := min(blockRows, b.r1-r)
		for i := 0; i < w.In; i += forwardK {
			k := min(forwardK, w.In-i)
			a, lda := s.stageAlong(f, tmp, x[r*w.In+i:], w.In, rows, k)
			// A single row reads each weight once, in streams that the hardware follows well.
			width, depth, size := b.c1-b.c0, ceilDiv(k, per), blockFloats
			if rows <= fewRows {
				size /= 2
			}
			if rows > 1 && width*depth > size {
				width = max(size/depth/colUnit, 1) * colUnit
			}
			for o := b.c0; o < b.c1; o += width {
				s.multiply(dense, y[r*w.Out+o:], a, panels[o*height+i/per*panel:],
					w.Out, lda, height*panel, rows, min(width, b.c1-o), f.length(k), add || i > 0, k == w.In && o+width < b.c1)
			}
		}
	}
}

// multiply is dense for any number of columns. A last partial panel goes through scratch, where it can be whole. With
// more, as many panels again follow in b, and are fetched into cache along the way.
func (s *set) multiply(dense denseLoop, c, a, b []float32, ldc, lda, bPanel, rows, cols, k int, add, more bool) {
	whole, rest := cols/panel, cols%panel
	var gap, creep int
	if more {
		// Three streams, gap floats apart, each move on by creep bytes for every four inner indices of a panel.
		gap, creep = whole*bPanel/3, ceilDiv(16*bPanel, 3*k*ceilDiv(rows, s.tileRows))
	}
	if whole > 0 {
		dense(c, a, b, ldc, lda, bPanel, rows, whole, k, gap, creep, add)
	}
	if rest == 0 {
		return
	}
	tmp := scratchPool.Get().(*scratch)
	for r := 0; r < rows; r += edgeRows {
		n, edge := min(edgeRows, rows-r), c[r*ldc+whole*panel:]
		if add {
			clear(tmp.edge[:n*panel])
			s.copyRows(tmp.edge[:], edge, panel, ldc, n, rest)
		}
		dense(tmp.edge[:], a[r*lda:], b[whole*bPanel:], panel, lda, bPanel, n, 1, k, 0, 0, add)
		s.copyRows(edge, tmp.edge[:], ldc, panel, n, rest)
	}
	scratchPool.Put(tmp)
}

func (s *set) backwardInput(p *Pool, dx, dy []float32, w Matrix, rows int, add bool) {
	panels, per := w.read()
	require(w.fits(panels, per, dx, dy, rows), "BackwardInput")
	f, aspect := s.formFor(w), 4 // tall blocks, since each transposes its weights anew
	if f == paired {
		aspect = 1 // and pairs its rows anew
	}
	if tasks := taskCount(p, f, rows, w.In, w.Out); tasks > 1 && rows > 0 {
		forBlocks(p, tasks, rows, w.In, aspect, func(b block) { s.inputBlock(dx, dy, w, b, add) })
		return
	}
	s.inputBlock(dx, dy, w, block{0, rows, 0, w.In}, add)
}

func (s *set) inputBlock(dx, dy []float32, w Matrix, b block, add bool) {
	if b.r0 == b.r1 {
		return
	}
	const width = inputFloats / inputK
	depth := roundUp(ceilDiv(w.Out, ceilDiv(w.Out, inputK)), panel) // equal parts, so that none is short
	tmp, f, dense := scratchPool.Get().(*scratch), s.formFor(w), s.dense
	if f == paired {
		dense = s.paired.dense
	}
	for o := 0; o < w.Out; o += depth {
		k := min(depth, w.Out-o)
		a, lda := s.stageAlong(f, tmp, dy[b.r0*w.Out+o:], w.Out, b.r1-b.r0, k)
		bPanel := roundUp(k, panel) * panel
		for i := b.c0; i < b.c1; i += width {
			cols := min(width, b.c1-i)
			for j := 0; j < k; j += panel {
				s.transposePanel(tmp.panels[j*panel:], s.widePanel(tmp, w, o+j, i, cols), bPanel, cols)
			}
			for j := 0; f == paired && j < cols; j += panel {
				transposed := tmp.panels[j/panel*bPanel:]
				s.stage(paired, transposed, transposed, panel, panel, k, panel)
			}
			s.multiply(dense, dx[b.r0*w.In+i:], a, tmp.panels[:], w.In, lda, bPanel, b.r1-b.r0, cols, f.length(k), add || o > 0, false)
		}
	}
	scratchPool.Put(tmp)
}

// widePanel returns n inputs from i, which is even, of the panel that starts at output o.
func (s *set) widePanel(tmp *scratch, w Matrix, o, i, n int) []float32 {
	if w.Packed == nil {
		return w.Data[o*w.In+i*panel:]
	}
	s.unpair(tmp.strip[:], w.Packed[o*ceilDiv(w.In, 2)+i/2*panel:], ceilDiv(n, 2))
	return tmp.strip[:]
}

// transposePanel is transpose for any number of inputs of one weight panel; a last partial block is padded with zeros.
func (s *set) transposePanel(dst, src []float32, dstPanel, inputs int) {
	whole := inputs / panel
	if whole > 0 {
		s.transpose(dst, src, dstPanel, whole)
	}
	if inputs%panel == 0 {
		return
	}
	dst = dst[whole*dstPanel:][:panel*panel]
	clear(dst)
	for j, v := range src[whole*panel*panel : inputs*panel] {
		dst[j%panel*panel+j/panel] = v
	}
}

func (s *set) backwardWeight(p *Pool, dw Matrix, dy, x []float32, rows int) {
	require(dw.fits(dw.Data, 1, x, dy, rows), "BackwardWeight")
	// The output's rows are the matrix's inputs, and the rows of the batch are the inner index.
	if tasks := taskCount(p, s.formFor(dw), dw.In, dw.Out, rows); tasks > 1 {
		forBlocks(p, tasks, dw.In, dw.Out, 1, func(b block) { s.weightBlock(dw, dy, x, rows, b) })
		return
	}
	s.weightBlock(dw, dy, x, rows, block{0, dw.In, 0, dw.Out})
}

func (s *set) weightBlock(dw Matrix, dy, x []float32, rows int, b block) {
	const width = blockFloats / weightK
	f, depth, outer := s.formFor(dw), weightK, s.outer
	inPlace := f == plain && dw.In <= narrowCols
	if inPlace {
		depth /= 2
	} else if f == paired {
		depth, outer = 2*depth, s.paired.outer
	}
	tmp := scratchPool.Get().(*scratch)
	for o := b.c0; o < b.c1; o += width {
		cols := min(width, b.c1-o)
		panels := ceilDiv(cols, panel)
		for r := 0; r < rows; r += depth {
			k := min(depth, rows-r)
			s.packPanels(f, tmp.panels[:], dy[r*dw.Out+o:], dw.Out, k, cols)
			if inPlace {
				outer(dw.Data[o*dw.In+b.r0*panel:], x[r*dw.In+b.r0:], tmp.panels[:], dw.In*panel, dw.In, b.r1-b.r0, panels, k)
				continue
			}
			for i := b.r0; i < b.r1; i += stripCols {
				n := min(stripCols, b.r1-i)
				s.stage(f, tmp.strip[:], x[r*dw.In+i:], stripCols, dw.In, k, n)
				outer(dw.Data[o*dw.In+i*panel:], tmp.strip[:], tmp.panels[:], dw.In*panel, stripCols, n, panels, f.length(k))
			}
		}
	}
	scratchPool.Put(tmp)
	// Zero times an infinite x would leave NaN in the padding.
	if used := b.c1 % panel; used > 0 {
		last := dw.Data[(b.c1-used)*dw.In:]
		for i := b.r0; i < b.r1; i++ {
			clear(last[i*panel+used : (i+1)*panel])
		}
	}
}

// packPanels copies a rows×cols block into consecutive panels; a last partial one is padded with zeros.
func (s *set) packPanels(f form, dst, src []float32, ld, rows, cols int) {
	for j := 0; j < cols; j += panel {
		dst, n := dst[j*f.length(rows):][:f.length(rows)*panel], min(panel, cols-j)
		if n < panel {
			clear(dst)
		}
		s.stage(f, dst, src[j:], panel, ld, rows, n)
	}
}
