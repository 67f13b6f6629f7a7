package rollout

import "arlarena/internal/hf"

// Model returns what the chat was made with, for a producer that builds prompts of its own.
func (c *Chat) Model() (tokenizer *hf.Tokenizer, vars map[string]any, context int) {
	return c.tokenizer, c.vars, c.context
}

// Fit returns such a prompt, cut as the chat's own are.
func (c *Chat) Fit(text string, tokens []int32) *Prompt { return fit(text, tokens, c.maxPrompt) }
