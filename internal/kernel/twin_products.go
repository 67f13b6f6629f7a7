package kernel

// goSet is the plain Go twin of every loop. Where a product feeds a sum, it is wrapped in float32(): that forbids the
// compiler to fuse the two, which it might do in one copy of a loop and not in another.
var goSet = set{
	name: "go", tileRows: 1,
	dense: denseGo, outer: outerGo, transpose: transposeGo, copyRows: copyRowsGo,
	densePacked: densePackedGo, roundRows: roundRowsGo, pairRows: pairRowsGo, pairAlong: pairAlongGo, dither: ditherGo, unpair: unpairGo,
	maxIndex: maxIndexGo, dots: dotsGo, mix: mixGo, scatter: scatterGo,
	softmax: softmaxGo, softmaxBackward: softmaxBackwardGo,
	rmsNorm: rmsNormGo, rmsNormBackward: rmsNormBackwardGo, rope: ropeGo,
	swiGLU: swiGLUGo, swiGLUBackward: swiGLUBackwardGo, axpy: axpyGo,
	maxValue: maxValueGo, expSums: expSumsGo, normalize: normalizeGo, logitsBackward: logitsBackwardGo,
	sumSquares: sumSquaresGo, adamW: adamWGo,
}

// denseGo computes c (+)= a·b, where a is rows×k and b is panels of k×16 that start bPanel apart. The unnamed
// arguments only steer the assembly's prefetching.
func denseGo(c, a, b []float32, ldc, lda, bPanel, rows, panels, k, _, _ int, add bool) {
	for p := range panels {
		for r := range rows {
			out := c[r*ldc+p*panel:][:panel]
			if !add {
				clear(out)
			}
			chain(out, a[r*lda:], b[p*bPanel:], 1, k)
		}
	}
}

// outerGo computes c += aᵀ·b, where a is k×rows, b is consecutive panels of k×16, and c is panels of rows×16 that
// start cPanel apart.
func outerGo(c, a, b []float32, cPanel, lda, rows, panels, k int) {
	for p := range panels {
		for r := range rows {
			chain(c[p*cPanel+r*panel:][:panel], a[r:], b[p*k*panel:], lda, k)
		}
	}
}

// chain adds a[i*lda]·b[i*panel:] to one panel row for each i below k, eight columns at a time to stay in registers.
func chain(c, a, b []float32, lda, k int) {
	for j := 0; j < panel; j += 8 {
		c := c[j : j+8]
		c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
		for i := range k {
			x, w := a[i*lda], (*[8]float32)(b[i*panel+j:])
			c0 += float32(x * w[0])
			c1 += float32(x * w[1])
			c2 += float32(x * w[2])
			c3 += float32(x * w[3])
			c4 += float32(x * w[4])
			c5 += float32(x * w[5])
			c6 += float32(x * w[6])
			c7 += float32(x * w[7])
		}
		c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7] = c0, c1, c2, c3, c4, c5, c6, c7
	}
}

// transposeGo transposes consecutive 16×16 blocks of src into blocks that start dstPanel apart.
func transposeGo(dst, src []float32, dstPanel, blocks int) {
	for b := range blocks {
		for j, v := range src[b*panel*panel:][:panel*panel] {
			dst[b*dstPanel+j%panel*panel+j/panel] = v
		}
	}
}

func copyRowsGo(dst, src []float32, ldd, lds, rows, n int) {
	for r := range rows {
		copy(dst[r*ldd:][:n], src[r*lds:][:n])
	}
}

// maxIndexGo compares without sign, so that a negative index counts as too large.
func maxIndexGo(idx []int32) (top uint32) {
	for _, i := range idx {
		top = max(top, uint32(i))
	}
	return top
}

func dotsGo(s, q, kv []float32, idx []int32, ld, stride, m, dim int) {
	for j, row := range idx {
		for r := range m {
			s[r*ld+j] = dot(q[r*dim:][:dim], kv[int(row)*stride:])
		}
	}
}

func mixGo(out, s, kv []float32, idx []int32, ld, stride, m, dim int, add bool) {
	if !add {
		clear(out[:m*dim])
	}
	for j, row := range idx {
		for r := range m {
			axpyGo(out[r*dim:][:dim], kv[int(row)*stride:], s[r*ld+j])
		}
	}
}

func scatterGo(kv, s, q []float32, idx []int32, ld, stride, m, dim int) {
	for j, row := range idx {
		for r := range m {
			axpyGo(kv[int(row)*stride:][:dim], q[r*dim:], s[r*ld+j])
		}
	}
}

func axpyGo(dst, x []float32, a float32) {
	for i, v := range x[:len(dst)] {
		dst[i] += float32(a * v)
	}
}

func dot(a, b []float32) (sum float32) {
	for i, v := range b[:len(a)] {
		sum += float32(a[i] * v)
	}
	return sum
}
