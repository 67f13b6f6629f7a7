package native

import "arlarena/internal/kernel"

// model runs passes of one architecture, with whichever weights it is given. It owns every buffer, and reuses them.
type model struct {
	*arch
	pool  *kernel.Pool
	table *ropeTable
	// byRows gives each thread its own rows to take through a whole stage. That suits weights that stay in cache, where
	// single products are too short to share; otherwise the threads share each product.
	byRows    bool
	usualRows int // in a pass that keeps its activations

	weights *params
	pass    *pass
	cache   *cache // when sampling; nil when the pass holds its whole tree

	kept   []activations // by layer; views of own and shared
	own    []activations
	shared activations

	normed, act rows // scratch
	lastAttn    rows // the wanted rows of the last layer's attention
	final       rows // the last layer's output
	hidden      rows // and its norm, which the heads read

	attention []attentionScratch // by thread
	gradients
}

// activations are what the backward pass needs of a layer. Norms and the gate are cheap, and computed again.
type activations struct {
	input  rows
	qkv    rows // after the head norms and the rotation
	rawQK  rows // before them; Qwen3 only
	attn   rows
	mid    rows // the residual stream after attention
	gateUp rows
}

func (b *activations) resize(a *arch, n int) {
	b.input.resize(n, a.Width)
	b.qkv.resize(n, a.qkvDim())
	if a.qkNorm() {
		b.rawQK.resize(n, a.qkDim())
	}
	b.attn.resize(n, a.qDim())
	b.mid.resize(n, a.Width)
	b.gateUp.resize(n, 2*a.FFN)
}

func (b *activations) discard() {
	for _, r := range []rows{b.input, b.qkv, b.rawQK, b.attn, b.mid, b.gateUp} {
		discard(r.data)
	}
}

// keep says which activations outlive their layer.
type keep int

const (
	keepNothing keep = iota
	keepInputs       // the backward pass runs each layer again
	keepAll
)

func newModel(a *arch, pool *kernel.Pool, usualRows int) *model {
	return &model{
		arch: a, pool: pool, table: newRopeTable(a), usualRows: usualRows,
		byRows:    a.Width*(a.qkvDim()+a.qDim()+3*a.FFN) <= 1<<18,
		kept:      make([]activations, a.Layers),
		own:       make([]activations, a.Layers),
		attention: make([]attentionScratch, pool.Threads()),
	}
}

// stage runs f over rows 0 to n, which must not depend on one another, in the way that byRows chose.
func (m *model) stage(n int, f func(p *kernel.Pool, lo, hi int)) {
	if !m.byRows {
		f(m.pool, 0, n)
		return
	}
	size := min(roundUp(ceilDiv(n, m.pool.Threads()), stripe), 4*stripe)
	m.pool.For(ceilDiv(n, size), func(_, i int) { f(nil, i*size, min(n, (i+1)*size)) })
}

// forward leaves in m.hidden the final hidden state of each wanted row.
func (m *model) forward(w *params, p *pass, c *cache, k keep) {
	m.weights, m.pass, m.cache = w, p, c
	m.allocate(k)
	m.table.extend(p.depth)
	n, last := len(p.tokens), m.Layers-1

	m.stage(n, func(pool *kernel.Pool, lo, hi int) {
		for r := lo; r < hi; r++ {
			w.embed.Lookup(m.kept[0].input.row(r), int(p.tokens[r]))
		}
		m.project(pool, 0, lo, hi)
	})
	for l := range last {
		m.attend(l)
		m.stage(n, func(pool *kernel.Pool, lo, hi int) {
			m.expand(pool, l, lo, hi)
			m.contract(pool, l, m.kept[l+1].input, lo, hi)
			m.project(pool, l+1, lo, hi)
		})
	}
	if len(p.wanted) == 0 {
		return
	}
	m.attend(last)
	m.stage(len(p.wanted), func(pool *kernel.Pool, lo, hi int) {
		m.expand(pool, last, lo, hi)
		m.contract(pool, last, m.final, lo, hi)
		m.norm(m.hidden, m.final, w.norm, lo, hi)
	})
}

func (m *model) allocate(k keep) {
	n := len(m.pass.tokens)
	if k != keepAll {
		m.shared.resize(m.arch, n)
	}
	for l := range m.kept {
		m.kept[l] = m.shared
		switch k {
		case keepInputs:
			m.own[l].input.resize(n, m.Width)
			m.kept[l].input = m.own[l].input
		case keepAll:
			// These are most of the memory. Grown in steps, they would leave as much again as garbage.
			m.own[l].resize(m.arch, max(n, m.usualRows))
			m.own[l].resize(m.arch, n)
			m.kept[l] = m.own[l]
		}
	}
	for i := range m.weights.scratch {
		m.weights.scratch[i].resize(n)
	}
	m.normed.resize(n, m.Width)
	m.act.resize(n, m.FFN)
	wanted := len(m.pass.wanted)
	m.lastAttn.resize(wanted, m.qDim())
	m.final.resize(wanted, m.Width)
	m.hidden.resize(wanted, m.Width)
}

// project takes layer l from its input to rotated queries, keys and values.
func (m *model) project(p *kernel.Pool, l, lo, hi int) {
	w, a := &m.weights.layers[l], &m.kept[l]
	eachStripe(p, lo, hi, func(lo, hi int) { m.norm(m.normed, a.input, w.attnNorm, lo, hi) })
	w.qkv.forward(p, a.qkv, m.normed, lo, hi)
	eachStripe(p, lo, hi, func(lo, hi int) {
		if m.qkNorm() {
			for r := lo; r < hi; r++ {
				copy(a.rawQK.row(r), a.qkv.row(r))
			}
			q := a.qkv.span(lo, hi)
			k := q[m.qDim():]
			kernel.RMSNorm(q, q, w.qNorm, hi-lo, m.Heads, m.qkvDim(), m.NormEps)
			kernel.RMSNorm(k, k, w.kNorm, hi-lo, m.KVHeads, m.qkvDim(), m.NormEps)
		}
		for r := lo; r < hi; r++ {
			cos, sin := m.table.at(m.pass.pos[r])
			kernel.Rope(a.qkv.row(r), m.Heads+m.KVHeads, cos, sin, false)
			if m.cache != nil {
				m.cache.store(l, m.pass.slots[r], a.qkv.row(r)[m.qDim():])
			}
		}
	})
}

// expand takes layer l from its attention to the input of the gate. In the last layer, lo and hi count wanted rows.
func (m *model) expand(p *kernel.Pool, l, lo, hi int) {
	w, a := &m.weights.layers[l], &m.kept[l]
	if l == m.Layers-1 {
		for r := lo; r < hi; r++ {
			copy(m.lastAttn.row(r), a.attn.row(m.source(l, r)))
		}
	}
	w.out.forward(p, a.mid, m.attnOf(l), lo, hi)
	eachStripe(p, lo, hi, func(lo, hi int) {
		// Added afterwards: products summed straight into a large residual would lose their low bits.
		for r := lo; r < hi; r++ {
			kernel.Add(a.mid.row(r), a.input.row(m.source(l, r)))
		}
		m.norm(m.normed, a.mid, w.mlpNorm, lo, hi)
	})
	w.gateUp.forward(p, a.gateUp, m.normed, lo, hi)
}

// contract finishes layer l.
func (m *model) contract(p *kernel.Pool, l int, out rows, lo, hi int) {
	w, a := &m.weights.layers[l], &m.kept[l]
	eachStripe(p, lo, hi, func(lo, hi int) { kernel.SwiGLU(m.act.span(lo, hi), a.gateUp.span(lo, hi), hi-lo, m.FFN) })
	w.down.forward(p, out, m.act, lo, hi)
	eachStripe(p, lo, hi, func(lo, hi int) { kernel.Add(out.span(lo, hi), a.mid.span(lo, hi)) })
}

func (m *model) norm(dst, x rows, w []float32, lo, hi int) {
	kernel.RMSNorm(dst.span(lo, hi), x.span(lo, hi), w, hi-lo, 1, m.Width, m.NormEps)
}

// outputs is how many rows layer l has after attention.
func (m *model) outputs(l int) int {
	if l == m.Layers-1 {
		return len(m.pass.wanted)
	}
	return len(m.pass.tokens)
}

// source is the row of the pass that output r of layer l belongs to.
func (m *model) source(l, r int) int {
	if l == m.Layers-1 {
		return int(m.pass.wanted[r])
	}
	return r
}

// attnOf is layer l's attention, by output row.
func (m *model) attnOf(l int) rows {
	if l == m.Layers-1 {
		return m.lastAttn
	}
	return m.kept[l].attn
}
