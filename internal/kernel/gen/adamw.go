package main

func sumSquares(m *machine) {
	x, sums := m.pointer("x"), [2]vec{m.zeroed(), m.zeroed()}
	m.span(m.length("x")).each(func(c cursor) {
		low, high := m.vec(), m.vec()
		m.widen(low, high, c.load(x))
		m.op(fmaDouble, sums[0], low, low)
		m.op(fmaDouble, sums[1], high, high)
	})
	m.op(addDouble, sums[0], sums[0], sums[1])
	m.reduce(addDouble, sums[0])
	m.result(m.returned(0), sums[0])
}

func adamW(m *machine) {
	magnitude := m.constant(1<<31 - 1)
	minG, minM, minV := m.float(minGradient), m.float(minMoment1), m.float(minMoment2)
	terms := 0
	term := func() vec {
		v := m.vec()
		m.splat(v, resolve(m.param("c").Index(terms)))
		terms++
		return v
	}
	gradScale, beta1, rest1, beta2, rest2 := term(), term(), term(), term(), term()
	correction, epsilon, decay, rate := term(), term(), term(), term()
	flush := func(v vec, limit operand) {
		m.scope(func() { m.zeroIfLess(m.apply(and, v, magnitude), limit, v) })
	}
	weights, grads, firsts, seconds := m.pointer("w"), m.pointer("grad"), m.pointer("m"), m.pointer("v")
	m.span(m.length("w")).each(func(c cursor) {
		g, first, second := c.load(grads), c.load(firsts), c.load(seconds)
		m.scope(func() { c.store(grads, m.zeroed()) })
		m.op(mul, g, g, gradScale)
		flush(g, minG)
		m.op(mul, first, first, beta1)
		m.op(fma, first, g, rest1)
		flush(first, minM)
		c.store(firsts, first)
		m.op(mul, second, second, beta2)
		m.scope(func() { m.op(fma, second, m.apply(mul, g, rest2), g) })
		flush(second, minV)
		c.store(seconds, second)

		m.sqrt(second, second)
		m.horner(second, correction, epsilon)
		m.op(div, first, first, second)
		w := c.load(weights)
		m.op(mul, w, w, decay)
		m.op(fma, w, first, rate)
		c.store(weights, w)
	})
}
