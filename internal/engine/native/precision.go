package native

import (
	"slices"

	"arlarena/internal/kernel"
)

// form is how a whole model's matrices are held. Vectors, and an adapter's matrices, are always float32.
type form struct {
	narrow bool // there are no float32 values, so the matrices cannot be trained
	packed bool // there are bfloat16 values, which products read
	round  bool // products round their other operands to bfloat16
}

// forms are those of an engine's weights.
type forms struct{ policy, frozen, gradient form }

func formsOf(dtype string) forms {
	if dtype != "bfloat16" {
		return forms{}
	}
	return forms{policy: form{packed: true, round: true}, frozen: form{narrow: true, packed: true, round: true}, gradient: form{round: true}}
}

// frozenFrom is the form for weights that will not change. If they are bfloat16 already, they lose nothing by staying so.
func (f forms) frozenFrom(isBF16 bool) form {
	if isBF16 {
		f.frozen.narrow, f.frozen.packed = true, true
	}
	return f.frozen
}

func (p *params) isBF16() bool {
	return !slices.ContainsFunc(p.matrices, func(m kernel.Matrix) bool { return !kernel.IsBF16(m.Data) })
}

// repack brings the bfloat16 values up to date with the float32 ones.
func (p *params) repack(pool *kernel.Pool) {
	if p.packed && !p.narrow {
		for _, m := range p.matrices {
			kernel.Pack(pool, m, m)
		}
	}
}

// copyFrom takes the values of trainable parameters of the same shape.
func (p *params) copyFrom(pool *kernel.Pool, src *params) {
	if !p.narrow {
		copy(p.flat, src.flat)
		return
	}
	for i, m := range p.matrices {
		kernel.Pack(pool, m, src.matrices[i])
	}
	from := src.withCritic()
	for i, t := range p.withCritic() {
		copy(t.vector, from[i].vector)
	}
}
