package native

import "arlarena/internal/kernel"

// gradients are the buffers of the backward pass. Each holds the loss's derivative for the activation that it names.
type gradients struct {
	dHidden       rows // set by the heads
	dStream       rows // the residual stream between layers
	dMid          rows
	dNormed       rows
	dAct, dGateUp rows
	dAttn         rows
	dLastAttn     rows
	dQKV, dKV     rows
	dRawQK        rows

	normSums, qNormSums, kNormSums stripeSums
	chunks                         []chunk
}

// backward adds to g the gradient that m.dHidden implies. It follows a forward pass with the same k. What is nil
// in g is frozen.
func (m *model) backward(g *params, k keep) {
	n, wanted := len(m.pass.tokens), len(m.pass.wanted)
	m.dStream.resize(n, m.Width)
	m.dMid.resize(n, m.Width)
	m.dNormed.resize(n, m.Width)
	m.dAct.resize(n, m.FFN)
	m.dGateUp.resize(n, 2*m.FFN)
	m.dAttn.resize(n, m.qDim())
	m.dLastAttn.resize(wanted, m.qDim())
	m.dQKV.resize(n, m.qkvDim())
	m.dKV.resize(m.cutChunks(), 2*m.kvDim())
	if m.qkNorm() {
		m.dRawQK.resize(n, m.qkDim())
	}

	m.normSums.reset(wanted, m.Width)
	eachStripe(m.pool, 0, wanted, func(lo, hi int) {
		m.normBackward(m.dStream, m.dHidden, m.final, m.weights.norm, lo, hi, false)
	})
	m.normSums.addTo(g.norm)

	for l := m.Layers - 1; l >= 0; l-- {
		if k == keepInputs && l < m.Layers-1 {
			m.stage(n, func(p *kernel.Pool, lo, hi int) { m.project(p, l, lo, hi) })
			m.attend(l)
			m.stage(n, func(p *kernel.Pool, lo, hi int) { m.expand(p, l, lo, hi) })
		}
		m.mlpBackward(&g.layers[l], l)
		m.attendBackward(l)
		m.projectBackward(&g.layers[l], l)
	}
	for r, token := range m.pass.tokens {
		// As in transformers, looking up the padding token has no gradient, even where it is a real token too.
		if g.embed.Data != nil && token != m.Padding {
			g.embed.AddRow(int(token), m.dStream.row(r))
		}
	}
}

// mlpBackward undoes contract and expand. It leaves m.dAttn, and in m.dStream what flows round the attention.
func (m *model) mlpBackward(g *layer, l int) {
	w, a, n, last := &m.weights.layers[l], &m.kept[l], m.outputs(l), l == m.Layers-1
	dAttn := m.dAttn
	if last {
		dAttn = m.dLastAttn
	}
	m.normSums.reset(n, m.Width)
	m.stage(n, func(p *kernel.Pool, lo, hi int) {
		w.down.backward(p, m.dAct, m.dStream, lo, hi)
		eachStripe(p, lo, hi, func(lo, hi int) {
			kernel.SwiGLU(m.act.span(lo, hi), a.gateUp.span(lo, hi), hi-lo, m.FFN)
			kernel.SwiGLUBackward(m.dGateUp.span(lo, hi), m.dAct.span(lo, hi), a.gateUp.span(lo, hi), hi-lo, m.FFN)
		})
		w.gateUp.backward(p, m.dNormed, m.dGateUp, lo, hi)
		eachStripe(p, lo, hi, func(lo, hi int) {
			m.norm(m.normed, a.mid, w.mlpNorm, lo, hi)
			copy(m.dMid.span(lo, hi), m.dStream.span(lo, hi))
			m.normBackward(m.dMid, m.dNormed, a.mid, w.mlpNorm, lo, hi, true)
		})
		w.out.backward(p, dAttn, m.dMid, lo, hi)
	})
	m.normSums.addTo(g.mlpNorm)
	w.down.accumulate(m.pool, &g.down, m.dStream, m.act, n)
	w.gateUp.accumulate(m.pool, &g.gateUp, m.dGateUp, m.normed, n)
	w.out.accumulate(m.pool, &g.out, m.dMid, m.attnOf(l), n)

	if !last {
		m.dStream, m.dMid = m.dMid, m.dStream
		return
	}
	clear(m.dStream.data)
	clear(m.dAttn.data)
	for r, row := range m.pass.wanted {
		copy(m.dStream.row(int(row)), m.dMid.row(r))
		copy(m.dAttn.row(int(row)), dAttn.row(r))
	}
}

// projectBackward undoes project, adding to m.dStream.
func (m *model) projectBackward(g *layer, l int) {
	w, a, n := &m.weights.layers[l], &m.kept[l], len(m.pass.tokens)
	m.normSums.reset(n, m.Width)
	if m.qkNorm() {
		m.qNormSums.reset(n, m.HeadDim)
		m.kNormSums.reset(n, m.HeadDim)
	}
	m.stage(n, func(p *kernel.Pool, lo, hi int) {
		eachStripe(p, lo, hi, func(lo, hi int) {
			for r := lo; r < hi; r++ {
				copy(m.dQKV.row(r)[m.qDim():], m.dKV.row(r))
				cos, sin := m.table.at(m.pass.pos[r])
				kernel.Rope(m.dQKV.row(r), m.Heads+m.KVHeads, cos, sin, true)
			}
			if m.qkNorm() {
				m.headNormsBackward(w, a, lo, hi)
			}
		})
		w.qkv.backward(p, m.dNormed, m.dQKV, lo, hi)
		eachStripe(p, lo, hi, func(lo, hi int) {
			m.norm(m.normed, a.input, w.attnNorm, lo, hi)
			m.normBackward(m.dStream, m.dNormed, a.input, w.attnNorm, lo, hi, true)
		})
	})
	m.normSums.addTo(g.attnNorm)
	if m.qkNorm() {
		m.qNormSums.addTo(g.qNorm)
		m.kNormSums.addTo(g.kNorm)
	}
	w.qkv.accumulate(m.pool, &g.qkv, m.dQKV, m.normed, n)
}

// headNormsBackward undoes Qwen3's query and key norms on one stripe of m.dQKV.
func (m *model) headNormsBackward(w *layer, a *activations, lo, hi int) {
	// The kernel wants the gradient at the stride of the input.
	for r := lo; r < hi; r++ {
		copy(m.dRawQK.row(r), m.dQKV.row(r))
	}
	dQ, q := m.dRawQK.span(lo, hi), a.rawQK.span(lo, hi)
	dK, k := dQ[m.qDim():], q[m.qDim():]
	kernel.RMSNormBackward(dQ, m.qNormSums.of(lo), dQ, q, w.qNorm, hi-lo, m.Heads, m.qkDim(), m.NormEps, false)
	kernel.RMSNormBackward(dK, m.kNormSums.of(lo), dK, k, w.kNorm, hi-lo, m.KVHeads, m.qkDim(), m.NormEps, false)
	for r := lo; r < hi; r++ {
		copy(m.dQKV.row(r), m.dRawQK.row(r))
	}
}

// normBackward undoes norm on one stripe.
func (m *model) normBackward(dx, dy, x rows, w []float32, lo, hi int, add bool) {
	kernel.RMSNormBackward(dx.span(lo, hi), m.normSums.of(lo), dy.span(lo, hi), x.span(lo, hi), w, hi-lo, 1, m.Width, m.NormEps, add)
}
