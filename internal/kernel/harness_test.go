package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

// A trial is one test of one kernel set, with its own seeded inputs.
type trial struct {
	*testing.T
	*rand.Rand
}

// eachSet runs test with each supported set active in turn.
func eachSet(t *testing.T, test func(trial)) {
	defer func(s *set) { active = s }(active)
	for _, active = range supported {
		t.Run(active.name, func(t *testing.T) { test(trial{t, rand.New(rand.NewPCG(1, 2))}) })
	}
}

func (t trial) upTo(n int) int { return 1 + t.IntN(n) }

// normal returns n random values that end where readable memory does, on systems that can arrange it.
func (t trial) normal(n int) []float32 {
	x := fenced[float32](t.T, n)
	for i := range x {
		x[i] = float32(t.NormFloat64())
	}
	return x
}

func (t trial) clone(x []float32) []float32 { return append(fenced[float32](t.T, len(x))[:0], x...) }

func (t trial) same(what string, got, want []float32) {
	t.Helper()
	for i := range want {
		if math.Float32bits(got[i]) != math.Float32bits(want[i]) {
			t.Fatalf("%s: element %d is %v, want exactly %v", what, i, got[i], want[i])
		}
	}
}

// near allows an error of tolerance·(1 + |want|).
func (t trial) near(what string, got float32, want, tolerance float64) {
	if !(math.Abs(float64(got)-want) <= tolerance*(1+math.Abs(want))) {
		t.Helper()
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// mulAdd is one link of the active set's chains: fused in assembly, and rounded twice in Go.
func mulAdd(a, b, c float32) float32 {
	if active == &goSet {
		return float32(a*b) + c
	}
	// The product is exact in float64. Rounding the sum to odd makes the second rounding harmless.
	p, q := float64(float64(a)*float64(b)), float64(c)
	sum := p + q
	part := sum - p
	if lost := (p - (sum - part)) + (q - part); lost != 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// slope returns the derivative of f with respect to x[i], by central differences.
func slope(f func() float64, x []float64, i int) float64 {
	const h = 1e-6
	defer func(v float64) { x[i] = v }(x[i])
	x[i] += h
	above := f()
	x[i] -= 2 * h
	return (above - f()) / (2 * h)
}

func logSoftmax64(x []float64, scale float64) []float64 {
	top, sum := math.Inf(-1), 0.0
	for _, v := range x {
		top = max(top, v*scale)
	}
	for _, v := range x {
		sum += math.Exp(v*scale - top)
	}
	logp := make([]float64, len(x))
	for i, v := range x {
		logp[i] = v*scale - top - math.Log(sum)
	}
	return logp
}
