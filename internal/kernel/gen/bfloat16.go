package main

const highHalf = 0xffff0000

// half widens the first (0) or second (1) bfloat16 of each word.
func (m *machine) half(dst, src vec, which int, high operand) {
	if which == 0 {
		m.op(and, dst, src, high)
	} else {
		m.shift(dst, src, 16)
	}
}

// rounder rounds as the twin roundBF16 does.
type rounder struct {
	*machine
	one, bias, high, magnitude, least operand
}

func newRounder(m *machine) rounder {
	return rounder{m, m.constant(1), m.constant(0x7fff), m.constant(highHalf), m.constant(1<<31 - 1), m.float(0x1p-56)}
}

func (r rounder) round(v vec) vec {
	r.scope(func() {
		size, odd := r.apply(and, v, r.magnitude), r.vec()
		r.shift(odd, v, -16)
		r.op(and, odd, odd, r.one)
		r.op(addUint, v, v, r.bias)
		r.op(addUint, v, v, odd)
		r.op(and, v, v, r.high)
		r.zeroIfLess(size, r.least, v)
	})
	return v
}

// pair rounds both, and leaves their words in first.
func (r rounder) pair(first, second vec) vec {
	r.shift(second, r.round(second), -16)
	r.op(or, first, r.round(first), second)
	return first
}

func roundRows(m *machine) {
	r, row := newRounder(m), m.span(m.arg("n"))
	dst, src, ldd, lds := m.pointer("dst"), m.pointer("src"), m.bytesOf(m.arg("ldd")), m.bytesOf(m.arg("lds"))
	m.repeat(m.arg("rows"), func() {
		row.each(func(c cursor) { m.scope(func() { c.store(dst, r.round(c.load(src))) }) })
		m.calc(plus, dst, ldd)
		m.calc(plus, src, lds)
	})
}

func pairRows(m *machine) {
	r, row := newRounder(m), m.span(m.arg("n"))
	dst, src, ldd, lds := m.pointer("dst"), m.pointer("src"), m.bytesOf(m.arg("ldd")), m.bytesOf(m.arg("lds"))
	m.repeat(m.arg("rows"), func() {
		second := m.copyOf(src)
		m.calc(plus, second, lds)
		row.each(func(c cursor) { m.scope(func() { c.store(dst, r.pair(c.load(src), c.load(second))) }) })
		m.calc(plus, dst, ldd)
		m.advance(src, lds, 2)
	})
}

// pairAlong loads every other group of four lanes, since evens and odds shuffle within such groups.
func pairAlong(m *machine) {
	r, dst, src := newRounder(m), m.pointer("dst"), m.pointer("src")
	m.repeat(m.arg("blocks"), func() {
		for i := 0; i < panelBytes; i += m.vecBytes() {
			m.scope(func() {
				a, b := m.vec(), m.vec()
				m.loadQuads(a, at(src, 2*i), 32)
				m.loadQuads(b, at(src, 2*i+16), 32)
				m.store(at(dst, i), r.pair(m.apply(evens, a, b), m.apply(odds, a, b)))
			})
		}
		m.calc(plus, dst, panelBytes)
		m.calc(plus, src, 2*panelBytes)
	})
}

func dither(m *machine) {
	high, dst, x, noise := m.constant(highHalf), m.pointer("dst"), m.pointer("x"), m.pointer("noise")
	m.span(m.length("x")).each(func(c cursor) {
		m.scope(func() { c.store(dst, m.apply(and, m.apply(addUint, c.load(x), c.load(noise)), high)) })
	})
}

func unpair(m *machine) {
	high, dst, src := m.constant(highHalf), m.pointer("dst"), m.pointer("src")
	m.repeat(m.arg("rows"), func() {
		words, v := m.vec(), m.vec()
		for i := 0; i < panelBytes; i += m.vecBytes() {
			m.move(words, at(src, i))
			for which := range 2 {
				m.half(v, words, which, high)
				m.store(at(dst, which*panelBytes+i), v)
			}
		}
		m.calc(plus, dst, 2*panelBytes)
		m.calc(plus, src, panelBytes)
	})
}
