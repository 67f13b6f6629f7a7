package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"arlarena/internal/config"
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

// node is a YAML value that knows its line. A scalar stays text, since only a config key's type gives it a meaning.
type node struct {
	place string // FILE:LINE
	key   string // of the mapping entry that it is, or is listed in
	shape shape
	text  string
	items []*node
}

func (n *node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", n.place, fmt.Errorf(format, args...))
}

// get returns an entry of a mapping, or else a null.
func (n *node) get(key string) *node {
	if i := slices.IndexFunc(n.items, func(item *node) bool { return item.key == key }); i >= 0 && n.shape == mapping {
		return n.items[i]
	}
	return &node{place: n.place, key: key}
}

// entries returns those of a mapping. If any keys are given, there may be no others.
func (n *node) entries(keys ...string) ([]*node, error) {
	if n.shape == scalar || n.shape == list {
		return nil, n.errorf(`%s must be made of "key: value" lines`, n.key)
	}
	for _, item := range n.items {
		if keys != nil && !slices.Contains(keys, item.key) {
			return nil, item.errorf("unknown key %s; %s has %s", item.key, n.key, strings.Join(keys, ", "))
		}
	}
	return n.items, nil
}

// each returns the items of a list; anything else but null is a list of one.
func (n *node) each() []*node {
	if n.shape == scalar || n.shape == mapping {
		return []*node{n}
	}
	return n.items
}

func (n *node) single() (string, error) {
	if n.shape == list || n.shape == mapping {
		return "", n.errorf("%s: a single value belongs here, not a list or a mapping", n.key)
	}
	return n.text, nil
}

// value spells n as it would follow key= on the command line.
func (n *node) value() (string, error) {
	if n.shape == null {
		return "null", nil
	}
	if n.shape != list {
		return n.single()
	}
	words := make([]string, len(n.items))
	for i, item := range n.items {
		text, err := item.single()
		if err != nil {
			return "", err
		}
		words[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(words, ", ") + "]", nil
}

// leaves calls visit for each value under nested mappings, with its dotted key.
func (n *node) leaves(prefix string, visit func(key string, leaf *node) error) error {
	entries, err := n.entries()
	for _, entry := range entries {
		if entry.shape == mapping {
			err = entry.leaves(prefix+entry.key+".", visit)
		} else {
			err = visit(prefix+entry.key, entry)
		}
		if err != nil {
			break
		}
	}
	return err
}

func parseTree(name, text string) (*node, error) {
	docs, err := config.Documents(name, text)
	if err != nil {
		return nil, err
	}
	if len(docs) != 1 {
		return nil, fmt.Errorf("%s: the file has %d YAML documents, and should have one", name, len(docs))
	}
	b := treeBuilder{name: name, anchors: map[string]ast.Node{}}
	return b.build("a study", docs[0].Body, docs[0].Body, 0)
}

type treeBuilder struct {
	name    string
	anchors map[string]ast.Node
	nodes   int
}

// build converts from, and gives it the line of at.
func (b *treeBuilder) build(key string, at, from ast.Node, depth int) (*node, error) {
	n := &node{place: fmt.Sprintf("%s:%d", b.name, at.GetToken().Position.Line), key: key}
	if b.nodes++; b.nodes > config.MaxNodes || depth > config.MaxDepth {
		return nil, n.errorf("%w", config.ErrTooMuch)
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		b.anchors[from.Name.GetToken().Value] = from.Value
		return b.build(key, at, from.Value, depth+1)
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if b.anchors[name] == nil {
			return nil, n.errorf("no anchor &%s comes before *%[1]s", name)
		}
		return b.build(key, at, b.anchors[name], depth+1)
	case *ast.MappingNode:
		return n, b.fill(n, from, depth)
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item, err := b.build(key, value, value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.NullNode:
	case *ast.TagNode:
		return nil, n.errorf("the tag %s is not supported", from.Start.Value)
	case *ast.LiteralNode:
		n.shape, n.text = scalar, from.Value.Value
	case ast.ScalarNode:
		n.shape, n.text = scalar, from.GetToken().Value
	default:
		return nil, n.errorf("this is not a value, a list or a mapping")
	}
	return n, nil
}

func (b *treeBuilder) fill(n *node, from *ast.MappingNode, depth int) error {
	n.shape = mapping
	var merged []*node
	for _, entry := range from.Values {
		item, err := b.build(entry.Key.GetToken().Value, entry.Key, entry.Value, depth+1)
		if err != nil {
			return err
		}
		if !entry.Key.IsMergeKey() {
			n.items = append(n.items, item)
		} else if merged, err = item.entries(); err != nil {
			return err
		}
	}
	// A mapping's own entries win over those that << brings in.
	merged = slices.DeleteFunc(merged, func(m *node) bool {
		return slices.ContainsFunc(n.items, func(own *node) bool { return own.key == m.key })
	})
	n.items = append(merged, n.items...)
	return nil
}
