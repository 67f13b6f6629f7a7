package kernel

import (
	"math"
	"testing"
)

func TestSumSquares(t *testing.T) {
	eachSet(t, func(t trial) {
		for n := range 70 {
			x := t.normal(n)
			var want float64
			for i := range x {
				x[i] *= 1e30 // the squares overflow float32
				want += float64(x[i]) * float64(x[i])
			}
			if got := SumSquares(x); !(math.Abs(got-want) <= 1e-14*want) {
				t.Fatalf("%d values: got %v, want %v", n, got, want)
			}
			if n == 0 {
				continue
			}
			x[t.IntN(n)] = -inf
			infinite := SumSquares(x)
			x[t.IntN(n)] = nan
			if got := SumSquares(x); !math.IsInf(infinite, 1) || !math.IsNaN(got) {
				t.Fatalf("Inf gave %v and NaN gave %v", infinite, got)
			}
		}
	})
}

func TestAdamW(t *testing.T) {
	eachSet(t, func(t trial) {
		const n = 37
		a := AdamW{Rate: 0.01, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-3, WeightDecay: 0.1, GradScale: 0.25}
		w, m, v := t.normal(n), fenced[float32](t.T, n), fenced[float32](t.T, n)
		w1, m1, v1 := t.clone(w), t.clone(m), t.clone(v)
		w64, m64, v64 := widen(w), widen(m), widen(v)
		for a.Step = 1; a.Step <= 10; a.Step++ {
			g := t.normal(n)
			for i, grad := range widen(g) {
				a.Update(w1[i:i+1], []float32{g[i]}, m1[i:], v1[i:])
				grad *= a.GradScale
				m64[i] = a.Beta1*m64[i] + (1-a.Beta1)*grad
				v64[i] = a.Beta2*v64[i] + (1-a.Beta2)*grad*grad
				mean, square := m64[i]/(1-math.Pow(a.Beta1, float64(a.Step))), v64[i]/(1-math.Pow(a.Beta2, float64(a.Step)))
				w64[i] -= a.Rate * (a.WeightDecay*w64[i] + mean/(math.Sqrt(square)+a.Epsilon))
			}
			a.Update(w, g, m, v)
			t.same("g", g, make([]float32, n))
			t.same("w an element at a time", w, w1)
			for i := range w {
				t.near("w", w[i], w64[i], 1e-6)
			}
		}
	})
}

func TestAdamWSkipsDenormalsAndKeepsPadding(t *testing.T) {
	eachSet(t, func(t trial) {
		w, g, m, v := []float32{1, 0}, []float32{-1, 0}, []float32{0, 0}, []float32{0, 0}
		for step := 1; step < 200; step++ {
			AdamW{Rate: 0.01, Beta1: 0.5, Beta2: 0.5, GradScale: 1, Step: step}.Update(w, g, m, v)
			for _, moment := range []float32{-m[0], v[0]} {
				if moment != 0 && !(moment > 0x1p-126) {
					t.Fatalf("step %d left a moment of %v", step, moment)
				}
			}
		}
		t.same("the moments and the padding", []float32{m[0], v[0], w[1]}, make([]float32, 3))
	})
}
