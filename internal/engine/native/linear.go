package native

import "arlarena/internal/kernel"

// linear is a projection with an optional bias.
type linear struct {
	weight kernel.Matrix
	bias   []float32
}

// forward sets rows lo to hi of y from the same rows of x.
func (f linear) forward(p *kernel.Pool, y, x rows, lo, hi int) {
	kernel.Forward(p, y.span(lo, hi), x.span(lo, hi), f.weight, hi-lo, false)
	if f.bias != nil {
		for r := lo; r < hi; r++ {
			kernel.Add(y.row(r), f.bias)
		}
	}
}

// backward sets rows lo to hi of the input's gradient.
func (f linear) backward(p *kernel.Pool, dx, dy rows, lo, hi int) {
	kernel.BackwardInput(p, dx.span(lo, hi), dy.span(lo, hi), f.weight, hi-lo, false)
}

// accumulate treats f as a gradient, and adds that of the first n rows to it.
func (f linear) accumulate(p *kernel.Pool, dy, x rows, n int) {
	kernel.BackwardWeight(p, f.weight, dy.span(0, n), x.span(0, n), n)
	if f.bias != nil {
		for r := range n {
			kernel.Add(f.bias, dy.row(r))
		}
	}
}
