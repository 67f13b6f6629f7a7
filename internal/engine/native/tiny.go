package native

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"arlarena/internal/hf"
)

// Tiny is the shape of the model that model=tiny makes: a Qwen3 with random weights and the task's own vocabulary.
type Tiny struct {
	Width   int `yaml:"width" doc:"The tiny model's hidden size."`
	Layers  int `yaml:"layers" doc:"The tiny model's layers."`
	Heads   int `yaml:"heads" doc:"The tiny model's attention heads."`
	KVHeads int `yaml:"kv_heads" doc:"The tiny model's key and value heads."`
	FFN     int `yaml:"ffn" doc:"The tiny model's feed-forward size."`
	Context int `yaml:"context" doc:"The tiny model's context length, in tokens."`
}

func (t Tiny) validate() error {
	if err := cmp.Or(
		within("tiny.width", t.Width, 1, 4096), within("tiny.layers", t.Layers, 1, 64), within("tiny.ffn", t.FFN, 1, 16384),
		within("tiny.heads", t.Heads, 1, 64), within("tiny.kv_heads", t.KVHeads, 1, 64), within("tiny.context", t.Context, 1, 1<<20),
	); err != nil {
		return err
	}
	if t.Width%(2*t.Heads) != 0 {
		return fmt.Errorf("engine.tiny.width is %d, want a multiple of twice engine.tiny.heads (%d)", t.Width, t.Heads)
	}
	if t.Heads%t.KVHeads != 0 {
		return fmt.Errorf("engine.tiny.heads is %d, want a multiple of engine.tiny.kv_heads (%d)", t.Heads, t.KVHeads)
	}
	return nil
}

func (t Tiny) make(words []string, seed uint64) (*origin, error) {
	tokenizer, err := hf.NewTokenizer(words)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(map[string]any{
		"architectures": []string{"Qwen3ForCausalLM"}, "model_type": "qwen3", "hidden_act": "silu",
		"vocab_size": tokenizer.Size(), "eos_token_id": tokenizer.EndTokens()[0], "tie_word_embeddings": true,
		"hidden_size": t.Width, "intermediate_size": t.FFN, "num_hidden_layers": t.Layers,
		"num_attention_heads": t.Heads, "num_key_value_heads": t.KVHeads, "head_dim": t.Width / t.Heads,
		"max_position_embeddings": t.Context, "rms_norm_eps": 1e-6,
		"rope_theta": 100.0, // short prompts need nearby positions told apart
	})
	if err != nil {
		return nil, err
	}
	a, err := parseArch(config)
	if err != nil {
		return nil, err
	}
	return &origin{
		arch: a, tokenizer: tokenizer, digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(config, "%q", words))),
		fill: func(p *params) error { randomise(p, seed); return nil }, close: func() {},
	}, nil
}

func randomise(p *params, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0x74696e79))
	for _, t := range p.tensors {
		values := make([]float32, t.len())
		deviation := 0.6 / math.Sqrt(float64(t.shape[len(t.shape)-1]))
		switch {
		case strings.Contains(t.name, "embed_tokens"):
			deviation = 0.1
		case strings.Contains(t.name, "o_proj"), strings.Contains(t.name, "down_proj"):
			deviation *= 0.3 // each layer starts close to the identity
		}
		for i := range values {
			values[i] = 1 // a norm's weight
			if len(t.shape) == 2 {
				values[i] = float32(deviation * rng.NormFloat64())
			}
		}
		t.set(0, values)
	}
}
