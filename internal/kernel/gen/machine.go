package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/gotypes"
)

// The kernels are written once, for the small load-store machine in this file. An isa turns its operations into
// instructions. The destination comes first everywhere.

type (
	reg int // a general register
	vec int // a vector register

	// mem is the address base + index·scale + disp. A scale of 0 means no index.
	mem struct {
		base, index reg
		scale, disp int
	}

	// slot is an argument or result in the caller's frame. Kernels also use arguments as variables, to spare registers.
	slot struct {
		name         string
		offset, size int
	}

	integer any // a reg, a slot or an int
	operand any // a vec, a mem or the result of isa.constant
)

func at(base reg, disp int) mem { return mem{base: base, disp: disp} }

type intOp int

const (
	set intOp = iota
	plus
	minus
	times
	shiftLeft
	shiftRight
	mask
)

type cond int

const (
	less cond = iota
	atLeast
	equal
	unequal
)

// vecOp is an operation dst = op(a, b) on float32 lanes, unless its name says otherwise.
type vecOp int

const (
	add vecOp = iota
	sub
	mul
	div
	larger // NaN if b is NaN
	fma    // dst += a·b, rounded once
	fms    // dst -= a·b, rounded once
	and
	or
	largerUint
	addUint
	addDouble
	fmaDouble
	zipLow // these four shuffle within each group of four lanes: a0 b0 a1 b1
	zipHigh
	evens // a0 a2 b0 b2
	odds
)

type isa interface {
	begin(name, signature string)
	ret()
	assembly() ([]byte, error)

	label(name string)
	alignLoop()
	jump(to string)
	jumpIf(a reg, c cond, b integer, to string)
	countDown(r reg, by int, to string) // subtracts, and jumps unless the result is negative
	calc(op intOp, dst reg, src integer)
	save(dst slot, src reg)
	loadIndex(dst reg, src mem) // an int32 that is not negative
	prefetch(src mem)
	rowsPerPointer() int // how many strided rows one register can address

	constant(bits uint32) operand // to be called before the first branch
	move(dst vec, src operand)
	store(dst mem, src vec)
	storeQuad(dst mem, src vec)             // the first four lanes
	loadQuads(dst vec, src mem, stride int) // each group of four lanes from stride bytes further on
	splat(dst vec, src slot)
	result(dst slot, src vec) // the first lane
	zero(dst vec)
	op(op vecOp, dst, a vec, b operand)
	loadFactor(dst vec, src mem) // one float32, for fmaFactor only
	fmaFactor(dst, a, factor vec)
	horner(p, x vec, c operand) // p = p·x + c
	sqrt(dst, src vec)
	shift(dst, src vec, by int)                  // each lane's bits to the left, or to the right if by is negative
	zeroIfLess(x vec, limit operand, dst ...vec) // in the lanes where x < limit
	swap(dst, src vec, distance int)             // lane i from lane i^distance
	widen(low, high, src vec)                    // to float64
	newTail(count reg) tail                      // for count lanes, fewer than a vector; count must stay live
}

// halved is an isa whose vectors are wide enough to work on as two halves.
type halved interface {
	loadHalves(dst vec, low, high mem)
	storeHighQuad(dst mem, src vec) // the first four lanes of the high half
}

// pairing is an isa that can multiply pairs of bfloat16.
type pairing interface {
	fmaPairs(dst, a, b vec) // dst += the product of the high halves, and then that of the low ones
}

// A tail handles the lanes at the end of a row that do not fill a vector.
type tail interface {
	load(dst vec, src mem) // zeroes the other lanes
	store(dst mem, src vec)
	fill(v vec, with operand) // sets the other lanes
}

// registers hands out registers. Those taken inside a scope are free again after it.
type registers struct {
	regLimit, vecLimit int
	regs, vecs         int
	labels             int
}

func (r *registers) reg() reg {
	if r.regs++; r.regs > r.regLimit {
		panic("out of general registers")
	}
	return reg(r.regs - 1)
}

func (r *registers) vec() vec {
	if r.vecs++; r.vecs > r.vecLimit {
		panic("out of vector registers")
	}
	return vec(r.vecs - 1)
}

func (r *registers) scope(body func()) {
	regs, vecs := r.regs, r.vecs
	body()
	r.regs, r.vecs = regs, vecs
}

func (r *registers) newLabel(purpose string) string {
	r.labels++
	return fmt.Sprintf("%s%d", purpose, r.labels)
}

// A machine is one kernel set under construction.
type machine struct {
	isa
	*registers
	name  string
	lanes int
	// tilePanels[r-1] is the width, in panels, of the widest product tile with r rows. Tiles of few rows are wide so
	// that they still have enough independent sums to fill the FMA pipelines.
	tilePanels []int
	signature  *gotypes.Signature
}

func (m *machine) vecBytes() int { return 4 * m.lanes }

func resolve(c gotypes.Component) slot {
	b, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return slot{b.Addr.Symbol.Name, b.Addr.Disp, int(gotypes.Sizes.Sizeof(b.Type))}
}

func (m *machine) param(name string) gotypes.Component { return m.signature.Params().Lookup(name) }
func (m *machine) arg(name string) slot                { return resolve(m.param(name)) }
func (m *machine) base(name string) slot               { return resolve(m.param(name).Base()) }
func (m *machine) length(name string) slot             { return resolve(m.param(name).Len()) }
func (m *machine) returned(i int) slot                 { return resolve(m.signature.Results().At(i)) }

// copyOf returns a new register that holds src.
func (m *machine) copyOf(src integer) reg {
	r := m.reg()
	m.calc(set, r, src)
	return r
}

func (m *machine) pointer(name string) reg { return m.copyOf(m.base(name)) }

// bytesOf returns a new register that holds the size of count float32s.
func (m *machine) bytesOf(count integer) reg {
	r := m.copyOf(count)
	m.calc(shiftLeft, r, 2)
	return r
}

// toBytes turns the named arguments from counts of float32s into sizes.
func (m *machine) toBytes(names ...string) {
	for _, name := range names {
		m.scope(func() { m.save(m.arg(name), m.bytesOf(m.arg(name))) })
	}
}

// advance adds n·step to dst, a reg or a slot.
func (m *machine) advance(dst, step integer, n int) {
	m.scope(func() {
		if size, ok := step.(int); ok {
			step = size * n
		} else if n > 1 {
			r := m.copyOf(step)
			m.calc(times, r, n)
			step = r
		}
		if r, ok := dst.(reg); ok {
			m.calc(plus, r, step)
			return
		}
		r := m.copyOf(dst)
		m.calc(plus, r, step)
		m.save(dst.(slot), r)
	})
}

func (m *machine) float(x float32) operand { return m.constant(math.Float32bits(x)) }

func (m *machine) floatArg(name string) vec {
	v := m.vec()
	m.splat(v, m.arg(name))
	return v
}

// vecOf returns a new vector that holds src.
func (m *machine) vecOf(src operand) vec {
	v := m.vec()
	m.move(v, src)
	return v
}

func (m *machine) zeroed() vec {
	v := m.vec()
	m.zero(v)
	return v
}

// apply returns a new vector that holds op(a, b).
func (m *machine) apply(op vecOp, a vec, b operand) vec {
	v := m.vec()
	m.op(op, v, a, b)
	return v
}

// reduce leaves op over all lanes in every lane of each vector.
func (m *machine) reduce(op vecOp, vs ...vec) {
	last := 1
	if op == addDouble {
		last = 2
	}
	m.scope(func() {
		t := m.vec()
		for distance := m.lanes / 2; distance >= last; distance /= 2 {
			for _, v := range vs {
				m.swap(t, v, distance)
				m.op(op, v, v, t)
			}
		}
	})
}
