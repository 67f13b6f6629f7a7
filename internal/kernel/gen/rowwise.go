package main

// eachVector emits body for every vector of a norm, with each pointer at that vector in its argument.
func eachVector(m *machine, pointers []reg, body func()) {
	// The stride becomes the gap between the end of one row's heads and the next row.
	size := m.bytesOf(m.length("w"))
	m.scope(func() {
		gap, heads := m.bytesOf(m.arg("stride")), m.copyOf(m.arg("heads"))
		m.calc(times, heads, size)
		m.calc(minus, gap, heads)
		m.save(m.arg("stride"), gap)
	})
	m.repeat(m.arg("rows"), func() {
		m.repeat(m.arg("heads"), func() {
			body()
			for _, p := range pointers {
				m.calc(plus, p, size)
			}
		})
		for _, p := range pointers {
			m.calc(plus, p, m.arg("stride"))
		}
	})
}

// invRMS turns a sum of squares into 1/√(mean + eps).
func invRMS(m *machine, v, invN, eps, one vec) {
	m.horner(v, invN, eps)
	m.sqrt(v, v)
	m.op(div, v, one, v)
}

func rmsNorm(m *machine) {
	one, invN, eps := m.vecOf(m.float(1)), m.floatArg("invN"), m.floatArg("eps")
	dst, x, w, row := m.pointer("dst"), m.pointer("x"), m.pointer("w"), m.span(m.length("w"))
	eachVector(m, []reg{dst, x}, func() {
		scale := m.zeroed()
		row.each(func(c cursor) {
			v := c.load(x)
			m.op(fma, scale, v, v)
		})
		m.reduce(add, scale)
		invRMS(m, scale, invN, eps, one)
		row.each(func(c cursor) { c.store(dst, m.apply(mul, m.apply(mul, c.load(x), scale), c.load(w))) })
	})
}

func rmsNormBackward(m *machine) {
	one, invN, eps := m.vecOf(m.float(1)), m.floatArg("invN"), m.floatArg("eps")
	dx, dw, dy, x, w := m.pointer("dx"), m.pointer("dw"), m.pointer("dy"), m.pointer("x"), m.pointer("w")
	row, adding := m.span(m.length("w")), m.copyOf(m.arg("add"))
	eachVector(m, []reg{dx, dy, x}, func() {
		scale, along := m.zeroed(), m.zeroed()
		row.each(func(c cursor) {
			v := c.load(x)
			m.op(fma, scale, v, v)
			m.op(fma, along, m.apply(mul, c.load(dy), c.load(w)), v)
		})
		m.reduce(add, scale, along)
		invRMS(m, scale, invN, eps, one)
		m.op(mul, along, along, invN)
		m.op(mul, along, along, scale)
		row.each(func(c cursor) {
			unit, d, sum := m.apply(mul, c.load(x), scale), c.load(dy), c.load(dw)
			m.op(fma, sum, d, unit)
			c.store(dw, sum)
			m.op(mul, d, d, c.load(w))
			m.op(fms, d, unit, along)
			m.op(mul, d, d, scale)
			m.when(adding, unequal, 0, func() { m.op(add, d, d, c.load(dx)) })
			c.store(dx, d)
		})
	})
}

func rope(m *machine) {
	low, cos, sin, sign := m.pointer("x"), m.pointer("cos"), m.pointer("sin"), m.floatArg("sign")
	half, size := m.span(m.length("cos")), m.bytesOf(m.length("cos"))
	m.repeat(m.arg("heads"), func() {
		high := m.copyOf(low)
		m.calc(plus, high, size)
		half.each(func(c cursor) {
			a, b, co, si := c.load(low), c.load(high), c.load(cos), m.apply(mul, c.load(sin), sign)
			first, second := m.apply(mul, a, co), m.apply(mul, b, co)
			m.op(fms, first, b, si)
			m.op(fma, second, a, si)
			c.store(low, first)
			c.store(high, second)
		})
		m.calc(set, low, high)
		m.calc(plus, low, size)
	})
}

// newSigmoid returns a function that emits the sigmoid of x into a new vector, by way of exp(−|x|).
func newSigmoid(m *machine, one operand) func(x vec) vec {
	exp, signBit, zero := newExp(m), m.constant(1<<31), m.float(0)
	return func(x vec) vec {
		e := m.apply(or, x, signBit)
		exp.of(e, e)
		m.scope(func() {
			top := m.vecOf(one)
			m.zeroIfLess(x, zero, top)
			m.op(larger, top, top, e)
			m.op(div, e, top, m.apply(add, e, one))
		})
		return e
	}
}

// secondHalf returns a pointer to the ups of the row of gates.
func secondHalf(m *machine, gates, size reg) reg {
	ups := m.copyOf(gates)
	m.calc(plus, ups, size)
	return ups
}

func swiGLU(m *machine) {
	sigmoid := newSigmoid(m, m.float(1))
	act, gates, row, size := m.pointer("act"), m.pointer("gateUp"), m.span(m.arg("n")), m.bytesOf(m.arg("n"))
	m.repeat(m.arg("rows"), func() {
		ups := secondHalf(m, gates, size)
		row.each(func(c cursor) {
			gate := c.load(gates)
			c.store(act, m.apply(mul, m.apply(mul, gate, sigmoid(gate)), c.load(ups)))
		})
		m.calc(plus, act, size)
		m.advance(gates, size, 2)
	})
}

func swiGLUBackward(m *machine) {
	one := m.float(1)
	sigmoid := newSigmoid(m, one)
	dGates, dAct, gates := m.pointer("dGateUp"), m.pointer("dAct"), m.pointer("gateUp")
	row, size := m.span(m.arg("n")), m.bytesOf(m.arg("n"))
	m.repeat(m.arg("rows"), func() {
		ups, dUps := secondHalf(m, gates, size), secondHalf(m, dGates, size)
		row.each(func(c cursor) {
			silu := c.load(gates)
			slope := sigmoid(silu)
			m.op(mul, silu, silu, slope)
			m.op(fma, slope, silu, m.apply(sub, m.vecOf(one), slope))
			d := c.load(dAct)
			m.op(mul, slope, slope, m.apply(mul, d, c.load(ups)))
			m.op(mul, silu, silu, d)
			c.store(dGates, slope)
			c.store(dUps, silu)
		})
		m.calc(plus, dAct, size)
		m.advance(gates, size, 2)
		m.advance(dGates, size, 2)
	})
}

func axpy(m *machine) {
	dst, x, a := m.pointer("dst"), m.pointer("x"), m.floatArg("a")
	m.span(m.length("dst")).each(func(c cursor) {
		sum := c.load(dst)
		m.op(fma, sum, a, c.load(x))
		c.store(dst, sum)
	})
}
