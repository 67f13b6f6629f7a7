package grader

import "testing"

func TestNumbers(t *testing.T) {
	for gold, text := range map[string]string{"025": `\boxed{25}`, "1,000": "so 1000.0 it is", `\frac{1}{2}`: "The answer is 0.5."} {
		if !Equivalent(gold, Extract(text)) || Equivalent("7", Extract(text)) {
			t.Errorf("%s against %s", text, gold)
		}
	}
}
