package main

import "math"

func maxValue(m *machine) {
	lowest := m.float(float32(math.Inf(-1)))
	x, top := m.pointer("x"), m.vecOf(lowest)
	m.span(m.length("x")).each(func(c cursor) {
		v := c.load(x)
		c.fill(v, lowest)
		m.op(larger, top, top, v)
	})
	m.reduce(larger, top)
	m.result(m.returned(0), top)
}

func expSums(m *machine) {
	exp, floor := newExp(m), m.vecOf(m.float(minLogProb))
	z, e, x, top, scale := m.pointer("z"), m.pointer("e"), m.pointer("x"), m.floatArg("top"), m.floatArg("scale")
	sum, moment := m.zeroed(), m.zeroed()
	m.span(m.length("x")).each(func(c cursor) {
		v, p := c.load(x), m.vec()
		m.op(sub, v, v, top)
		m.op(mul, v, v, scale)
		m.op(larger, v, floor, v)
		c.fill(v, floor)
		exp.of(p, v)
		m.op(add, sum, sum, p)
		m.op(fma, moment, p, v)
		c.store(z, v)
		c.store(e, p)
	})
	m.reduce(add, sum, moment)
	m.result(m.returned(0), sum)
	m.result(m.returned(1), moment)
}

func normalize(m *machine) {
	z, e, shift, scale := m.pointer("z"), m.pointer("e"), m.floatArg("shift"), m.floatArg("scale")
	m.span(m.length("z")).each(func(c cursor) {
		c.store(z, m.apply(sub, c.load(z), shift))
		c.store(e, m.apply(mul, c.load(e), scale))
	})
}

func logitsBackward(m *machine) {
	exp, d, logp := newExp(m), m.pointer("d"), m.pointer("logp")
	g, gEntropy, entropy, scale := m.floatArg("gLogp"), m.floatArg("gEntropy"), m.floatArg("entropy"), m.floatArg("scale")
	m.span(m.length("logp")).each(func(c cursor) {
		v := c.load(logp)
		weight := m.apply(add, v, entropy)
		m.horner(weight, gEntropy, g)
		exp.of(v, v)
		m.op(mul, v, v, scale)
		m.op(mul, v, v, weight)
		c.store(d, v)
	})
}
