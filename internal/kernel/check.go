package kernel

import (
	"fmt"
	"math"
)

// A probe runs one loop of a set on a shape of rows×n. Its arguments are five equal buffers, each large enough for any
// operand, and everything in them is compared afterwards, so a stray write shows too.
type probe struct {
	name    string
	product bool // its code depends on the number of rows
	run     func(s *set, f [5][]float32, idx []int32, rows, n int)
}

// probePanels takes a product through a tile of each width: 4, 2 and 1.
const (
	probePanels = 7
	probeDim    = probePanels * panel
	probeK      = 5 // one unrolled step and one single
)

// The first two serve the paired loops too.
var probes = []probe{
	{"dense", true, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		s.dense(f[0], f[1], f[2], probeDim, probeK+1, probeK*panel, rows, probePanels, probeK, panel, 8, (rows+n)%2 == 0)
	}},
	{"outer", true, func(s *set, f [5][]float32, _ []int32, rows, _ int) {
		s.outer(f[0], f[1], f[2], rows*panel, rows+1, rows, probePanels, probeK)
	}},
	{"densePacked", true, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		const k = probeK + 2 // and a pair between them
		pairAlongGo(f[2], f[3], len(f[3])/(2*panel))
		copy(f[2][len(f[2])/2:], f[2])
		s.densePacked(f[0], f[1], f[2], probeDim, k+1, ceilDiv(k, 2)*panel, rows, probePanels, k, panel, 8, (rows+n)%2 == 0)
	}},
	{"roundRows", false, func(s *set, f [5][]float32, _ []int32, rows, n int) { s.roundRows(f[0], f[1], n+1, n+2, rows, n) }},
	{"pairRows", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		s.pairRows(f[0], f[1], n+1, n+2, rows, n)
		unpairGo(f[2], f[0], len(f[0])/(2*panel)) // or the second values would hide in the tolerance
	}},
	{"pairAlong", false, func(s *set, f [5][]float32, _ []int32, rows, _ int) {
		s.pairAlong(f[0], f[1], rows)
		unpairGo(f[2], f[0], rows)
	}},
	{"dither", false, func(s *set, f [5][]float32, _ []int32, _, n int) { s.dither(f[0], f[1][:n], noise) }},
	{"unpair", false, func(s *set, f [5][]float32, _ []int32, rows, _ int) { s.unpair(f[0], f[1], rows) }},
	{"mix", true, func(s *set, f [5][]float32, idx []int32, rows, n int) {
		s.mix(f[0], f[1], f[2], idx[:min(n, 3)], panel, probeDim, rows, probeDim, (rows+n)%2 == 0)
	}},
	{"scatter", true, func(s *set, f [5][]float32, idx []int32, rows, _ int) {
		s.scatter(f[0], f[1], f[2], idx[:rows], rows+1, probeDim, 2, probeDim)
	}},
	{"dots", false, func(s *set, f [5][]float32, idx []int32, rows, n int) {
		ld := roundUp(n, panel)
		s.dots(f[0], f[1], f[2], idx[:n], ld, 3, rows, 3*panel)
		for r := range rows {
			clear(f[0][r*ld+n : (r+1)*ld])
		}
	}},
	{"transpose", false, func(s *set, f [5][]float32, _ []int32, _, _ int) { s.transpose(f[0], f[1], 17*panel, 2) }},
	{"copyRows", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		for i, n := range []int{n, panel, stripCols} {
			s.copyRows(f[i], f[4], n+1, n+2, rows, n)
		}
	}},
	{"maxIndex", false, func(s *set, f [5][]float32, idx []int32, _, n int) { f[0][0] = float32(s.maxIndex(idx[:n])) }},
	{"softmax", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		used := roundUp(n+1, panel)
		s.softmax(f[0], used, 2, rows, n, used, 3)
	}},
	{"softmaxBackward", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		s.softmaxBackward(f[0], f[1], n+1, rows, n, 0.3)
	}},
	{"rmsNorm", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		s.rmsNorm(f[0], f[1], f[2][:n], rows, 2, 2*n+1, 1/float32(n), 0.1)
	}},
	{"rmsNormBackward", false, func(s *set, f [5][]float32, _ []int32, rows, n int) {
		s.rmsNormBackward(f[0], f[1], f[2], f[3], f[4][:n], rows, 2, 2*n+1, 1/float32(n), 0.1, rows%2 == 0)
	}},
	{"rope", false, func(s *set, f [5][]float32, _ []int32, rows, n int) { s.rope(f[0], f[1][:n], f[2], rows, -1) }},
	{"swiGLU", false, func(s *set, f [5][]float32, _ []int32, rows, n int) { s.swiGLU(f[0], f[1], rows, n) }},
	{"swiGLUBackward", false, func(s *set, f [5][]float32, _ []int32, rows, n int) { s.swiGLUBackward(f[0], f[1], f[2], rows, n) }},
	{"axpy", false, func(s *set, f [5][]float32, _ []int32, _, n int) { s.axpy(f[0][:n], f[1], 0.7) }},
	{"maxValue", false, func(s *set, f [5][]float32, _ []int32, _, n int) { f[0][0] = s.maxValue(f[1][:n]) }},
	{"expSums", false, func(s *set, f [5][]float32, _ []int32, _, n int) {
		f[2][0] = float32(math.Inf(-1))
		f[3][0], f[3][1] = s.expSums(f[0], f[1], f[2][:n], 1, 4)
	}},
	{"normalize", false, func(s *set, f [5][]float32, _ []int32, _, n int) { s.normalize(f[0][:n], f[1], 0.3, 0.7) }},
	{"logitsBackward", false, func(s *set, f [5][]float32, _ []int32, _, n int) { s.logitsBackward(f[0], f[1][:n], 0.3, 0.5, 0.7, -2) }},
	{"sumSquares", false, func(s *set, f [5][]float32, _ []int32, _, n int) { f[0][0] = float32(s.sumSquares(f[1][:n])) }},
	{"adamW", false, func(s *set, f [5][]float32, _ []int32, _, n int) {
		for i := range n {
			f[3][i] *= f[3][i]
		}
		s.adamW(f[0][:n], f[1], f[2], f[3], AdamW{0.1, 0.9, 0.8, 0.01, 0.2, 0.5, 2}.terms())
	}},
}

// check compares the set with the twins on shapes that reach every tile and tail.
func (s *set) check() error {
	const n = 2*panel + 7
	b := newTestbed(s.tileRows+1, n)
	for _, p := range probes {
		shapes := []int{4, 5}
		if p.product {
			shapes = []int{s.tileRows + 1}
			for rows := 2; rows < s.tileRows; rows++ {
				shapes = append(shapes, rows)
			}
		}
		for _, rows := range shapes {
			if err := b.compare(s, p, rows, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// A testbed holds the inputs of probes up to some shape, and room for two sets' results.
type testbed struct {
	input, got, want []float32
	idx              []int32
	twin             *set
	exact            bool
}

func newTestbed(rows, n int) testbed {
	size := 5 * (max(rows, probeK) + 1) * max(probeDim, 2*n+2*panel)
	b := testbed{make([]float32, size), make([]float32, size), make([]float32, size), make([]int32, max(rows, n)), &goSet, false}
	seed := uint32(1)
	for i := range b.input {
		seed = seed*1664525 + 1013904223
		b.input[i] = float32(int32(seed)) / (1 << 31)
	}
	for j := range b.idx {
		b.idx[j] = int32(j ^ 1)
	}
	return b
}

func (b testbed) compare(s *set, p probe, rows, n int) error {
	size := len(b.input) / 5
	run := func(s *set, memory []float32) {
		copy(memory, b.input)
		var f [5][]float32
		for i := range f {
			f[i] = memory[i*size:][:size:size]
		}
		p.run(s, f, b.idx, rows, n)
	}
	run(s, b.got)
	run(b.twin, b.want)
	for i, want := range b.want {
		got := b.got[i]
		near := !b.exact && math.Abs(float64(got-want)) <= 2e-5*(1+math.Abs(float64(want)))
		if !near && math.Float32bits(got) != math.Float32bits(want) {
			return fmt.Errorf("%s on %d×%d gave %g for %g", p.name, rows, n, got, want)
		}
	}
	return nil
}
