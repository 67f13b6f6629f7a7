package main

import "math"

func maxIndex(m *machine) {
	idx, top := m.pointer("idx"), m.zeroed()
	m.span(m.length("idx")).each(func(c cursor) { m.op(largerUint, top, top, c.load(idx)) })
	m.reduce(largerUint, top)
	m.result(m.returned(0), top)
}

// headLanes is the most lanes that one product of dots takes. Heads are short, so more would only lengthen the sum across
// lanes; a wider vector holds two queries.
const headLanes = 8

// dots takes four keys at a time against a few queries. Each product is summed lane by lane along the head, and then
// across lanes by one tree.
func dots(m *machine) {
	const keys = 4
	queries := 3
	if m.lanes > headLanes {
		queries = 8
	}
	m.toBytes("ld", "stride")
	size, idx := m.bytesOf(m.arg("dim")), m.pointer("idx")
	var rows [keys]reg
	for j := range rows {
		rows[j] = m.reg()
	}
	top := m.newLabel("keys")
	m.label(top)
	m.scope(func() {
		// Past the end of idx the first of the four stands in, and its scores land in the padding.
		left := m.copyOf(m.length("idx"))
		m.indexedRow(rows[0], m.base("kv"), at(idx, 0), m.arg("stride"))
		for j := 1; j < keys; j++ {
			m.calc(set, rows[j], rows[0])
			m.when(left, atLeast, j+1, func() { m.indexedRow(rows[j], m.base("kv"), at(idx, 4*j), m.arg("stride")) })
		}
	})
	m.scope(func() {
		s, q, left := m.pointer("s"), m.pointer("q"), m.copyOf(m.arg("m"))
		m.consume(left, queries, func() { dotTile(m, s, q, size, rows[:], queries) })
		for n := 1; n < queries; n++ {
			m.when(left, equal, n, func() { dotTile(m, s, q, size, rows[:], n) })
		}
	})
	m.calc(plus, idx, 4*keys)
	m.advance(m.base("s"), 4, keys)
	m.advance(m.length("idx"), -1, keys)
	m.when(m.length("idx"), atLeast, 1, func() { m.jump(top) })
}

// dotTile stores the scores of n queries and moves s and q past them.
func dotTile(m *machine, s, q, size reg, keys []reg, n int) {
	lanes := min(m.lanes, headLanes)
	per := m.lanes / lanes // queries in a vector
	load := func(low, _ mem) vec { return m.vecOf(low) }
	if per > 1 {
		load = func(low, high mem) vec {
			v := m.vec()
			m.isa.(halved).loadHalves(v, low, high)
			return v
		}
	}
	sums := make([][]vec, (n+per-1)/per)
	for r := range sums {
		for range keys {
			sums[r] = append(sums[r], m.vec())
		}
	}
	m.scope(func() {
		queries, offset := m.strided(q, size, n), m.copyOf(0)
		onePanel := func(first bool) {
			for disp := 0; disp < panelBytes; disp += 4 * lanes {
				op := fma
				if first && disp == 0 {
					op = mul
				}
				m.scope(func() {
					var held []vec
					for r := range sums {
						held = append(held, load(queries.at(r*per, disp), queries.at(min(r*per+1, n-1), disp)))
					}
					for j := range keys {
						m.scope(func() {
							from := mem{keys[j], offset, 1, disp}
							key := load(from, from)
							for r := range sums {
								m.op(op, sums[r][j], held[r], key)
							}
						})
					}
				})
			}
			queries.advance(panelBytes)
			m.calc(plus, offset, panelBytes)
		}
		onePanel(true)
		m.when(offset, less, size, func() {
			top := m.newLabel("panel")
			m.label(top)
			onePanel(false)
			m.jumpIf(offset, less, size, top)
		})
	})
	t := m.vec()
	addPairs := func(a, b vec) vec {
		m.op(evens, t, a, b)
		m.op(odds, a, a, b)
		m.op(add, a, a, t)
		return a
	}
	for r, v := range sums {
		total := addPairs(addPairs(v[0], v[1]), addPairs(v[2], v[3]))
		for distance := 4; distance < lanes; distance *= 2 {
			m.swap(t, total, distance)
			m.op(add, total, total, t)
		}
		for half := range min(per, n-r*per) {
			if half == 0 {
				m.storeQuad(at(s, 0), total)
			} else {
				m.isa.(halved).storeHighQuad(at(s, 0), total)
			}
			m.calc(plus, s, m.arg("ld"))
			m.calc(plus, q, size)
		}
	}
}

// softmax works on two rows at a time where it can, because one short row is a single long chain of latencies.
func softmax(m *machine) {
	exp, one, lowest, zero := newExp(m), m.float(1), m.float(float32(math.Inf(-1))), m.float(0)
	scale := m.floatArg("scale")
	s, ld, used, n := m.pointer("s"), m.bytesOf(m.arg("ld")), m.bytesOf(m.arg("used")), m.copyOf(m.arg("first"))
	m.repeat(m.arg("tokens"), func() {
		length := m.span(n)
		normalize := func(rows ...reg) {
			var tops, sums []vec
			for range rows {
				tops, sums = append(tops, m.vecOf(lowest)), append(sums, m.zeroed())
			}
			// Rows are padded, so whole vectors are safe; the first pass puts -Inf over what lies past the end.
			pass := func(f func(c cursor, r int, v vec)) {
				length.each(func(c cursor) {
					for r, row := range rows {
						m.scope(func() {
							v := m.vecOf(c.in(row))
							f(c, r, v)
							m.store(c.in(row), v)
						})
					}
				})
			}
			pass(func(c cursor, r int, v vec) {
				m.op(mul, v, v, scale)
				c.fill(v, lowest)
				m.op(larger, tops[r], tops[r], v)
			})
			m.reduce(larger, tops...)
			pass(func(_ cursor, r int, v vec) {
				m.op(sub, v, v, tops[r])
				exp.of(v, v)
				m.op(add, sums[r], sums[r], v)
			})
			m.reduce(add, sums...)
			for _, sum := range sums {
				m.scope(func() { m.op(div, sum, m.vecOf(one), sum) })
			}
			pass(func(c cursor, r int, v vec) {
				m.op(mul, v, v, sums[r])
				c.fill(v, zero)
			})
			clearPast(m, rows, n, used)
			m.advance(s, ld, len(rows))
		}
		left := m.copyOf(m.arg("group"))
		m.consume(left, 2, func() {
			second := m.copyOf(s)
			m.calc(plus, second, ld)
			normalize(s, second)
		})
		m.when(left, equal, 1, func() { normalize(s) })
		m.calc(plus, n, 1)
	})
}

// clearPast zeroes each row from the first vector boundary at or after n entries up to used bytes.
func clearPast(m *machine, rows []reg, n, used reg) {
	offset, zero := m.bytesOf(n), m.zeroed()
	m.calc(plus, offset, m.vecBytes()-1)
	m.calc(mask, offset, -m.vecBytes())
	m.when(offset, less, used, func() {
		top := m.newLabel("clear")
		m.label(top)
		for _, row := range rows {
			m.store(mem{base: row, index: offset, scale: 1}, zero)
		}
		m.calc(plus, offset, m.vecBytes())
		m.jumpIf(offset, less, used, top)
	})
}

func softmaxBackward(m *machine) {
	ds, p, ld, scale := m.pointer("ds"), m.pointer("p"), m.bytesOf(m.arg("ld")), m.floatArg("scale")
	row := m.span(m.arg("n"))
	m.repeat(m.arg("m"), func() {
		mean := m.zeroed()
		row.each(func(c cursor) { m.op(fma, mean, c.load(p), c.load(ds)) })
		m.reduce(add, mean)
		row.each(func(c cursor) {
			c.store(ds, m.apply(mul, m.apply(mul, c.load(p), scale), m.apply(sub, c.load(ds), mean)))
		})
		m.calc(plus, ds, ld)
		m.calc(plus, p, ld)
	})
}
