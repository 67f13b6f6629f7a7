package dataset

import (
	"encoding/json"
	"fmt"
)

var (
	chatNames   = []string{"messages", "conversations", "conversation"}
	promptNames = []string{"prompt", "instruction", "question", "user", "input"}
	replyNames  = []string{"completion", "response", "output", "answer", "assistant"}
)

// exchangeOf returns the list of messages of a row that has a prompt and a reply. Each is a text, or itself such a list.
func exchangeOf(row Row) (json.RawMessage, error) {
	prompt, reply := row.Get(promptNames...), row.Get(replyNames...)
	if prompt == nil || reply == nil {
		return nil, fmt.Errorf(`the row has no "messages" or "conversations", nor both a "prompt" and a "completion"; its keys are %q`, row.Keys())
	}
	// Alpaca's layout has the instruction's material in a field of its own.
	instruction, _ := row.Get("instruction").Text()
	if input, _ := row.Get("input").Text(); instruction != "" && input != "" && row.Get("prompt") == nil {
		prompt = appendString(nil, instruction+"\n\n"+input)
	}
	return append(appendMessages(appendMessages([]byte{'['}, "user", prompt), "assistant", reply), ']'), nil
}

func appendMessages(list []byte, role string, v Value) []byte {
	items := v.List()
	if len(items) == 0 || items[0].Get("role", "from") == nil {
		return fmt.Appendf(separated(list), `{"role":%q,"content":%s}`, role, v)
	}
	for _, item := range items {
		list = append(separated(list), item...)
	}
	return list
}
