package kernel

// A set is one implementation of every inner loop. The twins say what each loop computes. Assembly checks no bounds,
// and needs every count to be at least 1.
type set struct {
	name     string
	tileRows int // the height of dense's register tile

	dense, densePacked            denseLoop
	outer                         outerLoop
	transpose                     func(dst, src []float32, dstPanel, blocks int)
	copyRows, roundRows, pairRows func(dst, src []float32, ldd, lds, rows, n int)
	pairAlong                     func(dst, src []float32, blocks int)
	dither                        func(dst, x, noise []float32)
	unpair                        func(dst, src []float32, rows int)
	paired                        *pairedLoops // nil unless the processor multiplies bfloat16

	maxIndex        func(idx []int32) uint32
	dots            func(s, q, kv []float32, idx []int32, ld, stride, m, dim int)
	mix             func(out, s, kv []float32, idx []int32, ld, stride, m, dim int, add bool)
	scatter         func(kv, s, q []float32, idx []int32, ld, stride, m, dim int)
	softmax         func(s []float32, ld, tokens, group, first, used int, scale float32)
	softmaxBackward func(ds, p []float32, ld, m, n int, scale float32)

	rmsNorm         func(dst, x, w []float32, rows, heads, stride int, invN, eps float32)
	rmsNormBackward func(dx, dw, dy, x, w []float32, rows, heads, stride int, invN, eps float32, add bool)
	rope            func(x, cos, sin []float32, heads int, sign float32)
	swiGLU          func(act, gateUp []float32, rows, n int)
	swiGLUBackward  func(dGateUp, dAct, gateUp []float32, rows, n int)
	axpy            func(dst, x []float32, a float32)

	maxValue       func(x []float32) float32
	expSums        func(z, e, x []float32, top, scale float32) (sum, moment float32)
	normalize      func(z, e []float32, shift, scale float32)
	logitsBackward func(d, logp []float32, g, gEntropy, entropy, scale float32)

	sumSquares func(x []float32) float64
	adamW      func(w, g, m, v []float32, c [adamTerms]float32)
}

type (
	denseLoop = func(c, a, b []float32, ldc, lda, bPanel, rows, panels, k, gap, creep int, add bool)
	outerLoop = func(c, a, b []float32, cPanel, lda, rows, panels, k int)
)

// pairedLoops are the products whose operands are both words of two bfloat16.
type pairedLoops struct {
	dense denseLoop
	outer outerLoop
}

// require panics unless the arguments of the named function fit together.
func require(ok bool, function string) {
	if !ok {
		panic("kernel." + function + ": the slices do not fit the sizes given")
	}
}

// holds reports whether x has room for rows of n values that start stride apart. No product can overflow in it.
func holds(x []float32, rows, stride, n int) bool {
	if uint64(rows|stride|n) >= 1<<31 {
		return false
	}
	return rows == 0 || int64(rows-1)*int64(stride)+int64(n) <= int64(len(x))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }
