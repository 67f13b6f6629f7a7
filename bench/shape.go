package main

import (
	"cmp"
	"path/filepath"

	"arlarena/internal/hf"
)

// shape is what a model's config says of its size.
type shape struct {
	Width   float64 `json:"hidden_size"`
	FFN     float64 `json:"intermediate_size"`
	Layers  float64 `json:"num_hidden_layers"`
	Heads   float64 `json:"num_attention_heads"`
	KVHeads float64 `json:"num_key_value_heads"`
	HeadDim float64 `json:"head_dim"`
	Vocab   float64 `json:"vocab_size"`
	Tied    bool    `json:"tie_word_embeddings"`
}

func readShape(dir string) (s shape, err error) {
	err = hf.ReadJSON(filepath.Join(dir, "config.json"), &s)
	s.HeadDim, s.KVHeads = cmp.Or(s.HeadDim, s.Width/s.Heads), cmp.Or(s.KVHeads, s.Heads)
	return s, err
}

// multiplied counts the weights that every scored token is multiplied by.
func (s shape) multiplied() float64 {
	return s.Width * (s.Layers*(2*(s.Heads+s.KVHeads)*s.HeadDim+3*s.FFN) + s.Vocab)
}

// weights leaves out the norms and biases.
func (s shape) weights() float64 {
	if s.Tied {
		return s.multiplied()
	}
	return s.multiplied() + s.Width*s.Vocab
}

// trainingFlops counts the products that a forward and a backward pass over n scored tokens cannot do without.
func (s shape) trainingFlops(n float64) float64 {
	attention := s.Layers * s.Heads * s.HeadDim * n * (n + 1) // two products over the causal half
	return 3 * 2 * (n*s.multiplied() + attention)
}
