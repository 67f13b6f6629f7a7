package rollout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/hf"
)

// ImagePrompt renders messages in which [env.ImageMark] stands for a PNG file. The chat template writes the model's own
// placeholder there, as it does in transformers.
func (c *Chat) ImagePrompt(messages []env.Message, png []byte) (*Prompt, error) {
	converted, marks := make([]hf.Message, len(messages)), 0
	for i, m := range messages {
		converted[i] = hf.Message{Role: m.Role, Content: m.Content}
		marks += strings.Count(m.Content, env.ImageMark)
		if before, after, found := strings.Cut(m.Content, env.ImageMark); found {
			type part = map[string]string
			parts := []part{{"type": "text", "text": before}, {"type": "image"}, {"type": "text", "text": after}}
			var err error
			if converted[i].Extra, err = json.Marshal(map[string]any{"content": parts}); err != nil {
				return nil, err
			}
		}
	}
	if marks != 1 {
		return nil, fmt.Errorf("a prompt with an image needs one %s, and this has %d", env.ImageMark, marks)
	}
	text, err := c.tokenizer.Render(converted, hf.ChatOptions{AddGenerationPrompt: true, Vars: c.vars})
	if err != nil {
		return nil, fmt.Errorf("the model's chat template cannot show an image: %w", err)
	}
	p := fit(text, c.tokenizer.Encode(text), c.maxPrompt)
	at := slices.IndexFunc(p.Tokens, func(id int32) bool {
		return slices.Contains(imagePlaceholders, c.tokenizer.Decode([]int32{id}, false))
	})
	switch {
	case at < 0 && p.Cut:
		return nil, errors.New("the prompt is too long, and cutting it loses the image; raise rollout.max_prompt_tokens")
	case at < 0:
		return nil, fmt.Errorf("the model's chat template writes none of the image tokens %v; is it a vision model?", imagePlaceholders)
	}
	p.Image = &engine.Image{At: at, PNG: png}
	return p, nil
}

// imagePlaceholders are the tokens that vision models replace by an image: Qwen's, and those of LLaVA and its kin.
var imagePlaceholders = []string{"<|image_pad|>", "<image>", "<|image|>"}
