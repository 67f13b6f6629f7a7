package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a YAML file, far above any real config or study.
const (
	maxFileBytes = 256 << 10
	MaxNodes     = 20_000 // in the text, and again with aliases expanded
	MaxDepth     = 32
)

// ErrTooMuch is for a file past [MaxNodes] or [MaxDepth].
var ErrTooMuch = fmt.Errorf("a YAML file has at most %d items, nested at most %d deep", MaxNodes, MaxDepth)

// Documents parses the YAML file of that name, and leaves out its empty documents.
func Documents(name, text string, options ...parser.Option) ([]*ast.DocumentNode, error) {
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: a YAML file has at most %d KiB, and this one has more", name, maxFileBytes>>10)
	}
	tokens := lexer.Tokenize(text)
	if err := checkSize(name, tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, options...)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		cause := syntax.GetMessage()
		if strings.ContainsRune(text, '\u00a0') { // pasted from a web page, and invisible in an editor
			cause += " (the file has a non-breaking space, which YAML does not take for a space)"
		}
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s", name, syntax.GetToken().Position.Line, cause)
	} else if err != nil {
		return nil, fmt.Errorf("%s: not valid YAML: %w", name, err)
	}
	return slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType }), nil
}

// checkSize keeps from the parser what would cost it quadratic time and memory.
func checkSize(name string, tokens token.Tokens) error {
	depth := 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if depth > MaxDepth || i > MaxNodes {
			return fmt.Errorf("%s:%d: %w", name, t.Position.Line, ErrTooMuch)
		}
	}
	return nil
}
