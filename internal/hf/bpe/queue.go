package bpe

// mergeQueue is a min-heap of (rank, position). container/heap would allocate for each entry.
type mergeQueue []int64

func (q *mergeQueue) push(rank, at int32) {
	h := append(*q, int64(rank)<<32|int64(at))
	for i := len(h) - 1; i > 0 && h[i] < h[(i-1)/2]; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	*q = h
}

func (q *mergeQueue) pop() (rank, at int32) {
	h := *q
	top, last := h[0], len(h)-1
	h[0], h = h[last], h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1] < h[child] {
			child++
		}
		if h[i] <= h[child] {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	*q = h
	return int32(top >> 32), int32(top)
}
