package kernel

import (
	"math"
	"testing"
)

func TestRMSNorm(t *testing.T) {
	eachSet(t, func(t trial) {
		const eps = 1e-2
		for n := 1; n < 40; n++ {
			rows, heads, add := t.upTo(3), t.upTo(3), n%2 == 0
			stride := heads*n + t.IntN(4)
			size := (rows-1)*stride + heads*n
			x, w, dy, dx0, dw0 := t.normal(size), t.normal(n), t.normal(size), t.normal(size), t.normal(n)
			x64, w64, y64 := widen(x), widen(w), widen(x)
			start := func(v int) int { return v/heads*stride + v%heads*n }
			loss := func() (sum float64) {
				for v := range rows * heads {
					var squares float64
					for _, a := range x64[start(v):][:n] {
						squares += a * a
					}
					for i := range n {
						at := start(v) + i
						y64[at] = w64[i] * x64[at] / math.Sqrt(squares/float64(n)+eps)
						sum += y64[at] * float64(dy[at])
					}
				}
				return sum
			}

			y, dx, dw := t.clone(x), t.clone(dx0), t.clone(dw0)
			RMSNorm(y, y, w, rows, heads, stride, eps)
			RMSNormBackward(dx, dw, dy, x, w, rows, heads, stride, eps, add)
			loss()
			for i := range y {
				t.near("y", y[i], y64[i], 1e-6)
			}
			for i := range x {
				want := slope(loss, x64, i)
				if add || i%stride >= heads*n {
					want += float64(dx0[i])
				}
				t.near("dx", dx[i], want, 1e-5)
			}
			for i := range w {
				t.near("dw", dw[i], float64(dw0[i])+slope(loss, w64, i), 1e-5)
			}

			for v := range rows * heads {
				at, alone := start(v), make([]float32, n)
				RMSNorm(alone, x[at:], w, 1, 1, n, eps)
				t.same("y on its own", y[at:], alone)
				into := dy[at:][:n] // in place
				if add {
					into = dx0[at:][:n]
				}
				RMSNormBackward(into, dw0, dy[at:], x[at:], w, 1, 1, n, eps, add)
				t.same("dx on its own", dx[at:], into)
			}
			t.same("dw a vector at a time", dw, dw0)
		}
	})
}

func TestRope(t *testing.T) {
	eachSet(t, func(t trial) {
		for half := 1; half < 40; half++ {
			heads, inverse := t.upTo(4), half%3 == 0
			x, cos, sin := t.normal(heads*2*half), t.normal(half), t.normal(half)
			y := t.clone(x)
			Rope(y, heads, cos, sin, inverse)
			for v := range heads * half {
				i, at := v%half, v/half*2*half+v%half
				turn := complex(float64(cos[i]), float64(sin[i]))
				if inverse {
					turn = complex(real(turn), -imag(turn))
				}
				want := complex(float64(x[at]), float64(x[at+half])) * turn
				t.near("the low half", y[at], real(want), 1e-6)
				t.near("the high half", y[at+half], imag(want), 1e-6)
				pair := []float32{x[at], x[at+half]}
				Rope(pair, 1, cos[i:i+1], sin[i:], inverse)
				t.same("a pair on its own", pair, []float32{y[at], y[at+half]})
			}
		}
	})
}

func TestSwiGLU(t *testing.T) {
	eachSet(t, func(t trial) {
		for n := 1; n < 40; n++ {
			rows := t.upTo(4)
			in, dAct, act, dIn := t.normal(rows*2*n), t.normal(rows*n), t.normal(rows*n), t.normal(rows*2*n)
			for i := range n {
				in[i] *= []float32{0, 5, 40, 1000}[i%4]
			}
			SwiGLU(act, in, rows, n)
			SwiGLUBackward(dIn, dAct, in, rows, n)
			for i := range act {
				at := i/n*2*n + i%n
				pair := []float32{in[at], in[at+n]}
				x := widen(pair)
				f := func() float64 { return x[0] / (1 + math.Exp(-x[0])) * x[1] }
				t.near("act", act[i], f(), 1e-6)
				t.near("dGate", dIn[at], float64(dAct[i])*slope(f, x, 0), 5e-6)
				t.near("dUp", dIn[at+n], float64(dAct[i])*slope(f, x, 1), 5e-6)
				alone := []float32{0}
				SwiGLU(alone, pair, 1, 1)
				SwiGLUBackward(pair, dAct[i:], pair, 1, 1)
				t.same("an element on its own", append(alone, pair...), []float32{act[i], dIn[at], dIn[at+n]})
			}
		}
	})
}

func TestAddAndAxpy(t *testing.T) {
	eachSet(t, func(t trial) {
		for n := range 40 {
			x, y := t.normal(n), t.normal(n)
			sum, scaled := t.clone(y), t.clone(y)
			Add(sum, x)
			Axpy(scaled, 0.3, x)
			for i := range n {
				t.same("Add and Axpy", []float32{sum[i], scaled[i]}, []float32{x[i] + y[i], mulAdd(0.3, x[i], y[i])})
			}
		}
	})
}
