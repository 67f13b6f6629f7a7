package kernel

// mixKeys is how many rows Mix takes at a time, so that they stay in cache for every tile of the output.
const mixKeys = 128

// Dots computes s[r][j] = q[r]·row j, where row j is kv[idx[j]*stride:][:dim] and q is m dense rows of dim. The rows of
// s start ld apart and are padded to a multiple of 16 entries; the padding may be overwritten.
func Dots(s []float32, ld int, q []float32, m, dim int, kv []float32, stride int, idx []int32) {
	require(active.attentionFits(s, ld, q, m, dim, kv, stride, idx), "Dots")
	if m > 0 && len(idx) > 0 {
		forHead(dim).dots(s, q, kv, idx, ld, stride, m, dim)
	}
}

// Mix computes out[r] = Σ s[r][j]·row j in order of j, so trailing zeros in s change nothing. Shapes are as in Dots.
func Mix(out []float32, m, dim int, s []float32, ld int, kv []float32, stride int, idx []int32) {
	require(active.attentionFits(s, ld, out, m, dim, kv, stride, idx), "Mix")
	if m == 0 || len(idx) == 0 {
		clear(out[:m*dim])
		return
	}
	for j := 0; j < len(idx); j += mixKeys {
		forHead(dim).mix(out, s[j:], kv, idx[j:min(j+mixKeys, len(idx))], ld, stride, m, dim, j > 0)
	}
}

// Scatter computes row j += Σ s[r][j]·q[r] in order of r. Shapes are as in Dots, and the rows must not overlap.
func Scatter(kv []float32, stride int, idx []int32, s []float32, ld int, q []float32, m, dim int) {
	require(active.attentionFits(s, ld, q, m, dim, kv, stride, idx), "Scatter")
	if m > 0 && len(idx) > 0 {
		forHead(dim).scatter(kv, s, q, idx, ld, stride, m, dim)
	}
}

// forHead returns the set for heads of this size: the assembly works on whole panels.
func forHead(dim int) *set {
	if dim%panel != 0 {
		return &goSet
	}
	return active
}

func (s *set) attentionFits(scores []float32, ld int, q []float32, m, dim int, kv []float32, stride int, idx []int32) bool {
	used := roundUp(len(idx), panel)
	return dim > 0 && ld >= used && holds(scores, m, ld, used) && holds(q, m, dim, dim) &&
		(len(idx) == 0 || holds(kv, int(min(s.maxIndex(idx), 1<<31-1))+1, stride, dim))
}

// CausalSoftmax works on tokens*group rows that start ld apart. Each of the group rows of token t becomes
// softmax(scale·s) over its first first+t entries, and then zeros up to first+tokens-1 rounded up to 16.
func CausalSoftmax(s []float32, ld, tokens, group, first int, scale float32) {
	used := roundUp(first+tokens-1, panel)
	require(first > 0 && uint64(tokens|group|first) < 1<<31 && ld >= used && holds(s, tokens*group, ld, used), "CausalSoftmax")
	if tokens > 0 && group > 0 {
		active.softmax(s, ld, tokens, group, first, used, scale)
	}
}

// SoftmaxBackward computes ds = scale·p·(ds − Σ p·ds) over the first n entries of m rows that start ld apart.
func SoftmaxBackward(ds, p []float32, ld, m, n int, scale float32) {
	require(ld >= n && holds(ds, m, ld, n) && holds(p, m, ld, n), "SoftmaxBackward")
	if m > 0 && n > 0 {
		active.softmaxBackward(ds, p, ld, m, n, scale)
	}
}
