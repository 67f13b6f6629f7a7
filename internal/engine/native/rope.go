package native

import (
	"cmp"
	"fmt"
	"math"
)

// ropeConfig is config.json's description of the rotary position embedding.
type ropeConfig struct {
	Type     string  `json:"rope_type"`
	OldType  string  `json:"type"`
	Theta    float64 `json:"rope_theta"`
	Factor   float64 `json:"factor"`
	LowFreq  float64 `json:"low_freq_factor"`
	HighFreq float64 `json:"high_freq_factor"`
	Original float64 `json:"original_max_position_embeddings"`
}

func (r ropeConfig) kind() string { return cmp.Or(r.Type, r.OldType, "default") }

func (r ropeConfig) check() error {
	ok := r.Theta > 0
	switch r.kind() {
	case "default":
	case "linear":
		ok = ok && r.Factor > 0
	case "llama3":
		ok = ok && r.Factor > 0 && r.LowFreq > 0 && r.HighFreq > r.LowFreq && r.Original > 0
	default:
		return fmt.Errorf("unsupported rope scaling %q; default, linear and llama3 are supported", r.kind())
	}
	if !ok {
		return fmt.Errorf("rope_theta or a parameter of rope scaling %q is missing or out of range", r.kind())
	}
	return nil
}

// frequency is the angle per position of pair i. It rounds to float32 where transformers does, since a last-place
// difference here grows with the position.
func (r ropeConfig) frequency(i, dim int) float32 {
	f := 1 / float32(math.Pow(r.Theta, float64(float32(2*i)/float32(dim))))
	switch r.kind() {
	case "linear":
		return f / float32(r.Factor)
	case "llama3":
		turns := r.Original * float64(f) / (2 * math.Pi)
		keep := min(max((turns-r.LowFreq)/(r.HighFreq-r.LowFreq), 0), 1)
		return float32(float64(f) * (keep + (1-keep)/r.Factor))
	}
	return f
}

// ropeTable holds cosines and sines for the positions seen so far; a model's whole context would often be far more.
type ropeTable struct {
	freq     []float32
	cos, sin []float32
}

func newRopeTable(a *arch) *ropeTable {
	t := &ropeTable{freq: make([]float32, a.HeadDim/2)}
	for i := range t.freq {
		t.freq[i] = a.rope.frequency(i, a.HeadDim)
	}
	return t
}

func (t *ropeTable) extend(positions int) {
	for pos := len(t.cos) / len(t.freq); pos < positions; pos++ {
		for _, f := range t.freq {
			sin, cos := math.Sincos(float64(float32(pos) * f))
			t.cos, t.sin = append(t.cos, float32(cos)), append(t.sin, float32(sin))
		}
	}
}

func (t *ropeTable) at(pos int32) (cos, sin []float32) {
	n := len(t.freq)
	return t.cos[int(pos)*n:][:n], t.sin[int(pos)*n:][:n]
}
