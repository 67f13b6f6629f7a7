package kernel

// RMSNorm computes dst = w·x/√(mean(x²)+eps) on vectors of len(w). Row r starts at r*stride in dst and x, and holds
// heads consecutive vectors. dst may be x.
func RMSNorm(dst, x, w []float32, rows, heads, stride int, eps float32) {
	n := heads * len(w)
	require(uint64(heads) < 1<<31 && holds(dst, rows, stride, n) && holds(x, rows, stride, n), "RMSNorm")
	if rows > 0 && n > 0 {
		active.rmsNorm(dst, x, w, rows, heads, stride, 1/float32(len(w)), eps)
	}
}

// RMSNormBackward sets dx to the gradient of RMSNorm's input, or adds it with add, and adds each vector's gradient of
// w to dw in order. dx, dy and x are laid out as in RMSNorm. dx may be dy.
func RMSNormBackward(dx, dw, dy, x, w []float32, rows, heads, stride int, eps float32, add bool) {
	n := heads * len(w)
	require(uint64(heads) < 1<<31 && len(dw) >= len(w) &&
		holds(dx, rows, stride, n) && holds(dy, rows, stride, n) && holds(x, rows, stride, n), "RMSNormBackward")
	if rows > 0 && n > 0 {
		active.rmsNormBackward(dx, dw, dy, x, w, rows, heads, stride, 1/float32(len(w)), eps, add)
	}
}

// Rope rotates heads consecutive vectors of 2*len(cos) in place, pairing entry i with entry i+len(cos) as Hugging Face
// models do. The inverse rotation is also the backward pass.
func Rope(x []float32, heads int, cos, sin []float32, inverse bool) {
	require(len(sin) >= len(cos) && holds(x, heads, 2*len(cos), 2*len(cos)), "Rope")
	sign := float32(1)
	if inverse {
		sign = -1
	}
	if heads > 0 && len(cos) > 0 {
		active.rope(x, cos, sin, heads, sign)
	}
}

// SwiGLU computes act = silu(gate)·up for rows of n. A row of gateUp is n gates and then n ups.
func SwiGLU(act, gateUp []float32, rows, n int) {
	require(holds(act, rows, n, n) && holds(gateUp, rows, 2*n, 2*n), "SwiGLU")
	if rows > 0 && n > 0 {
		active.swiGLU(act, gateUp, rows, n)
	}
}

// SwiGLUBackward sets dGateUp to the gradient of SwiGLU's input. dGateUp may be gateUp.
func SwiGLUBackward(dGateUp, dAct, gateUp []float32, rows, n int) {
	require(holds(dAct, rows, n, n) && holds(gateUp, rows, 2*n, 2*n) && holds(dGateUp, rows, 2*n, 2*n), "SwiGLUBackward")
	if rows > 0 && n > 0 {
		active.swiGLUBackward(dGateUp, dAct, gateUp, rows, n)
	}
}

// Add computes dst += x over len(dst) values.
func Add(dst, x []float32) { Axpy(dst, 1, x) }

// Axpy computes dst += a·x over len(dst) values.
func Axpy(dst []float32, a float32, x []float32) {
	require(len(x) >= len(dst), "Axpy")
	if len(dst) > 0 {
		active.axpy(dst, x, a)
	}
}
