package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// setting is one key given a value.
type setting struct {
	key string
	value
	origin string // FILE:LINE, or the override
}

func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.origin, fmt.Errorf(format, args...))
}

// layer is the settings of one file, or all the overrides, in the order given.
type layer []setting

// last returns the setting of key that wins.
func (l layer) last(key string) (setting, bool) {
	for _, s := range slices.Backward(l) {
		if s.key == key {
			return s, true
		}
	}
	return setting{}, false
}

func parseOverrides(overrides []string) (layer, error) {
	var l layer
	for _, o := range overrides {
		key, text, ok := strings.Cut(o, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("override %q is not of the form key=value", o)
		}
		null := slices.Contains([]string{"null", "Null", "NULL"}, text)
		l = append(l, setting{key, value{text: text, null: null}, fmt.Sprintf("override %q", o)})
	}
	return l, nil
}

// Overrides reports whether the key=value overrides set key.
func Overrides(overrides []string, key string) bool {
	l, _ := parseOverrides(overrides) // Load reports a malformed one
	_, ok := l.last(key)
	return ok
}

// parseYAML flattens a file into dotted keys.
func parseYAML(name, text string) (layer, error) {
	docs, err := Documents(name, text, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, err
	}
	f := flattener{name: name, anchors: map[string]ast.Node{}}
	for _, doc := range docs {
		if len(f.layer) > 0 {
			return nil, fmt.Errorf("%s: a second YAML document starts here; a config is one", f.origin(doc.Body))
		}
		if err := f.walk("", f.origin(doc.Body), doc.Body, 0); err != nil {
			return nil, err
		}
	}
	if len(f.layer) == 0 {
		// More likely a failed save than a wish for a long run on the defaults.
		return nil, fmt.Errorf("%s: the file sets no keys", name)
	}
	return f.layer, nil
}

type flattener struct {
	name    string
	anchors map[string]ast.Node
	nodes   int
	layer   layer
}

func (f *flattener) origin(n ast.Node) string {
	return fmt.Sprintf("%s:%d", f.name, n.GetToken().Position.Line)
}

// walk adds the settings under n, which is the value of key or, for the empty key, the whole file.
func (f *flattener) walk(key, origin string, n ast.Node, depth int) error {
	s := setting{key: key, origin: origin}
	n, err := f.resolve(n)
	if err != nil {
		return s.errorf("%w", err)
	}
	if depth > MaxDepth {
		return s.errorf("%w", ErrTooMuch)
	}
	switch n := n.(type) {
	case *ast.MappingNode:
		return f.walkMapping(key, n, depth)
	case *ast.SequenceNode:
		s.items = []string{}
		for _, item := range n.Values {
			text, err := f.scalar(item)
			if err != nil {
				return s.errorf("%s: %w", key, err)
			}
			s.items = append(s.items, text)
		}
	case *ast.NullNode:
		s.null = true
	default:
		if s.text, err = f.scalar(n); err != nil {
			return s.errorf("%s: %w", key, err)
		}
	}
	if key == "" {
		return s.errorf(`a config is made of "key: value" lines, such as "train.lr: 1e-6"`)
	}
	f.layer = append(f.layer, s)
	return nil
}

func (f *flattener) walkMapping(prefix string, m *ast.MappingNode, depth int) error {
	// Merged keys come first wherever << stands, so that the mapping's own win.
	for _, merging := range []bool{true, false} {
		for _, entry := range m.Values {
			if entry.Key.IsMergeKey() != merging {
				continue
			}
			key, origin := prefix, f.origin(entry.Key)
			if !merging {
				name, err := f.scalar(entry.Key)
				if err != nil {
					return fmt.Errorf("%s: %w", origin, err)
				}
				key = strings.TrimPrefix(prefix+"."+name, ".")
			}
			if err := f.walk(key, origin, entry.Value, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolve looks through anchors, aliases and tags.
func (f *flattener) resolve(n ast.Node) (ast.Node, error) {
	for {
		if f.nodes++; f.nodes > MaxNodes {
			return nil, ErrTooMuch
		}
		switch wrapper := n.(type) {
		case *ast.AnchorNode:
			n = wrapper.Value
			f.anchors[wrapper.Name.GetToken().Value] = n
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			if n = f.anchors[name]; n == nil {
				return nil, fmt.Errorf("no anchor &%s comes before *%[1]s; put text that starts with * in quotes", name)
			}
		case *ast.TagNode:
			if !strings.HasPrefix(wrapper.Start.Value, "!!") {
				return nil, fmt.Errorf("the tag %s is not supported", wrapper.Start.Value)
			}
			n = wrapper.Value
		default:
			return n, nil
		}
	}
}

// scalar returns the text of a single value, as it was written.
func (f *flattener) scalar(n ast.Node) (string, error) {
	n, err := f.resolve(n)
	switch n := n.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, nil
	case ast.ScalarNode:
		return n.GetToken().Value, nil
	}
	if err == nil {
		err = errors.New("a single value belongs here, not a list or a mapping")
	}
	return "", err
}

// splitList reads a list that was given as one text: a,b or [a, b].
func splitList(text string) ([]string, error) {
	if !strings.HasPrefix(text, "[") {
		text = "[" + text + "]"
	}
	l, err := parseYAML("", "list: "+text)
	if err != nil || len(l) != 1 || l[0].items == nil {
		return nil, errors.New("not a list")
	}
	return l[0].items, nil
}
