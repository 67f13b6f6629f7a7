package main

// repeat emits body in a loop that runs count times, at least once.
func (m *machine) repeat(count integer, body func()) {
	m.scope(func() {
		left, top := m.copyOf(count), m.newLabel("loop")
		m.calc(minus, left, 1)
		m.label(top)
		m.scope(body)
		m.countDown(left, 1, top)
	})
}

// consume emits body in a loop that takes n from left for as long as left has that many.
func (m *machine) consume(left reg, n int, body func()) {
	top, done := m.newLabel("loop"), m.newLabel("done")
	m.countDown(left, n, top)
	m.jump(done)
	m.alignLoop()
	m.label(top)
	m.scope(body)
	m.countDown(left, n, top)
	m.label(done)
	m.calc(plus, left, n)
}

// when emits body to run if the comparison holds.
func (m *machine) when(a integer, c cond, b integer, body func()) {
	skip := m.newLabel("skip")
	m.scope(func() {
		r, ok := a.(reg)
		if !ok {
			r = m.copyOf(a)
		}
		m.jumpIf(r, c^1, b, skip) // conditions are declared in opposite pairs
	})
	m.scope(body)
	m.label(skip)
}

// A span is a row length, as whole vectors and a tail. An element goes through the same arithmetic in either.
type span struct {
	m           *machine
	whole, rest reg // in bytes and in lanes
	tail        tail
}

func (m *machine) span(count integer) span {
	s := span{m: m, whole: m.bytesOf(count), rest: m.copyOf(count)}
	m.calc(mask, s.whole, -m.vecBytes())
	m.calc(mask, s.rest, m.lanes-1)
	s.tail = m.newTail(s.rest)
	return s
}

// each emits body for every vector of the span.
func (s span) each(body func(cursor)) {
	m := s.m
	m.scope(func() {
		offset := m.copyOf(0)
		m.when(s.whole, unequal, 0, func() {
			top := m.newLabel("vector")
			m.label(top)
			body(cursor{m, offset, nil})
			m.calc(plus, offset, m.vecBytes())
			m.jumpIf(offset, less, s.whole, top)
		})
		m.when(s.rest, unequal, 0, func() { body(cursor{m, offset, s.tail}) })
	})
}

// A cursor is one vector's place in the rows that a span walks.
type cursor struct {
	m      *machine
	offset reg
	tail   tail // nil in a whole vector
}

// in returns the address of the whole vector, for rows that are padded.
func (c cursor) in(row reg) mem { return mem{base: row, index: c.offset, scale: 1} }

// load returns a new vector, with zeros past the row's end.
func (c cursor) load(row reg) vec {
	if c.tail == nil {
		return c.m.vecOf(c.in(row))
	}
	v := c.m.vec()
	c.tail.load(v, c.in(row))
	return v
}

func (c cursor) store(row reg, v vec) {
	if c.tail == nil {
		c.m.store(c.in(row), v)
		return
	}
	c.tail.store(c.in(row), v)
}

// fill sets the lanes past the row's end.
func (c cursor) fill(v vec, with operand) {
	if c.tail != nil {
		c.tail.fill(v, with)
	}
}

// strided addresses several rows that lie a stride apart, with as few registers as the isa allows.
type strided struct {
	m        *machine
	pointers []reg
	stride   reg
}

func (m *machine) strided(first integer, stride reg, rows int) strided {
	s := strided{m, []reg{m.copyOf(first)}, stride}
	for per := m.rowsPerPointer(); len(s.pointers)*per < rows; {
		next := m.copyOf(s.pointers[len(s.pointers)-1])
		for range per {
			m.calc(plus, next, stride)
		}
		s.pointers = append(s.pointers, next)
	}
	return s
}

func (s strided) at(row, disp int) mem {
	per := s.m.rowsPerPointer()
	return mem{s.pointers[row/per], s.stride, row % per, disp}
}

func (s strided) advance(step integer) {
	for _, p := range s.pointers {
		s.m.calc(plus, p, step)
	}
}
