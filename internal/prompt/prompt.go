// Package prompt lets users replace a task's prompt with a Go template of their own, given as env.template.
package prompt

import (
	"fmt"
	"strings"
	"text/template"

	"arlarena/env"
)

// Template is a checked env.template. It is safe for concurrent use.
type Template struct{ parsed *template.Template }

// Parse returns nil for an empty text. It tries the template on some views, so that a wrong field is found before any
// work. Each view must hold the text needed in the named field, which a prompt cannot do without.
func Parse(text, field, needed string, views ...any) (*Template, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := template.New("env.template").Parse(text)
	if err != nil {
		return nil, err
	}
	for _, v := range views {
		var shown strings.Builder
		if err := parsed.Execute(&shown, v); err != nil {
			return nil, err
		}
		if !strings.Contains(shown.String(), needed) {
			return nil, fmt.Errorf("env.template never shows {{.%s}}; it takes the template's text, not a file name", field)
		}
	}
	return &Template{parsed}, nil
}

// Render fills the template in. A template that passed its trials can still fail on what they lacked. That error is
// [env.ErrDown], which ends the run: to drop those episodes would leave out one kind of them, such as the long ones.
func (t *Template) Render(view any) (string, error) {
	var b strings.Builder
	if err := t.parsed.Execute(&b, view); err != nil {
		return b.String(), failure{err}
	}
	return b.String(), nil
}

type failure struct{ error }

func (f failure) Unwrap() []error { return []error{f.error, env.ErrDown} }

// BareLine reads a reply that should be one line and nothing else, and reports whether it is.
func BareLine(reply string) (line string, alone bool) {
	if _, after, thought := strings.Cut(reply, "</think>"); thought { // some chat templates open every reply with one
		reply = after
	}
	line, rest, _ := strings.Cut(strings.TrimSpace(reply), "\n")
	return strings.TrimSpace(line), line != "" && rest == ""
}
