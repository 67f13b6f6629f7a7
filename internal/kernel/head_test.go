package kernel

import (
	"math"
	"slices"
	"testing"
)

func entropy64(logp []float64) (sum float64) {
	for _, l := range logp {
		if p := math.Exp(l); p > 0 {
			sum -= p * l
		}
	}
	return sum
}

func TestLogSoftmax(t *testing.T) {
	eachSet(t, func(t trial) {
		for _, n := range []int{1, 2, 7, 16, 31, 330, sumChunk + 1, 151936} {
			for _, peak := range []float32{0, 16} { // one sure token, and a long tail that float32 sums would lose
				logits, prob, invTemp := t.normal(n), t.normal(n), 0.5+t.Float32()
				logits[t.IntN(n)] += peak
				Axpy(logits, 1, t.clone(logits))
				want := logSoftmax64(widen(logits), float64(invTemp))
				t.near("the entropy", LogSoftmax(logits, prob, logits, invTemp), entropy64(want), 2e-6)
				for i, logp := range want {
					t.near("logp", logits[i], logp, 4e-7)
					t.near("prob", prob[i], math.Exp(logp), 5e-7)
				}
			}
		}
	})
}

func TestExpIsAccurateAndNeverDenormal(t *testing.T) {
	eachSet(t, func(t trial) {
		x := make([]float32, 20001)
		for i := range x {
			x[i] = float32(i) / -100
		}
		e := make([]float32, len(x))
		LogitsBackward(e, x, -1, 0, 0, 1)
		for i, v := range x {
			if v >= expCutoff {
				t.near("exp over its true value", float32(float64(e[i])/math.Exp(float64(v))), 1, 1.5e-7)
			} else if e[i] != 0 {
				t.Fatalf("exp(%v) = %v", v, e[i])
			}
		}
	})
}

func TestExtremeLogits(t *testing.T) {
	eachSet(t, func(t trial) {
		logp, prob := []float32{-inf, 7, -math.MaxFloat32, -1e9, 7}, make([]float32, 5)
		entropy := LogSoftmax(logp, prob, logp, 2)
		t.near("the entropy", entropy, math.Ln2, 1e-7)
		t.same("prob", prob, []float32{0, 0.5, 0, 0, 0.5})
		t.near("the logp of -Inf", logp[0], minLogProb, 1e-7)
		LogitsBackward(logp, logp, 1, 0.1, entropy, 2)
		for i, want := range []float64{0, -1, 0, 0, -1} {
			t.near("d", logp[i], want, 1e-6)
		}

		// A broken model must show as NaN, wherever in the row it broke.
		for at := range 35 {
			for _, bad := range []float32{nan, inf} {
				row, out := make([]float32, 48), make([]float32, 35)
				row[at] = bad
				entropy := LogSoftmax(out, make([]float32, 35), row[:35], 1)
				CausalSoftmax(row, 48, 1, 1, 35, 1)
				for _, v := range []float32{entropy, out[0], row[0]} {
					if !math.IsNaN(float64(v)) {
						t.Fatalf("%v at %d gave %v", bad, at, v)
					}
				}
			}
		}
	})
}

func TestLogitsBackward(t *testing.T) {
	eachSet(t, func(t trial) {
		const g, gEntropy, invTemp = 0.8, -0.3, 1.5
		for n := 1; n < 40; n++ {
			logits, logp, d, token := t.normal(n), t.normal(n), t.normal(n), t.IntN(n)
			entropy := LogSoftmax(logp, d, logits, invTemp)
			LogitsBackward(d, logp, g, gEntropy, entropy, invTemp)
			for i := range n {
				LogitsBackward(logp[i:], logp[i:i+1], g, gEntropy, entropy, invTemp)
			}
			t.same("d an element at a time", d, logp)
			d[token] += invTemp * g
			x := widen(logits)
			loss := func() float64 {
				logp := logSoftmax64(x, invTemp)
				return g*logp[token] + gEntropy*entropy64(logp)
			}
			for i := range n {
				t.near("d", d[i], slope(loss, x, i), 2e-6)
			}
		}
	})
}

func TestArgMaxFindsTheFirstLargest(t *testing.T) {
	eachSet(t, func(t trial) {
		for _, n := range []int{1, 2, 63, 64, 65, 330, 5000} {
			for range 20 {
				x := t.normal(n)
				x[t.IntN(n)] = slices.Max(x)
				if got, want := ArgMax(x), slices.Index(x, slices.Max(x)); got != want {
					t.Fatalf("ArgMax of %d values = %d, want %d", n, got, want)
				}
				x[t.IntN(n)] = float32(math.NaN())
				if got := ArgMax(x); got < 0 || got >= n {
					t.Fatalf("ArgMax of %d values with NaN = %d", n, got)
				}
			}
		}
	})
}
