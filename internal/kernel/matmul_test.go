package kernel

import (
	"fmt"
	"slices"
	"testing"
)

// pack returns the row-major weights as a Matrix.
func (t trial) pack(weights []float32, out, in int) Matrix {
	m := Matrix{Out: out, In: in, Data: fenced[float32](t.T, MatrixLen(out, in))}
	for o := range out {
		m.SetRow(o, weights[o*in:])
	}
	return m
}

// chains returns c (+)= a·b as one sequential chain an element, and checks that against float64.
func (t trial) chains(c []float32, rows, cols, k int, add bool, a, b func(i, j int) float32) []float32 {
	c = slices.Clone(c)
	if !add {
		clear(c)
	}
	for r := range rows {
		for col := range cols {
			sum, exact := c[r*cols+col], float64(c[r*cols+col])
			for i := range k {
				sum = mulAdd(a(r, i), b(i, col), sum)
				exact += float64(a(r, i)) * float64(b(i, col))
			}
			t.near("a chain", sum, exact, 1e-6*float64(k+1))
			c[r*cols+col] = sum
		}
	}
	return c
}

func rowMajor(x []float32, ld int) func(i, j int) float32 {
	return func(i, j int) float32 { return x[i*ld+j] }
}

func transposed(x []float32, ld int) func(i, j int) float32 {
	return func(i, j int) float32 { return x[j*ld+i] }
}

// Equality with a chain that knows nothing of tiles, blocks or threads is the invariant itself.
func TestProductsAreOneChain(t *testing.T) {
	pools := []*Pool{nil, NewPool(2), NewPool(7)}
	defer pools[1].Close()
	defer pools[2].Close()
	eachSet(t, func(t trial) {
		// Rows, outputs and inputs; the fixed shapes cross each block size.
		shapes := [][3]int{
			{0, 5, 3}, {1, 1, 1}, {blockRows + 5, 35, 19}, {10, 50, forwardK + 9}, {13, 700, 210}, {1, 600, 300},
			{weightK + 30, 40, narrowCols + 22}, {200, 64, 64},
		}
		for rows := range 20 {
			shapes = append(shapes, [3]int{rows + 1, t.upTo(130), t.upTo(130)})
		}
		for i, shape := range shapes {
			rows, out, in, add := shape[0], shape[1], shape[2], i%3 == 0
			weights, x, y := t.normal(out*in), t.normal(rows*in), t.normal(rows*out)
			w := t.pack(weights, out, in)
			wantY := t.chains(y, rows, out, in, add, rowMajor(x, in), transposed(weights, in))
			wantX := t.chains(x, rows, in, out, add, rowMajor(y, out), rowMajor(weights, in))
			wantW := t.pack(t.chains(weights, out, in, rows, true, transposed(y, out), rowMajor(x, in)), out, in)
			for _, p := range pools {
				name := fmt.Sprintf(" of %v on %d threads", shape, p.Threads())
				gotY, gotX, gotW := t.clone(y), t.clone(x), t.pack(weights, out, in)
				Forward(p, gotY, x, w, rows, add)
				BackwardInput(p, gotX, y, w, rows, add)
				BackwardWeight(p, gotW, y, x, rows)
				t.same("Forward"+name, gotY, wantY)
				t.same("BackwardInput"+name, gotX, wantX)
				t.same("BackwardWeight"+name, gotW.Data, wantW.Data)
			}
		}
	})
}

func TestPaddingSurvivesInfinity(t *testing.T) {
	eachSet(t, func(t trial) {
		dw := t.pack(make([]float32, 2), 1, 2)
		BackwardWeight(nil, dw, []float32{2}, []float32{inf, 3}, 1)
		t.same("dW", dw.Data, t.pack([]float32{inf, 6}, 1, 2).Data)
	})
}

func TestMatrixRows(t *testing.T) {
	m := Matrix{Out: 18, In: 2, Data: make([]float32, MatrixLen(18, 2))}
	m.SetRow(17, []float32{1, 2})
	m.AddRow(17, []float32{10, 20})
	want := make([]float32, 64)
	want[33], want[49] = 11, 22
	row := make([]float32, 2)
	m.Row(row, 17)
	if !slices.Equal(m.Data, want) || !slices.Equal(row, []float32{11, 22}) {
		t.Errorf("row %v of %v", row, m.Data)
	}
}
