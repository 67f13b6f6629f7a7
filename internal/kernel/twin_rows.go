package kernel

import "math"

// The generator has its own copy of these limits.
const (
	expCutoff   = -50   // exp is 0 below this, which leaves later products room above the denormals
	minLogProb  = -1e30 // stands in for -Inf, so that 0·logp is 0
	minGradient = 1e-16 // AdamW flushes smaller magnitudes to 0
	minMoment1  = 1e-24
	minMoment2  = 1e-36
)

// exp is for x ≤ 0.
func exp(x float32) float32 {
	if x < expCutoff {
		return 0
	}
	return float32(math.Exp(float64(x)))
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func sigmoid(x float32) float32 {
	if x < 0 {
		e := exp(x)
		return e / (1 + e)
	}
	return 1 / (1 + exp(-x))
}

func softmaxGo(s []float32, ld, tokens, group, first, used int, scale float32) {
	for r := range tokens * group {
		row := s[r*ld:][:first+r/group]
		for j := range row {
			row[j] *= scale
		}
		top := maxValueGo(row)
		var sum float64
		for j, v := range row {
			row[j] = exp(v - top)
			sum += float64(row[j])
		}
		for j := range row {
			row[j] *= float32(1 / sum)
		}
		clear(s[r*ld+len(row) : r*ld+used])
	}
}

func softmaxBackwardGo(ds, p []float32, ld, m, n int, scale float32) {
	for r := range m {
		ds, p := ds[r*ld:][:n], p[r*ld:][:n]
		mean := dot(p, ds)
		for j := range ds {
			ds[j] = scale * p[j] * (ds[j] - mean)
		}
	}
}

func invRMS(x []float32, invN, eps float32) float32 {
	return 1 / sqrt(float32(float32(sumSquaresGo(x))*invN)+eps)
}

func rmsNormGo(dst, x, w []float32, rows, heads, stride int, invN, eps float32) {
	for v := range rows * heads {
		at := v/heads*stride + v%heads*len(w)
		dst, x := dst[at:], x[at:][:len(w)]
		scale := invRMS(x, invN, eps)
		for i := range w {
			dst[i] = x[i] * scale * w[i]
		}
	}
}

func rmsNormBackwardGo(dx, dw, dy, x, w []float32, rows, heads, stride int, invN, eps float32, add bool) {
	for v := range rows * heads {
		at := v/heads*stride + v%heads*len(w)
		dx, dy, x := dx[at:], dy[at:], x[at:][:len(w)]
		scale := invRMS(x, invN, eps)
		var along float32
		for i := range w {
			along += float32(dy[i] * w[i] * x[i])
		}
		along *= invN * scale
		for i := range w {
			unit := x[i] * scale
			d := float32(scale * (float32(dy[i]*w[i]) - float32(unit*along)))
			dw[i] += float32(dy[i] * unit)
			if add {
				d += dx[i]
			}
			dx[i] = d
		}
	}
}

func ropeGo(x, cos, sin []float32, heads int, sign float32) {
	half := len(cos)
	for h := range heads {
		lo, hi := x[2*h*half:], x[(2*h+1)*half:]
		for i, c := range cos {
			a, b, s := lo[i], hi[i], sign*sin[i]
			lo[i], hi[i] = float32(a*c)-float32(b*s), float32(b*c)+float32(a*s)
		}
	}
}

func swiGLUGo(act, gateUp []float32, rows, n int) {
	for r := range rows {
		for i, gate := range gateUp[2*r*n:][:n] {
			act[r*n+i] = gate * sigmoid(gate) * gateUp[(2*r+1)*n+i]
		}
	}
}

func swiGLUBackwardGo(dGateUp, dAct, gateUp []float32, rows, n int) {
	for r := range rows {
		for i, d := range dAct[r*n:][:n] {
			g, u := 2*r*n+i, (2*r+1)*n+i
			s := sigmoid(gateUp[g])
			silu := gateUp[g] * s
			dGateUp[g], dGateUp[u] = d*gateUp[u]*(s+float32(silu*(1-s))), d*silu
		}
	}
}

// maxValueGo may or may not pass a NaN on, like the assembly; the exp that follows always does.
func maxValueGo(x []float32) float32 {
	top := x[0]
	for _, v := range x {
		if v > top {
			top = v
		}
	}
	return top
}

// expSumsGo computes z = (x−top)·scale and e = exp(z), and returns Σ e and Σ e·z.
func expSumsGo(z, e, x []float32, top, scale float32) (sum, moment float32) {
	var s, m float64
	for i, v := range x {
		z[i] = max((v-top)*scale, minLogProb)
		e[i] = exp(z[i])
		s += float64(e[i])
		m += float64(e[i] * z[i])
	}
	return float32(s), float32(m)
}

func normalizeGo(z, e []float32, shift, scale float32) {
	for i := range z {
		z[i] -= shift
		e[i] *= scale
	}
}

func logitsBackwardGo(d, logp []float32, g, gEntropy, entropy, scale float32) {
	for i, l := range logp {
		d[i] = scale * exp(l) * (g + float32(gEntropy*(l+entropy)))
	}
}

func sumSquaresGo(x []float32) (sum float64) {
	for _, v := range x {
		sum += float64(v) * float64(v) // exact, so fusing changes nothing
	}
	return sum
}

func adamWGo(w, g, m, v []float32, c [adamTerms]float32) {
	for i := range w {
		grad := flush(g[i]*c[adamGradScale], minGradient)
		g[i] = 0
		m[i] = flush(float32(m[i]*c[adamBeta1])+float32(grad*c[adamRest1]), minMoment1)
		v[i] = flush(float32(v[i]*c[adamBeta2])+float32(grad*c[adamRest2]*grad), minMoment2)
		step := m[i] / (float32(sqrt(v[i])*c[adamCorrection]) + c[adamEpsilon])
		w[i] = float32(w[i]*c[adamDecay]) + float32(step*c[adamRate])
	}
}

func flush(x, limit float32) float32 {
	if x < limit && x > -limit {
		return 0
	}
	return x
}
