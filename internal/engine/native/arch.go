package native

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"arlarena/internal/hf"
)

// arch is the shape of a decoder, read from a Hugging Face config.json.
type arch struct {
	Type       string  `json:"model_type"`
	Vocab      int     `json:"vocab_size"`
	Width      int     `json:"hidden_size"`
	FFN        int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	KVHeads    int     `json:"num_key_value_heads"`
	HeadDim    int     `json:"head_dim"`
	Context    int     `json:"max_position_embeddings"`
	NormEps    float32 `json:"rms_norm_eps"`
	Tied       bool    `json:"tie_word_embeddings"`
	AttnBias   bool    `json:"attention_bias"`
	MLPBias    bool    `json:"mlp_bias"`
	Activation string  `json:"hidden_act"`
	Padding    int32   `json:"pad_token_id"` // -1 for none

	// transformers 4 writes the first two; version 5 folds them into the third.
	Theta       float64     `json:"rope_theta"`
	RopeScaling *ropeConfig `json:"rope_scaling"`
	RopeParams  *ropeConfig `json:"rope_parameters"`

	// Read only to be refused.
	SlidingWindow bool           `json:"use_sliding_window"`
	Quantization  map[string]any `json:"quantization_config"`

	rope ropeConfig
	raw  map[string]json.RawMessage // the whole file, for export
}

func (a *arch) qDim() int   { return a.Heads * a.HeadDim }
func (a *arch) kvDim() int  { return a.KVHeads * a.HeadDim }
func (a *arch) qkDim() int  { return a.qDim() + a.kvDim() }
func (a *arch) qkvDim() int { return a.qDim() + 2*a.kvDim() }

// group is how many query heads share a key and value head.
func (a *arch) group() int { return a.Heads / a.KVHeads }

func (a *arch) qkNorm() bool { return a.Type == "qwen3" }

func readArch(dir string) (*arch, error) {
	path := filepath.Join(dir, "config.json")
	var data json.RawMessage
	if err := hf.ReadJSON(path, &data); err != nil {
		return nil, err
	}
	a, err := parseArch(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// parseArch fills in what the file leaves out as transformers does.
func parseArch(data []byte) (*arch, error) {
	a := &arch{NormEps: 1e-6, Activation: "silu", Theta: 10000, Context: 32768, Padding: -1}
	if err := json.Unmarshal(data, &a.raw); err != nil {
		return nil, err
	}
	// The type comes first: another architecture's fields need not have our types.
	if json.Unmarshal(a.raw["model_type"], &a.Type) != nil {
		return nil, errors.New("no model_type; the native engine runs qwen3, qwen2 and llama")
	}
	switch a.Type {
	case "qwen3":
		a.HeadDim = 128
	case "qwen2":
	case "llama":
		a.Context = 2048
	default:
		return nil, fmt.Errorf("unsupported architecture %q; the native engine runs qwen3, qwen2 and llama", a.Type)
	}
	if err := json.Unmarshal(data, a); err != nil {
		return nil, err
	}
	if a.KVHeads == 0 {
		a.KVHeads = a.Heads
	}
	if a.HeadDim == 0 && a.Heads > 0 {
		a.HeadDim = a.Width / a.Heads
	}
	a.MLPBias = a.MLPBias && a.Type == "llama"
	a.AttnBias = a.AttnBias && a.Type != "qwen2"
	for _, r := range []*ropeConfig{a.RopeParams, a.RopeScaling} {
		if r != nil {
			a.rope = *r
		}
	}
	if a.rope.Theta == 0 {
		a.rope.Theta = a.Theta
	}
	return a, a.check()
}

func (a *arch) check() error {
	for _, size := range []struct {
		key        string
		value, max int
	}{
		{"vocab_size", a.Vocab, 1 << 22}, {"hidden_size", a.Width, 1 << 16}, {"intermediate_size", a.FFN, 1 << 18},
		{"num_hidden_layers", a.Layers, 1 << 10}, {"num_attention_heads", a.Heads, 1 << 10},
		{"num_key_value_heads", a.KVHeads, 1 << 10}, {"head_dim", a.HeadDim, 1 << 10},
		{"max_position_embeddings", a.Context, 1 << 30},
	} {
		if size.value < 1 || size.value > size.max {
			return fmt.Errorf("%s is %d, want 1 to %d", size.key, size.value, size.max)
		}
	}
	switch {
	case a.Heads%a.KVHeads != 0:
		return fmt.Errorf("num_attention_heads (%d) is not a multiple of num_key_value_heads (%d)", a.Heads, a.KVHeads)
	case a.HeadDim%2 != 0:
		return fmt.Errorf("head_dim is %d, and rotary embeddings need it even", a.HeadDim)
	case a.NormEps < 0:
		return fmt.Errorf("rms_norm_eps is %g, and cannot be negative", a.NormEps)
	case a.Activation != "silu" && a.Activation != "swish":
		return fmt.Errorf("unsupported hidden_act %q; only silu is", a.Activation)
	case a.SlidingWindow:
		return errors.New("use_sliding_window is not supported")
	case a.Quantization != nil:
		return errors.New("quantized weights (quantization_config) cannot be trained; use the float16, bfloat16 or float32 release")
	}
	return a.rope.check()
}

// write saves the config as it was read, but for the precision: exported weights are float32.
func (a *arch) write(dir string) error {
	out := map[string]any{"dtype": "float32", "torch_dtype": "float32"}
	for key, value := range a.raw {
		if out[key] == nil {
			out[key] = value
		}
	}
	data, err := json.MarshalIndent(out, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.json"), append(data, '\n'), 0o644)
}
