package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// projections are the modules that a new adapter changes.
var projections = []string{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}

// lowRank is the LoRA term of a fused projection, scale·B·A·x. A stacks the parts' own; B has each part's on its
// diagonal and zeros elsewhere, so the term is two products however many parts there are.
type lowRank struct {
	a, b   kernel.Matrix
	blocks []tensor // the diagonal of b
	scale  float32
	*lowRankScratch
}

// lowRankScratch holds scale·A·x and the gradient of A·x, by row. The layers share one for each kind of projection.
type lowRankScratch struct{ low, dLow rows }

// newAdapter returns zeroed parameters that are an adapter and a critic alone. Given a base, they can be run: the rest
// of their views are the base's.
func newAdapter(a *arch, config *hf.Adapter, base *params) *params {
	return layOutAdapter(a, config, base, make([]float32, layOutAdapter(a, config, nil, nil).size)).params
}

func layOutAdapter(a *arch, config *hf.Adapter, base *params, flat []float32) *layout {
	if base == nil {
		base = measure(a, form{}).params
	}
	l := &layout{params: &params{
		flat: flat, embed: base.embed, head: base.head, norm: base.norm, layers: slices.Clone(base.layers),
		scratch: make([]lowRankScratch, len(base.layers[0].linears())),
	}}
	for i := range l.layers {
		for kind, f := range l.layers[i].linears() {
			if f.adapter = l.lowRank(f, config); f.adapter != nil {
				f.adapter.lowRankScratch = &l.scratch[kind]
				l.scratch[kind].low.width = max(l.scratch[kind].low.width, f.adapter.a.Out)
			}
		}
	}
	l.addCritic(a)
	return l
}

// lowRank gives a projection its term if any of its parts is adapted. The others' share of it is zero, and stays so.
func (l *layout) lowRank(f *linear, config *hf.Adapter) *lowRank {
	if !slices.ContainsFunc(f.parts, func(p part) bool { return config.Adapts(p.name) }) {
		return nil
	}
	rank, in, out := config.Rank, f.weight.In, f.weight.Out
	t := &lowRank{a: l.matrix(rank*len(f.parts), in, true), b: l.matrix(out, rank*len(f.parts), true), scale: float32(config.Scale())}
	row := 0
	for i, p := range f.parts {
		nameA, nameB := hf.AdapterTensors(p.name)
		b := tensor{name: nameB, shape: []int{p.rows, rank}, matrix: t.b, row: row, column: i * rank, inner: true}
		if config.Adapts(p.name) {
			l.tensors = append(l.tensors, tensor{name: nameA, shape: []int{rank, in}, matrix: t.a, row: i * rank, inner: true}, b)
		}
		t.blocks, row = append(t.blocks, b), row+p.rows
	}
	return t
}

// startAdapter draws A as PEFT does, and leaves B zero so that the model starts as its base.
func startAdapter(p *params, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0x6c6f7261))
	for _, t := range p.tensors {
		if strings.Contains(t.name, "lora_A") {
			values := make([]float32, t.len())
			for i := range values {
				values[i] = float32((2*rng.Float64() - 1) / math.Sqrt(float64(t.shape[1])))
			}
			t.set(0, values)
		}
	}
}

func (s *lowRankScratch) resize(n int) {
	s.low.resize(n, s.low.width)
	s.dLow.resize(n, s.low.width)
}

func (t *lowRank) forward(p *kernel.Pool, y, x rows, lo, hi int) {
	kernel.Forward(p, y.span(lo, hi), t.project(p, x, lo, hi), t.b, hi-lo, true)
}

func (t *lowRank) project(p *kernel.Pool, x rows, lo, hi int) []float32 {
	low := t.low.span(lo, hi)
	kernel.Forward(p, low, x.span(lo, hi), t.a, hi-lo, false)
	rescale(low, t.scale)
	return low
}

func (t *lowRank) backward(p *kernel.Pool, dx, dy rows, lo, hi int) {
	dLow := t.dLow.span(lo, hi)
	kernel.BackwardInput(p, dLow, dy.span(lo, hi), t.b, hi-lo, false)
	rescale(dLow, t.scale)
	kernel.BackwardInput(p, dx.span(lo, hi), dLow, t.a, hi-lo, true)
}

func (t *lowRank) accumulate(p *kernel.Pool, g *lowRank, dy, x rows, n int) {
	kernel.BackwardWeight(p, g.a, t.dLow.span(0, n), x.span(0, n), n)
	kernel.BackwardWeight(p, g.b, dy.span(0, n), t.project(p, x, 0, n), n)
	if len(g.blocks) > 1 {
		// Setting a block clears the rest of its rows, which are not parameters.
		for _, b := range g.blocks {
			values := make([]float32, b.len())
			b.get(0, values)
			b.set(0, values)
		}
	}
}

// merged returns the base's tensors with an adapter added in, computed as they are read.
func merged(base, adapter *params, scale float64) []hf.Tensor {
	out := describe(base.tensors)
	for i, w := range base.tensors {
		nameA, _ := hf.AdapterTensors(strings.TrimSuffix(w.name, ".weight"))
		at := slices.IndexFunc(adapter.tensors, func(t tensor) bool { return t.name == nameA })
		if at < 0 {
			continue
		}
		a, b := adapter.tensors[at], adapter.tensors[at+1]
		rank, in := a.shape[0], a.shape[1]
		out[i].Fill = func(offset int, dst []float32) {
			w.get(offset, dst)
			down, up, sum := make([]float32, a.len()), make([]float32, rank), make([]float32, in)
			a.get(0, down)
			for row := range len(dst) / in {
				b.get((offset/in+row)*rank, up)
				clear(sum)
				for r, x := range up {
					kernel.Axpy(sum, x*float32(scale), down[r*in:][:in])
				}
				kernel.Add(dst[row*in:][:in], sum)
			}
		}
	}
	return out
}
