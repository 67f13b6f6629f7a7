package native

import (
	"fmt"
	"strings"

	"arlarena/internal/kernel"
)

// params is one value for every parameter of a model: its weights, their gradient, or an optimiser moment.
// Every float32 value is a view into flat, so the optimiser need not know the shapes.
type params struct {
	form
	flat, words []float32 // words holds the matrices' bfloat16 values
	matrices    []kernel.Matrix

	embed, head kernel.Matrix // the same matrix when tied
	layers      []layer
	norm        []float32
	critic      []float32 // the value head: Width weights, then a bias. It is last in flat, from criticAt.
	criticAt    int

	tensors []tensor // those in flat, under their Hugging Face names; the critic is not among them
	inner   [][2]int // where in flat the layers' matrices start and end

	scratch []lowRankScratch // an adapter's
}

// layer fuses the projections that share an input, so that each is one product.
type layer struct {
	attnNorm, mlpNorm []float32
	qNorm, kNorm      []float32 // Qwen3 only
	qkv, out          linear
	gateUp, down      linear
}

func (l *layer) linears() []*linear { return []*linear{&l.qkv, &l.out, &l.gateUp, &l.down} }

// tensor ties a name in a weights file to a vector, or to a block of a matrix whose rows hold nothing else.
type tensor struct {
	name   string
	shape  []int
	vector []float32
	matrix kernel.Matrix
	// where the block starts
	row, column int
	inner       bool // it is a layer's matrix
}

func newParams(a *arch, f form) *params {
	l := measure(a, f)
	return layOut(a, f, floats(l.size), floats(l.wordCount)).params
}

// measure gives the shapes and sizes, and no values.
func measure(a *arch, f form) *layout { return layOut(a, f, nil, nil) }

// layout hands out consecutive parts of the buffers.
type layout struct {
	*params
	size, wordCount int
}

func (l *layout) bytes() int { return 4 * (l.size + l.wordCount) }

func layOut(a *arch, f form, flat, words []float32) *layout {
	l := &layout{params: &params{form: f, flat: flat, words: words, layers: make([]layer, a.Layers)}}
	l.embed = l.linear("model.", a.Width, false, part{"embed_tokens", a.Vocab}).weight
	for i := range l.layers {
		prefix := fmt.Sprintf("model.layers.%d.", i)
		attn, mlp, y := prefix+"self_attn.", prefix+"mlp.", &l.layers[i]
		y.attnNorm = l.vector(prefix+"input_layernorm.weight", a.Width)
		y.qkv = l.linear(attn, a.Width, a.AttnBias || a.Type == "qwen2",
			part{"q_proj", a.qDim()}, part{"k_proj", a.kvDim()}, part{"v_proj", a.kvDim()})
		if a.qkNorm() {
			y.qNorm = l.vector(attn+"q_norm.weight", a.HeadDim)
			y.kNorm = l.vector(attn+"k_norm.weight", a.HeadDim)
		}
		y.out = l.linear(attn, a.qDim(), a.AttnBias, part{"o_proj", a.Width})
		y.mlpNorm = l.vector(prefix+"post_attention_layernorm.weight", a.Width)
		y.gateUp = l.linear(mlp, a.Width, a.MLPBias, part{"gate_proj", a.FFN}, part{"up_proj", a.FFN})
		y.down = l.linear(mlp, a.FFN, a.MLPBias, part{"down_proj", a.Width})
	}
	l.norm = l.vector("model.norm.weight", a.Width)
	l.head = l.embed
	if !a.Tied {
		l.head = l.linear("", a.Width, false, part{"lm_head", a.Vocab}).weight
	}
	l.addCritic(a)
	return l
}

func (l *layout) addCritic(a *arch) {
	l.criticAt = l.size
	l.critic = l.take(a.Width + 1)
}

func (l *layout) matrix(out, in int, inner bool) kernel.Matrix {
	m := kernel.Matrix{Out: out, In: in, Round: l.round}
	if !l.narrow {
		if inner {
			l.inner = append(l.inner, [2]int{l.size, l.size + kernel.MatrixLen(out, in)})
		}
		m.Data = l.take(kernel.MatrixLen(out, in))
	}
	if l.packed {
		m.Packed = take(l.words, &l.wordCount, kernel.PackedLen(out, in))
	}
	l.matrices = append(l.matrices, m)
	return m
}

func (l *layout) take(n int) []float32 { return take(l.flat, &l.size, n) }

// take keeps every part on a cache line of its own.
func take(buffer []float32, used *int, n int) []float32 {
	at := *used
	*used += roundUp(n, 16)
	if buffer == nil {
		return nil
	}
	return buffer[at : at+n : at+n]
}

func (l *layout) vector(name string, n int) []float32 {
	v := l.take(n)
	l.tensors = append(l.tensors, tensor{name: name, shape: []int{n}, vector: v})
	return v
}

func (l *layout) linear(prefix string, in int, bias bool, parts ...part) linear {
	out := 0
	for _, p := range parts {
		out += p.rows
	}
	inner := strings.HasPrefix(prefix, "model.layers.")
	f := linear{weight: l.matrix(out, in, inner)}
	if bias {
		f.bias = l.take(out)
	}
	row := 0
	for _, p := range parts {
		l.tensors = append(l.tensors, tensor{name: prefix + p.name + ".weight", shape: []int{p.rows, in}, matrix: f.weight, row: row, inner: inner})
		if bias {
			t := tensor{name: prefix + p.name + ".bias", shape: []int{p.rows}}
			if f.bias != nil {
				t.vector = f.bias[row : row+p.rows]
			}
			l.tensors = append(l.tensors, t)
		}
		f.parts, row = append(f.parts, part{prefix + p.name, p.rows}), row+p.rows
	}
	return f
}

// withCritic lists every tensor that training changes.
func (p *params) withCritic() []tensor {
	return append(p.tensors[:len(p.tensors):len(p.tensors)], p.criticTensor())
}

func (p *params) criticTensor() tensor {
	return tensor{name: "value_head", shape: []int{len(p.critic)}, vector: p.critic}
}

// count is the number of parameters, without the critic.
func (p *params) count() int {
	n := 0
	for _, t := range p.tensors {
		n += t.len()
	}
	return n
}

func (t tensor) len() int {
	n := 1
	for _, d := range t.shape {
		n *= d
	}
	return n
}

// get copies out elements in row-major order; for a matrix they are whole rows.
func (t tensor) get(offset int, dst []float32) {
	if len(t.shape) == 1 {
		copy(dst, t.vector[offset:])
		return
	}
	row := make([]float32, t.matrix.In)
	for n, i := t.shape[1], 0; i < len(dst); i += n {
		t.matrix.Row(row, t.row+(offset+i)/n)
		copy(dst[i:i+n], row[t.column:])
	}
}

// set is the reverse of get.
func (t tensor) set(offset int, src []float32) {
	if len(t.shape) == 1 {
		copy(t.vector[offset:], src)
		return
	}
	row := make([]float32, t.matrix.In)
	for n, i := t.shape[1], 0; i < len(src); i += n {
		copy(row[t.column:], src[i:i+n])
		t.matrix.SetRow(t.row+(offset+i)/n, row)
	}
}

func roundUp(n, to int) int { return ceilDiv(n, to) * to }

func ceilDiv(n, by int) int { return (n + by - 1) / by }
