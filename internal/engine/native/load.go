package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/internal/engine"
	"arlarena/internal/engine/tiny"
	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// origin is a model that has been found and checked. Its weights are made only once they are known to fit in memory.
type origin struct {
	arch      *arch
	tokenizer *hf.Tokenizer
	digest    string
	isBF16    bool
	fill      func(*params) error // sets the base's weights
	close     func()

	// Under LoRA: what is trained, and how it starts.
	adapter     *hf.Adapter
	fillAdapter func(*params) error
}

// form is that of the weights that fill sets.
func (o *origin) form(f forms) form {
	if o.adapter != nil {
		return f.frozenFrom(o.isBF16)
	}
	return f.policy
}

func makeTiny(shape tiny.Shape, s engine.Settings) (*origin, error) {
	m, err := shape.Make(s)
	if err != nil {
		return nil, err
	}
	fill := func(p *params) error {
		for _, from := range m.Tensors() {
			to := p.tensors[slices.IndexFunc(p.tensors, func(t tensor) bool { return t.name == from.Name })]
			values := make([]float32, to.len())
			from.Fill(0, values)
			to.set(0, values)
		}
		return nil
	}
	a, err := parseArch(m.Config)
	return &origin{arch: a, tokenizer: m.Tokenizer, digest: m.Digest, fill: fill, close: func() {}}, err
}

// find opens the model that the settings name: a Hugging Face model, or a PEFT adapter and its base.
func find(ctx context.Context, s engine.Settings) (_ *origin, err error) {
	given, file, err := hf.OpenAdapter(s.Model)
	if err != nil {
		return nil, err
	}
	if given == nil {
		o, err := findBase(ctx, s.Hub, s.Model)
		if err == nil && s.LoRA.Rank > 0 {
			o.adapter = &hf.Adapter{Base: s.Model, Rank: s.LoRA.Rank, Alpha: s.LoRA.Alpha, Targets: projections}
			o.fillAdapter = func(p *params) error { startAdapter(p, s.Seed); return nil }
		}
		return o, err
	}

	o, err := findBase(ctx, s.Hub, given.Base)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the base of adapter %s: %w", s.Model, err), file.Close())
	}
	closeBase := o.close
	o.close = func() { closeBase(); file.Close() }
	if err := o.takeAdapter(given, file, s); err != nil {
		o.close()
		return nil, fmt.Errorf("%s: %w", s.Model, err)
	}
	return o, nil
}

// takeAdapter goes on training an adapter, or without LoRA merges it into the base.
func (o *origin) takeAdapter(given *hf.Adapter, file *hf.Tensors, s engine.Settings) error {
	if s.LoRA.Rank != 0 && s.LoRA.Rank != given.Rank {
		return fmt.Errorf("the adapter has rank %d: set lora.rank=%[1]d to go on training it, or lora.rank=0 to merge it", given.Rank)
	}
	if err := checkExactly(file, layOutAdapter(o.arch, given, nil, nil).tensors); err != nil {
		return err
	}
	digest, err := file.Digest()
	if err != nil {
		return err
	}
	o.digest += "+" + digest
	if _, err := os.Stat(filepath.Join(s.Model, "tokenizer.json")); err == nil {
		if err := o.loadTokenizer(s.Model); err != nil {
			return err
		}
	}
	fillAdapter := func(p *params) error { return readFinite(file, p, s.Model) }
	if s.LoRA.Rank > 0 {
		o.adapter, o.fillAdapter = given, fillAdapter
		return nil
	}
	fillBase := o.fill
	o.fill = func(base *params) error {
		adapter := newAdapter(o.arch, given, nil)
		if err := cmp.Or(fillBase(base), fillAdapter(adapter)); err != nil {
			return err
		}
		for i, t := range merged(base, adapter, given.Scale()) {
			if strings.Contains(t.Name, ".layers.") {
				values := make([]float32, base.tensors[i].len())
				t.Fill(0, values)
				base.tensors[i].set(0, values)
			}
		}
		return nil
	}
	return nil
}

// findBase opens a model from a folder or the hub.
func findBase(ctx context.Context, hub *hf.Hub, model string) (*origin, error) {
	if hub == nil {
		hub = hf.NewHub()
	}
	o := &origin{}
	dir, err := hub.Resolve(ctx, model, func(dir string) (err error) {
		o.arch, err = readArch(dir)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := o.loadTokenizer(dir); err != nil {
		return nil, err
	}
	file, err := hf.OpenWeights(dir)
	if err != nil {
		return nil, err
	}
	o.fill, o.close = func(p *params) error { return readFinite(file, p, dir) }, func() { file.Close() }
	o.isBF16 = file.AllBF16()
	if err = o.arch.untie(file); err == nil {
		err = checkExactly(file, measure(o.arch, form{}).tensors)
	}
	if err == nil {
		o.digest, err = file.Digest()
	}
	if err != nil {
		o.close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return o, nil
}

// untie gives the model a head of its own if the weights have one that is not the embedding, whatever the config says.
// Merging an adapter leaves such files, and transformers reads them so too.
func (a *arch) untie(file *hf.Tensors) error {
	const head, embedding = "lm_head.weight", "model.embed_tokens.weight"
	shape, ok := file.Shape(head)
	if !ok || !a.Tied {
		return nil
	}
	other, _ := file.Shape(embedding)
	same := slices.Equal(shape, []int{a.Vocab, a.Width}) && slices.Equal(shape, other)
	const chunk = 1 << 16
	x, y := make([]float32, chunk), make([]float32, chunk)
	for at := 0; same && at < a.Vocab*a.Width; at += chunk {
		n := min(chunk, a.Vocab*a.Width-at)
		if err := cmp.Or(file.Read(head, at, x[:n]), file.Read(embedding, at, y[:n])); err != nil {
			return err
		}
		same = slices.Equal(x[:n], y[:n])
	}
	if !same {
		a.Tied, a.raw["tie_word_embeddings"] = false, []byte("false")
	}
	return nil
}

func (o *origin) loadTokenizer(dir string) (err error) {
	if o.tokenizer, err = hf.LoadTokenizer(dir); err == nil && o.tokenizer.Size() > o.arch.Vocab {
		return fmt.Errorf("%s: the tokenizer has %d tokens, but vocab_size in config.json is %d", dir, o.tokenizer.Size(), o.arch.Vocab)
	}
	return err
}

// checkExactly also refuses weights that we would silently leave out of the model.
func checkExactly(file *hf.Tensors, tensors []tensor) error {
	if err := checkTensors(file, tensors); err != nil {
		return err
	}
	for _, name := range file.Names() {
		// Some files repeat a tied head, or keep the rotary table.
		derived := name == "lm_head.weight" || strings.HasSuffix(name, ".inv_freq")
		if !derived && !slices.ContainsFunc(tensors, func(t tensor) bool { return t.name == name }) {
			return fmt.Errorf("the weights hold tensor %s, which the model has no place for", name)
		}
	}
	return nil
}

func readFinite(file *hf.Tensors, p *params, dir string) error {
	sum := 0.0
	if err := readTensors(file, p.tensors, func(values []float32) { sum += kernel.SumSquares(values) }); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("%s: the weights hold a NaN or an infinity", dir)
	}
	return nil
}
