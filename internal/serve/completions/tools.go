package completions

import (
	"encoding/json"
	"fmt"
	"strings"

	"arlarena/internal/seed"
)

// Calls are read in the form that Qwen's and Hermes's templates teach: a JSON object between these tags.
const (
	callOpens  = "<tool_call>"
	callCloses = "</tool_call>"
)

type toolCall struct {
	Index    *int   `json:"index,omitempty"` // in a stream
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name string `json:"name"`
		// Arguments is an object to a template, and that object's text in a string on the wire.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

func (c *toolCall) unquoteArguments() {
	var text string
	if json.Unmarshal(c.Function.Arguments, &text) == nil && json.Valid([]byte(text)) {
		c.Function.Arguments = json.RawMessage(text)
	}
	c.Index = nil
}

// parseCalls returns nil unless text is nothing but well-formed calls. Their ids come from the seed, since a template
// may print them in later prompts.
func parseCalls(text string, s seed.Seed) (calls []toolCall) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		rest, ok := strings.CutPrefix(text, callOpens)
		call := toolCall{ID: fmt.Sprintf("call_%016x", uint64(s.At(len(calls)))), Type: "function"}
		decoder := json.NewDecoder(strings.NewReader(rest))
		if !ok || decoder.Decode(&call.Function) != nil || call.Function.Name == "" {
			return nil
		}
		if text, ok = strings.CutPrefix(strings.TrimSpace(rest[decoder.InputOffset():]), callCloses); !ok {
			return nil
		}
		switch arguments := call.Function.Arguments; {
		case arguments == nil:
			call.Function.Arguments = json.RawMessage(`"{}"`)
		case arguments[0] != '"':
			call.Function.Arguments, _ = json.Marshal(string(arguments)) // a string always encodes
		}
		calls = append(calls, call)
	}
	return calls
}
