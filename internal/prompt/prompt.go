// Package prompt lets users replace a task's prompt with a Go template of their own, given as env.template.
package prompt

import (
	"fmt"
	"strings"
	"text/template"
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
	t := &Template{parsed}
	for _, v := range views {
		shown, err := t.Render(v)
		if err != nil {
			return nil, err
		}
		if !strings.Contains(shown, needed) {
			return nil, fmt.Errorf("env.template never shows {{.%s}}; it takes the template's text, not a file name", field)
		}
	}
	return t, nil
}

// Render fills the template in.
func (t *Template) Render(view any) (string, error) {
	var b strings.Builder
	err := t.parsed.Execute(&b, view)
	return b.String(), err
}
