package toolmath

import "arlarena/internal/prompt"

// instructions open every official prompt. Nothing in them varies, so all prompts share this prefix.
const instructions = "Solve the problem below step by step. You may use Python along the way: put a complete script, with its imports, " +
	"in a ```python code block, and print whatever you want to see. Its output comes back after \"Code execution result:\". " +
	"Each script starts afresh.\n" +
	"To answer, either call the ready-made function final_answer in a script, as in\n" +
	"```python\nfinal_answer(2 + 3)\n```\n" +
	"or end your reply with the answer in \\boxed{}.\n\n" +
	"Problem:\n"

// view is what a prompt may show. Its fields are the ones that a user's template can name.
type view struct {
	Problem  string
	MaxTurns int
}

func parseTemplate(text string) (*prompt.Template, error) {
	v := view{Problem: "What is 6 times 7?", MaxTurns: 5}
	return prompt.Parse(text, "Problem", v.Problem, v)
}

func (s *source) promptFor(p *problem) (string, error) {
	switch {
	case s.template != nil:
		return s.template.Render(view{Problem: p.text, MaxTurns: s.settings.MaxTurns})
	case s.options.Prompt == "compact":
		return p.text, nil
	}
	return instructions + p.text, nil
}
