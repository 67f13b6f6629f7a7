package native

import (
	"math"

	"arlarena/internal/kernel"
)

// attentionScratch is one thread's room for one block and one key head. Its rows run over the block's tokens and, within
// a token, the query heads that share the key head.
type attentionScratch struct {
	q, out, dOut  []float32 // rows × HeadDim
	probs, dProbs []float32 // rows × path
	targets       []int32
	_             [64]byte // keeps threads off each other's cache lines
}

// blockLen is the most tokens in a block: enough query rows to reuse each key, few enough to stay in cache.
func (a *arch) blockLen() int { return max(1, 24/a.group()) }

func (a *arch) scoreScale() float32 { return float32(1 / math.Sqrt(float64(a.HeadDim))) }

// keysValues returns head h's keys and values in layer l, as buffers indexed by slot.
func (m *model) keysValues(l, h int) (k, v []float32, stride int) {
	if m.cache != nil {
		return m.cache.part(l, h), m.cache.part(l, m.KVHeads+h), m.HeadDim
	}
	k = m.kept[l].qkv.data[m.qDim()+h*m.HeadDim:]
	return k, k[m.kvDim():], m.qkvDim()
}

// idle reports that nothing reads block b's attention in layer l.
func (m *model) idle(l int, b *block) bool { return l == m.Layers-1 && !b.wanted }

// attend sets layer l's attention for every row.
func (m *model) attend(l int) {
	blocks := m.pass.blocks
	size := ceilDiv(len(blocks), 4*m.pool.Threads())
	m.pool.For(ceilDiv(len(blocks), size)*m.KVHeads, func(worker, task int) {
		s, h, first := &m.attention[worker], task%m.KVHeads, task/m.KVHeads*size
		_, v, stride := m.keysValues(l, h)
		for i := first; i < min(first+size, len(blocks)); i++ {
			b := &blocks[i]
			if m.idle(l, b) {
				continue
			}
			n, ld := m.attentionWeights(s, l, h, b)
			s.out = room(s.out, n*m.HeadDim)
			kernel.Mix(s.out, n, m.HeadDim, s.probs, ld, v, stride, b.path)
			m.putHeads(m.kept[l].attn, s.out, h, b)
		}
	})
}

// attentionWeights fills s.q and s.probs, and returns their number of rows and the stride of s.probs.
func (m *model) attentionWeights(s *attentionScratch, l, h int, b *block) (n, ld int) {
	n, ld = b.n*m.group(), roundUp(len(b.path), 16)
	k, _, stride := m.keysValues(l, h)
	s.q = m.getHeads(s.q, m.kept[l].qkv, h, b)
	s.probs = room(s.probs, n*ld)
	kernel.Dots(s.probs, ld, s.q, n, m.HeadDim, k, stride, b.path)
	kernel.CausalSoftmax(s.probs, ld, b.n, m.group(), len(b.path)-b.n+1, m.scoreScale())
	return n, ld
}

// getHeads gathers into dst the query heads of key head h from the rows of block b.
func (m *model) getHeads(dst []float32, src rows, h int, b *block) []float32 {
	width := m.group() * m.HeadDim
	dst = room(dst, b.n*width)
	for t := range b.n {
		copy(dst[t*width:][:width], src.row(b.row + t)[h*width:])
	}
	return dst
}

// putHeads is the reverse of getHeads.
func (m *model) putHeads(dst rows, src []float32, h int, b *block) {
	width := m.group() * m.HeadDim
	for t := range b.n {
		copy(dst.row(b.row + t)[h*width:], src[t*width:][:width])
	}
}

// chunk is a run of blocks whose attention one thread differentiates. A tree's rows are in depth-first order, so the
// only earlier rows that a chunk reaches are the ancestors of its first row. It adds their gradients to spare rows of
// its own, which are merged in order afterwards: no two threads write one row, and no sum depends on the threads.
type chunk struct {
	blocks    []block
	ancestors []int32
	spare     int // the first spare row
}

// cutChunks fills m.chunks and returns the number of rows, spare ones included.
func (m *model) cutChunks() int {
	const most = 32
	n, blocks := len(m.pass.tokens), m.pass.blocks
	// Long paths get long chunks, which keeps the spare rows within a few times the real ones.
	size := max(4*stripe, m.pass.depth/4, n/most)
	m.chunks = m.chunks[:0]
	total := n
	for len(blocks) > 0 {
		first, end := blocks[0], 1
		for end < len(blocks) && blocks[end].row-first.row < size {
			end++
		}
		c := chunk{blocks: blocks[:end], ancestors: first.path[:len(first.path)-first.n], spare: total}
		m.chunks, blocks, total = append(m.chunks, c), blocks[end:], total+len(c.ancestors)
	}
	return total
}

// attendBackward turns m.dAttn into the query columns of m.dQKV, and m.dKV.
func (m *model) attendBackward(l int) {
	clear(m.dKV.data)
	m.pool.For(len(m.chunks)*m.KVHeads, func(worker, task int) {
		c := &m.chunks[task/m.KVHeads]
		for i := range c.blocks {
			m.blockBackward(&m.attention[worker], l, task%m.KVHeads, c, &c.blocks[i])
		}
	})
	for _, c := range m.chunks {
		for i, row := range c.ancestors {
			kernel.Add(m.dKV.row(int(row)), m.dKV.row(c.spare+i))
		}
	}
}

func (m *model) blockBackward(s *attentionScratch, l, h int, c *chunk, b *block) {
	dim := m.HeadDim
	s.out = room(s.out, b.n*m.group()*dim)
	if m.idle(l, b) {
		clear(s.out)
		m.putHeads(m.dQKV, s.out, h, b)
		return
	}
	s.targets = append(s.targets[:0], b.path...)
	for i := 0; int(s.targets[i]) < c.blocks[0].row; i++ {
		s.targets[i] = int32(c.spare + i)
	}
	k, v, stride := m.keysValues(l, h)
	dK := m.dKV.data[h*dim:]
	n, ld := m.attentionWeights(s, l, h, b)
	s.dOut = m.getHeads(s.dOut, m.dAttn, h, b)
	s.dProbs = room(s.dProbs, n*ld)

	kernel.Scatter(dK[m.kvDim():], m.dKV.width, s.targets, s.probs, ld, s.dOut, n, dim)
	kernel.Dots(s.dProbs, ld, s.dOut, n, dim, v, stride, b.path)
	kernel.SoftmaxBackward(s.dProbs, s.probs, ld, n, len(b.path), m.scoreScale())
	kernel.Scatter(dK, m.dKV.width, s.targets, s.dProbs, ld, s.q, n, dim)
	kernel.Mix(s.out, n, dim, s.dProbs, ld, k, stride, b.path)
	m.putHeads(m.dQKV, s.out, h, b)
}

// room returns a slice of n undefined elements, in s's memory if it is large enough.
func room[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}
