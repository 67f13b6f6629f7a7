package native

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/kernel"
)

// loaded is a model as it was read or made.
type loaded struct {
	arch      *arch
	weights   *params
	tokenizer *hf.Tokenizer
	digest    string
}

// load reads a Hugging Face model from a folder or the hub.
func load(ctx context.Context, s engine.Settings) (*loaded, error) {
	hub := s.Hub
	if hub == nil {
		hub = hf.NewHub()
	}
	dir, err := hub.Resolve(ctx, s.Model, func(dir string) error {
		_, err := readArch(dir)
		return err
	})
	if err != nil {
		return nil, err
	}
	l := &loaded{}
	if l.arch, err = readArch(dir); err != nil {
		return nil, err
	}
	if l.tokenizer, err = hf.LoadTokenizer(dir); err != nil {
		return nil, err
	}
	if l.tokenizer.Size() > l.arch.Vocab {
		return nil, fmt.Errorf("%s: the tokenizer has %d tokens, but vocab_size in config.json is %d", dir, l.tokenizer.Size(), l.arch.Vocab)
	}
	file, err := hf.OpenWeights(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Shapes come first, so that a wrong config.json cannot ask for memory that the file does not justify.
	tensors := layOut(l.arch, nil).tensors
	if err := cmp.Or(checkTensors(file, tensors), checkNothingLeft(file, tensors)); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	l.weights = newParams(l.arch)
	if err := readTensors(file, l.weights.tensors); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if sum := kernel.SumSquares(l.weights.flat); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, fmt.Errorf("%s: the weights hold a NaN or an infinity", dir)
	}
	l.digest, err = file.Digest()
	return l, err
}

// checkNothingLeft refuses weights that we would silently leave out of the model.
func checkNothingLeft(file *hf.Tensors, tensors []tensor) error {
	for _, name := range file.Names() {
		// Some files repeat a tied head, or keep the rotary table.
		derived := name == "lm_head.weight" || strings.HasSuffix(name, ".inv_freq")
		if !derived && !slices.ContainsFunc(tensors, func(t tensor) bool { return t.name == name }) {
			return fmt.Errorf("the weights hold tensor %s, which config.json has no place for", name)
		}
	}
	return nil
}
