package main

const (
	panel      = 16
	panelBytes = 4 * panel
	unroll     = 4 // package kernel paces the prefetch streams by these two
	streams    = 3
)

// A product computes c (+)= a·b in register tiles: for each strip of rows, across all panels. Every output is one FMA
// chain over the inner index whatever tile it falls in. The products differ only in where and how their operands lie.
type product struct {
	*machine
	a, b, c slot // a and c move down with the strips
	rows    slot // counts down
	panels  slot
	k       slot

	aColumns bool    // a is stored k×rows
	lda      reg     // like all strides, in bytes
	ldb      integer // from one inner index to the next
	bPanel   integer
	ldc      integer
	cPanel   integer
	bIndexed bool // idx picks the rows of b
	cIndexed bool // idx picks the rows of c
	always   bool // there is no add argument: the chain always starts from c
	form
	high operand // the mask of a word's high half, if b is packed

	// Prefetch streams, gap apart, creep through the block after this one, so that it arrives during this product.
	lookAhead bool
	next, gap reg
}

// form says which of a product's operands are words of two bfloat16.
type form int

const (
	plain  form = iota
	packed      // b, which has a row for every two inner indices
	paired      // a and b, whose words the inner index counts
)

func (f form) dense(m *machine) {
	m.toBytes("ldc", "bPanel")
	p := product{
		machine: m, a: m.base("a"), b: m.base("b"), c: m.base("c"), rows: m.arg("rows"), panels: m.arg("panels"), k: m.arg("k"),
		lda: m.bytesOf(m.arg("lda")), ldb: panelBytes, bPanel: m.arg("bPanel"), ldc: m.arg("ldc"), cPanel: panelBytes,
		lookAhead: true, gap: m.bytesOf(m.arg("gap")), next: m.copyOf(m.base("b")), form: f,
	}
	if f == packed {
		p.high = m.constant(highHalf)
	}
	m.advance(p.next, p.gap, streams)
	p.emit()
}

func (f form) outer(m *machine) {
	m.toBytes("cPanel")
	bPanel := m.copyOf(m.arg("k"))
	m.calc(times, bPanel, panelBytes)
	product{
		machine: m, a: m.base("a"), b: m.base("b"), c: m.base("c"), rows: m.arg("rows"), panels: m.arg("panels"), k: m.arg("k"),
		lda: m.bytesOf(m.arg("lda")), ldb: panelBytes, bPanel: bPanel, ldc: panelBytes, cPanel: m.arg("cPanel"),
		aColumns: true, always: true, form: f,
	}.emit()
}

// headPanels turns the argument dim into a count of panels, and returns a register with its size in bytes.
func headPanels(m *machine) reg {
	size := m.bytesOf(m.arg("dim"))
	m.scope(func() {
		panels := m.copyOf(m.arg("dim"))
		m.calc(shiftRight, panels, 4)
		m.save(m.arg("dim"), panels)
	})
	return size
}

func mix(m *machine) {
	product{
		machine: m, a: m.base("s"), b: m.base("kv"), c: m.base("out"), rows: m.arg("m"), panels: m.arg("dim"), k: m.length("idx"),
		lda: m.bytesOf(m.arg("ld")), ldb: m.bytesOf(m.arg("stride")), bPanel: panelBytes, ldc: headPanels(m), cPanel: panelBytes,
		bIndexed: true,
	}.emit()
}

func scatter(m *machine) {
	product{
		machine: m, a: m.base("s"), b: m.base("q"), c: m.base("kv"), rows: m.length("idx"), panels: m.arg("dim"), k: m.arg("m"),
		lda: m.bytesOf(m.arg("ld")), ldb: headPanels(m), bPanel: panelBytes, ldc: m.bytesOf(m.arg("stride")), cPanel: panelBytes,
		aColumns: true, cIndexed: true, always: true,
	}.emit()
}

func (p product) emit() {
	tall := len(p.tilePanels)
	top := p.newLabel("strip")
	p.label(top)
	p.when(p.rows, atLeast, tall, func() {
		p.strip(tall)
		if p.aColumns {
			p.advance(p.a, 4, tall)
		} else {
			p.advance(p.a, p.lda, tall)
		}
		if p.cIndexed {
			p.advance(p.base("idx"), 4, tall)
		} else {
			p.advance(p.c, p.ldc, tall)
		}
		p.advance(p.rows, -1, tall)
		p.jump(top)
	})
	for rows := 1; rows < tall; rows++ {
		p.when(p.rows, equal, rows, func() {
			p.strip(rows)
			p.ret()
		})
	}
}

func (p product) strip(rows int) {
	p.scope(func() {
		b, c, left := p.copyOf(p.b), p.copyOf(p.c), p.copyOf(p.panels)
		widest := p.tilePanels[rows-1]
		if p.aColumns { // short strips are rare here
			widest = p.tilePanels[len(p.tilePanels)-1]
		}
		for panels := widest; panels > 0; panels /= 2 {
			p.consume(left, panels, func() {
				p.tile(b, c, rows, panels)
				p.advance(b, p.bPanel, panels)
				p.advance(c, p.cPanel, panels)
			})
		}
	})
}

func (p product) tile(b, c reg, rows, panels int) {
	p.scope(func() {
		sums := make([][]vec, rows)
		for r := range sums {
			for range panels * panel / p.lanes {
				sums[r] = append(sums[r], p.zeroed())
			}
		}
		load := func() { p.eachSum(c, sums, func(src mem, sum vec) { p.move(sum, src) }) }
		if p.always {
			load()
		} else {
			p.when(p.arg("add"), unequal, 0, load)
		}
		if p.aColumns && !p.cIndexed {
			p.prefetchBelow(c, rows, panels)
		}
		p.scope(func() { p.chains(b, sums, panels) })
		p.eachSum(c, sums, p.store)
	})
}

// prefetchBelow asks for the next strip's tile of c. The panels of a weight gradient are too many streams for the
// hardware to follow, and a chain cannot start until its first value arrives.
func (p product) prefetchBelow(c reg, rows, panels int) {
	p.scope(func() {
		tile := p.walk(c, p.cPanel, panels)
		for i := range panels {
			for r := range rows {
				p.prefetch(tile(i, (rows+r)*panelBytes))
			}
		}
	})
}

// walk returns the addresses of n rows that lie a constant or variable stride apart.
func (p product) walk(first reg, stride integer, n int) func(row, disp int) mem {
	size, constant := stride.(int)
	if constant || n == 1 {
		return func(row, disp int) mem { return at(first, row*size+disp) }
	}
	return p.strided(first, p.copyOf(stride), n).at
}

// eachSum calls f with the address in c of each of the tile's vectors.
func (p product) eachSum(c reg, sums [][]vec, f func(mem, vec)) {
	perPanel := panel / p.lanes
	p.scope(func() {
		row := p.copyOf(c)
		var idx reg
		if p.cIndexed {
			idx = p.pointer("idx")
		}
		for r := range sums {
			if p.cIndexed {
				p.indexedRow(row, c, at(idx, 4*r), p.ldc)
			} else if r > 0 {
				p.calc(plus, row, p.ldc)
			}
			p.scope(func() {
				address := p.walk(row, p.cPanel, len(sums[r])/perPanel)
				for i, sum := range sums[r] {
					f(address(i/perPanel, i%perPanel*p.vecBytes()), sum)
				}
			})
		}
	})
}

// indexedRow sets dst to base + *index·stride.
func (m *machine) indexedRow(dst reg, base integer, index mem, stride integer) {
	m.loadIndex(dst, index)
	m.calc(times, dst, stride)
	m.calc(plus, dst, base)
}

// chains emits the loop over the inner index.
func (p product) chains(bStart reg, sums [][]vec, panels int) {
	rows := len(sums)
	var a, b strided
	if p.aColumns {
		a = p.strided(p.a, p.lda, 1)
	} else {
		a = p.strided(p.a, p.lda, rows)
	}
	bPanelSize, bAdjacent := p.bPanel.(int)
	if bAdjacent || panels == 1 {
		b = p.strided(bStart, 0, 1)
	} else {
		b = p.strided(bStart, p.copyOf(p.bPanel), panels)
	}
	var idx reg
	if p.bIndexed {
		idx = p.pointer("idx")
	}
	bStep, bConstant := p.ldb.(int)

	// Constant strides go into displacements, and their pointers move once for all the steps.
	steps := func(n int) {
		for u := range n {
			if p.bIndexed {
				p.indexedRow(b.pointers[0], bStart, at(idx, 4*u), p.ldb)
			}
			p.step(sums, func(r int) mem {
				if p.aColumns {
					return a.at(0, 4*r)
				}
				return a.at(r, 4*u)
			}, func(dst vec, i, disp int) {
				switch {
				case bAdjacent:
					p.move(dst, b.at(0, i*bPanelSize+disp))
				case p.form == packed:
					p.move(dst, b.at(i, u/2*bStep+disp))
					p.half(dst, dst, u%2, p.high)
				default:
					p.move(dst, b.at(i, u*bStep+disp))
				}
			})
			if p.aColumns {
				a.advance(p.lda)
			}
			if !bConstant && !p.bIndexed {
				b.advance(p.ldb)
			}
			if p.lookAhead && n == unroll && u < panels {
				for i := range streams {
					p.prefetch(mem{p.next, p.gap, i, 0})
				}
				p.calc(plus, p.next, p.arg("creep"))
			}
		}
		if !p.aColumns {
			a.advance(4 * n)
		}
		if p.form == packed {
			b.advance(bStep * n / 2)
		} else if bConstant {
			b.advance(bStep * n)
		}
		if p.bIndexed {
			p.calc(plus, idx, 4*n)
		}
	}
	left := p.copyOf(p.k)
	if !p.bIndexed && !p.cIndexed {
		p.consume(left, unroll, func() { steps(unroll) })
	}
	if p.form == packed {
		p.consume(left, 2, func() { steps(2) })
	}
	p.consume(left, 1, func() { steps(1) })
}

// step adds one inner index to every sum, holding whichever operand needs fewer registers.
func (p product) step(sums [][]vec, a func(row int) mem, b func(dst vec, panel, disp int)) {
	perPanel := panel / p.lanes
	loadB := func(dst vec, i int) { b(dst, i/perPanel, i%perPanel*p.vecBytes()) }
	multiplyAdd := p.fmaFactor
	if p.form == paired {
		multiplyAdd = p.isa.(pairing).fmaPairs
	}
	p.scope(func() {
		var held []vec
		if len(sums) < len(sums[0]) {
			for r := range sums {
				held = append(held, p.vec())
				p.loadFactor(held[r], a(r))
			}
			column := p.vec()
			for i := range sums[0] {
				loadB(column, i)
				for r := range sums {
					multiplyAdd(sums[r][i], column, held[r])
				}
			}
			return
		}
		for i := range sums[0] {
			held = append(held, p.vec())
			loadB(held[i], i)
		}
		factors := [2]vec{p.vec(), p.vec()}
		for r := range sums {
			p.loadFactor(factors[r%2], a(r))
			for i, sum := range sums[r] {
				multiplyAdd(sum, held[i], factors[r%2])
			}
		}
	})
}
