package kernel

import (
	"math"
	"testing"
)

func TestAttentionProducts(t *testing.T) {
	eachSet(t, func(t trial) {
		for round := range 60 {
			dim := []int{16, 64, 4, 128, 6, 48, 12}[round%7]
			m, n, stride := 1+round%20, t.upTo(40), dim+t.IntN(9)
			if round%11 == 0 {
				n += 2 * mixKeys
			}
			ld := roundUp(n, panel) + t.IntN(3)
			kv, q, s := t.normal((n+2)*stride+dim), t.normal(m*dim), t.normal((m-1)*ld+roundUp(n, panel))
			idx := fenced[int32](t.T, n)
			for j, row := range t.Perm(n + 3)[:n] {
				idx[j] = int32(row)
			}
			key := func(j, i int) float32 { return kv[int(idx[j])*stride+i] }

			scores := t.clone(s)
			Dots(scores, ld, q, m, dim, kv, stride, idx)
			for r := range m {
				for j := range n {
					var exact float64
					for i := range dim {
						exact += float64(q[r*dim+i]) * float64(key(j, i))
					}
					t.near("a score", scores[r*ld+j], exact, 2e-5)
					var alone [panel]float32
					Dots(alone[:], panel, q[r*dim:], 1, dim, kv, stride, idx[j:j+1])
					t.same("a score on its own", alone[:1], scores[r*ld+j:][:1])
				}
			}

			out, scattered := t.normal(m*dim), t.clone(kv)
			Mix(out, m, dim, s, ld, kv, stride, idx)
			Scatter(scattered, stride, idx, s, ld, q, m, dim)
			chosen := active
			active = forHead(dim) // which rounding to expect
			t.same("Mix", out, t.chains(out, m, dim, n, false, rowMajor(s, ld), key))
			for j, row := range idx {
				row := kv[int(row)*stride:][:dim]
				copy(row, t.chains(row, 1, dim, m, true, transposed(s[j:], ld), rowMajor(q, dim)))
			}
			active = chosen
			t.same("Scatter", scattered, kv)
		}
	})
}

func TestCausalSoftmax(t *testing.T) {
	eachSet(t, func(t trial) {
		for first := 1; first < 50; first++ {
			tokens, group, scale := t.upTo(20), t.upTo(5), 4*t.Float32()
			used := roundUp(first+tokens-1, panel)
			ld := used + t.IntN(5)
			before := t.normal((tokens*group-1)*ld + used)
			s := t.clone(before)
			for r := range tokens * group {
				for j := first + r/group; j < used; j++ {
					s[r*ld+j] = []float32{nan, inf, -inf, 1e30}[t.IntN(4)]
				}
			}
			CausalSoftmax(s, ld, tokens, group, first, scale)
			for r := range tokens * group {
				n := first + r/group
				for j, logp := range logSoftmax64(widen(before[r*ld:][:n]), float64(scale)) {
					t.near("a probability", s[r*ld+j], math.Exp(logp), 1e-6)
				}
				alone := make([]float32, used)
				copy(alone, before[r*ld:][:n])
				CausalSoftmax(alone, used, 1, 1, n, scale)
				t.same("a row on its own", s[r*ld:], alone)
				t.same("the zeros", s[r*ld+n:], make([]float32, used-n))
			}
		}
	})
}

func TestSoftmaxBackward(t *testing.T) {
	eachSet(t, func(t trial) {
		const m, scale = 3, 0.7
		for n := 1; n < 40; n++ {
			ld := n + t.IntN(3)
			x, dp, p := widen(t.normal(m*ld)), t.normal((m-1)*ld+n), t.normal((m-1)*ld+n)
			loss := func() (sum float64) {
				for r := range m {
					for j, logp := range logSoftmax64(x[r*ld:][:n], scale) {
						p[r*ld+j] = float32(math.Exp(logp))
						sum += math.Exp(logp) * float64(dp[r*ld+j])
					}
				}
				return sum
			}
			loss()
			ds, alone := t.clone(dp), t.clone(dp[ld:][:n])
			SoftmaxBackward(ds, p, ld, m, n, scale)
			SoftmaxBackward(alone, p[ld:], n, 1, n, scale)
			t.same("a row on its own", ds[ld:], alone)
			for i := range m * n {
				at := i/n*ld + i%n
				t.near("ds", ds[at], slope(loss, x, at), 1e-6)
			}
		}
	})
}
