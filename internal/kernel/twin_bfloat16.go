package kernel

import "math"

// A word is a float32 whose bits are two bfloat16: the first in the high half, which a paired product adds first.

func word(first, second float32) float32 {
	return math.Float32frombits(math.Float32bits(first)&^0xffff | math.Float32bits(second)>>16)
}

// half widens the first (0) or the second (1) value of a word.
func half(w float32, which int) float32 {
	return math.Float32frombits(math.Float32bits(w) << (16 * which) &^ 0xffff)
}

// leastBF16 keeps every product and sum clear of denormal numbers, which a paired product flushes and the others do not.
const leastBF16 = 0x1p-56

// roundBF16 rounds to the nearest bfloat16, with ties to even.
func roundBF16(x float32) float32 {
	if -leastBF16 < x && x < leastBF16 {
		return 0
	}
	bits := math.Float32bits(x)
	return math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
}

// dithered rounds to a bfloat16, away from zero if the bits that are lost and those of noise make a carry.
func dithered(x, noise float32) float32 {
	return math.Float32frombits((math.Float32bits(x) + math.Float32bits(noise)) &^ 0xffff)
}

func ditherGo(dst, x, noise []float32) {
	for j, v := range x {
		dst[j] = dithered(v, noise[j])
	}
}

func roundRowsGo(dst, src []float32, ldd, lds, rows, n int) {
	for r := range rows {
		for j, x := range src[r*lds:][:n] {
			dst[r*ldd+j] = roundBF16(x)
		}
	}
}

// pairRowsGo rounds twice as many rows of src into rows of words. It may work in place.
func pairRowsGo(dst, src []float32, ldd, lds, rows, n int) {
	for r := range rows {
		for j := range n {
			dst[r*ldd+j] = word(roundBF16(src[2*r*lds+j]), roundBF16(src[(2*r+1)*lds+j]))
		}
	}
}

// pairAlongGo rounds neighbours into words, 16 to a block.
func pairAlongGo(dst, src []float32, blocks int) {
	for j := range blocks * panel {
		dst[j] = word(roundBF16(src[2*j]), roundBF16(src[2*j+1]))
	}
}

// unpairGo widens rows of 16 words into twice as many of 16 values.
func unpairGo(dst, src []float32, rows int) {
	for j, w := range src[:rows*panel] {
		at := j + j/panel*panel
		dst[at], dst[at+panel] = half(w, 0), half(w, 1)
	}
}

// densePackedGo is denseGo for a b whose rows are words.
func densePackedGo(c, a, b []float32, ldc, lda, bPanel, rows, panels, k, _, _ int, add bool) {
	const depth = 64
	var wide [depth * panel]float32
	for p := range panels {
		for i := 0; i < k; i += depth {
			n := min(depth, k-i)
			unpairGo(wide[:], b[p*bPanel+i/2*panel:], ceilDiv(n, 2))
			denseGo(c[p*panel:], a[i:], wide[:], ldc, lda, 0, rows, 1, n, 0, 0, add || i > 0)
		}
	}
}

// goPaired is denseGo and outerGo for words. It only judges the assembly, since rounded values give the same bits sooner.
var goPaired = pairedLoops{
	dense: func(c, a, b []float32, ldc, lda, bPanel, rows, panels, k, _, _ int, add bool) {
		for p := range panels {
			for r := range rows {
				out := c[r*ldc+p*panel:][:panel]
				if !add {
					clear(out)
				}
				pairedChain(out, a[r*lda:], b[p*bPanel:], 1, k)
			}
		}
	},
	outer: func(c, a, b []float32, cPanel, lda, rows, panels, k int) {
		for p := range panels {
			for r := range rows {
				pairedChain(c[p*cPanel+r*panel:][:panel], a[r:], b[p*k*panel:], lda, k)
			}
		}
	},
}

func pairedChain(c, a, b []float32, lda, k int) {
	for i := range 2 * k {
		for j := range c {
			c[j] += float32(half(a[i/2*lda], i%2) * half(b[i/2*panel+j], i%2))
		}
	}
}
