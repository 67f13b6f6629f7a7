package main

import "math"

// These limits are explained beside the twins, which have the same ones.
const (
	expCutoff   = -50
	minLogProb  = -1e30
	minGradient = 1e-16
	minMoment1  = 1e-24
	minMoment2  = 1e-36
)

// expTerms is the minimax fit of 1 + c₁r + … + c₅r⁵ to exp(r) on |r| ≤ ln(2)/2, highest power first. Its relative error
// is 1e-7.
var expTerms = []float32{0.008290229, 0.041898392, 0.1666764, 0.49999145, 0.9999997, 1}

// exponential computes exp(x) for x ≤ 0 as 2ⁿ·exp(x − n·ln 2).
type exponential struct {
	m                                    *machine
	log2e, round, ln2High, ln2Low, limit operand
	terms                                []operand
}

func newExp(m *machine) exponential {
	const ln2High = 0x1.62ep-1 // short enough that n·ln2High is exact
	e := exponential{
		m: m, log2e: m.float(math.Log2E), limit: m.float(expCutoff),
		round:   m.float(0x1.8p23 + 127), // adding it rounds to n and leaves the exponent field of 2ⁿ in the low bits
		ln2High: m.float(ln2High), ln2Low: m.float(math.Ln2 - ln2High),
	}
	for _, c := range expTerms {
		e.terms = append(e.terms, m.float(c))
	}
	return e
}

// of sets dst, which may be x, to exp(x). NaN gives NaN.
func (e exponential) of(dst, x vec) {
	m := e.m
	m.scope(func() {
		rounded := m.vecOf(e.round)
		m.op(fma, rounded, x, e.log2e)
		p, r := m.apply(sub, rounded, e.round), m.vecOf(x)
		m.op(fms, r, p, e.ln2High)
		m.op(fms, r, p, e.ln2Low)
		m.move(p, e.terms[0])
		for _, c := range e.terms[1:] {
			m.horner(p, r, c)
		}
		m.shift(rounded, rounded, 23)
		// Both factors are garbage below the limit, and their product could be a denormal or NaN.
		m.zeroIfLess(x, e.limit, p, rounded)
		m.op(mul, dst, p, rounded)
	})
}
