package main

// transpose loads each vector as groups of four lanes from four rows apart, which leaves only 4×4 transposes to do.
func transpose(m *machine) {
	dst, src, dstPanel := m.pointer("dst"), m.pointer("src"), m.bytesOf(m.arg("dstPanel"))
	m.repeat(m.arg("blocks"), func() {
		for col := 0; col < panel; col += 4 {
			for row := 0; row < panel; row += m.lanes {
				m.scope(func() {
					var v [4]vec
					for i := range v {
						v[i] = m.vec()
						m.loadQuads(v[i], at(src, (row+i)*panelBytes+4*col), 4*panelBytes)
					}
					for range 2 {
						v = [4]vec{
							m.apply(zipLow, v[0], v[2]), m.apply(zipHigh, v[0], v[2]),
							m.apply(zipLow, v[1], v[3]), m.apply(zipHigh, v[1], v[3]),
						}
					}
					for i := range v {
						m.store(at(dst, (col+i)*panelBytes+4*row), v[i])
					}
				})
			}
		}
		m.calc(plus, src, panel*panelBytes)
		m.calc(plus, dst, dstPanel)
	})
}

func copyRows(m *machine) {
	dst, src, ldd, lds := m.pointer("dst"), m.pointer("src"), m.bytesOf(m.arg("ldd")), m.bytesOf(m.arg("lds"))
	nextRow := func() {
		m.calc(plus, dst, ldd)
		m.calc(plus, src, lds)
	}
	// The widths that a weight gradient packs get straight-line rows.
	for _, n := range []int{panel, 3 * panel} {
		m.when(m.arg("n"), equal, n, func() {
			m.repeat(m.arg("rows"), func() {
				v := m.vec()
				for i := 0; i < 4*n; i += m.vecBytes() {
					m.move(v, at(src, i))
					m.store(at(dst, i), v)
				}
				nextRow()
			})
			m.ret()
		})
	}
	row := m.span(m.arg("n"))
	m.repeat(m.arg("rows"), func() {
		row.each(func(c cursor) { c.store(dst, c.load(src)) })
		nextRow()
	})
}
