package native

import (
	"math"

	"arlarena/internal/engine"
	"arlarena/internal/kernel"
)

// muon is the room in which a matrix's step is made orthogonal. The matrix is held with its longer side down the rows.
type muon struct {
	step, moment, tall, next []float32
	gram, mix                kernel.Matrix
	square                   []float32
}

// stepMatrices moves the layers' matrices. It reads the gradient and the first moment, before AdamW brings them up to date.
func (e *Engine) stepMatrices(o engine.AdamW, gradScale float64) {
	u, keep := &e.muon, o.Beta1*o.Beta1 // Nesterov's step, in terms of the old moment
	for i, t := range e.policy.tensors {
		if !t.inner {
			continue
		}
		out, in := t.shape[0], t.shape[1]
		u.step, u.moment = room(u.step, out*in), room(u.moment, out*in)
		e.gradient.tensors[i].get(0, u.step)
		e.moment1.tensors[i].get(0, u.moment)
		rescale(u.step, float32((1-keep)*gradScale))
		kernel.Axpy(u.step, float32(keep), u.moment)
		u.orthogonalise(e.model.pool, out, in)

		weights := u.moment
		t.get(0, weights)
		rescale(weights, float32(1-o.Rate*o.MuonDecay))
		kernel.Axpy(weights, float32(-o.Rate*0.2*math.Sqrt(float64(max(out, in)))), u.step)
		t.set(0, weights)
	}
}

// orthogonalise brings the singular values of u.step near 1, by five Newton-Schulz iterations.
func (u *muon) orthogonalise(p *kernel.Pool, out, in int) {
	const a, b, c = 3.4445, -4.7750, 2.0315
	long, short := max(out, in), min(out, in)
	u.tall, u.next, u.square = room(u.tall, out*in), room(u.next, out*in), room(u.square, short*short)
	for _, m := range []*kernel.Matrix{&u.gram, &u.mix} {
		*m = kernel.Matrix{Out: short, In: short, Data: room(m.Data, kernel.MatrixLen(short, short))}
	}
	rescale(u.step, float32(1/max(math.Sqrt(kernel.SumSquares(u.step)), 1e-7)))
	arrange(u.tall, u.step, out, in, out < in)
	for range 5 {
		clear(u.gram.Data)
		clear(u.mix.Data)
		kernel.BackwardWeight(p, u.gram, u.tall, u.tall, long)
		for r := range short {
			u.gram.Row(u.square[r*short:], r)
		}
		kernel.BackwardWeight(p, u.mix, u.square, u.square, short)
		kernel.Axpy(u.mix.Data, b/c, u.gram.Data)
		kernel.Forward(p, u.next, u.tall, u.mix, long, false)
		kernel.Axpy(u.tall, a-1, u.tall)
		kernel.Axpy(u.tall, c, u.next)
	}
	arrange(u.step, u.tall, long, short, out < in)
}

// arrange copies a matrix of the given shape, or its transpose.
func arrange(dst, src []float32, height, width int, transpose bool) {
	if !transpose {
		copy(dst, src)
		return
	}
	for r := range height {
		for c, x := range src[r*width:][:width] {
			dst[c*height+r] = x
		}
	}
}

func rescale(x []float32, by float32) {
	for i := range x {
		x[i] *= by
	}
}
