package native

import "arlarena/internal/kernel"

// linear is a projection with an optional bias and adapter. In the gradient of an adapter it has no weight.
type linear struct {
	weight  kernel.Matrix
	bias    []float32
	parts   []part
	adapter *lowRank
}

// part is a Hugging Face module that fills some rows of a fused projection.
type part struct {
	name string
	rows int
}

// forward sets rows lo to hi of y from the same rows of x.
func (f *linear) forward(p *kernel.Pool, y, x rows, lo, hi int) {
	kernel.Forward(p, y.span(lo, hi), x.span(lo, hi), f.weight, hi-lo, false)
	if f.bias != nil {
		for r := lo; r < hi; r++ {
			kernel.Add(y.row(r), f.bias)
		}
	}
	if f.adapter != nil {
		f.adapter.forward(p, y, x, lo, hi)
	}
}

// backward sets rows lo to hi of the input's gradient.
func (f *linear) backward(p *kernel.Pool, dx, dy rows, lo, hi int) {
	kernel.BackwardInput(p, dx.span(lo, hi), dy.span(lo, hi), f.weight, hi-lo, false)
	if f.adapter != nil {
		f.adapter.backward(p, dx, dy, lo, hi)
	}
}

// accumulate adds to g the gradient from the first n rows, which backward has been through.
func (f *linear) accumulate(p *kernel.Pool, g *linear, dy, x rows, n int) {
	if g.weight.Data != nil {
		kernel.BackwardWeight(p, g.weight, dy.span(0, n), x.span(0, n), n)
	}
	if g.bias != nil {
		for r := range n {
			kernel.Add(g.bias, dy.row(r))
		}
	}
	if f.adapter != nil {
		f.adapter.accumulate(p, g.adapter, dy, x, n)
	}
}
