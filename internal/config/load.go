package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/engine"
)

const tinyModel = "tiny"

// Loader knows the tasks, engines and recipes of one build.
type Loader struct {
	Envs    []env.Kind
	Engines []engine.Kind
	Recipes fs.FS // NAME.yaml files
}

// Load returns the defaults, overlaid with source (a recipe's name, a YAML file, or "" for neither) and then with the
// key=value overrides. Every error is one of bad input.
func (l Loader) Load(source string, overrides []string) (*Config, error) {
	layers, err := l.layers(source)
	if err != nil {
		return nil, err
	}
	last, err := parseOverrides(overrides)
	if err != nil {
		return nil, err
	}
	b := builder{Loader: l, c: defaults(), origins: map[string]string{}}
	for _, settings := range append(layers, last) {
		if err := b.apply(settings); err != nil {
			return nil, err
		}
	}
	c := b.c
	// A build may lack the default task or engine, which matters only if no layer chose another.
	if c.Env.Options == nil {
		return nil, fmt.Errorf("env.name: %w", l.unknownKind("env", c.Env.Name))
	}
	if c.Engine.Options == nil {
		return nil, fmt.Errorf("engine.name: %w", l.unknownKind("engine", c.Engine.Name))
	}
	if err := cmp.Or(c.makePathsAbsolute(), b.resolveDials()); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkRanges(), c.checkCombinations()); err != nil {
		return nil, b.blame("", err)
	}
	if err := cmp.Or(b.blame("env.", c.Env.Options.Validate()), b.blame("engine.", c.Engine.Options.Validate())); err != nil {
		return nil, err
	}
	return c, nil
}

// kind is a task or an engine, with its own keys at their defaults.
type kind struct {
	section, name, about string
	fields               []field
	choose               func(*Config) // installs the struct that fields point into
}

func (l Loader) kinds() (kinds []kind) {
	for _, k := range l.Envs {
		o := k.Defaults()
		kinds = append(kinds, kind{"env", k.Name, k.About, fieldsOf("env.", o), func(c *Config) {
			c.Env.Options = o
			if k.MaxTurns > 0 {
				c.Env.MaxTurns, c.Env.History = k.MaxTurns, k.History
			}
		}})
	}
	for _, k := range l.Engines {
		o := k.Defaults()
		kinds = append(kinds, kind{"engine", k.Name, k.About, fieldsOf("engine.", o), func(c *Config) { c.Engine.Options = o }})
	}
	return kinds
}

func (l Loader) unknownKind(section, name string) error {
	var names []string
	for _, k := range l.kinds() {
		if k.section == section {
			names = append(names, k.name)
		}
	}
	return unknownName(section, name, names)
}

// builder applies layers to a config, and remembers where each value came from.
type builder struct {
	Loader
	c       *Config
	origins map[string]string
}

func (b *builder) apply(settings layer) error {
	c := b.c
	if err := cmp.Or(
		b.choose(settings, "env", c.Env.Name, c.Env.Options != nil),
		b.choose(settings, "engine", c.Engine.Name, c.Engine.Options != nil),
	); err != nil {
		return err
	}
	fields := c.fields()
	for _, s := range settings {
		if err := b.set(fields, s); err != nil {
			return err
		}
		b.origins[s.key] = s.origin
		// Two ways to cut the batch, of which the last one given wins.
		if s.key == "train.minibatch" && c.Train.Minibatch != 0 {
			c.Train.Minibatches = 0
		} else if s.key == "train.minibatches" && c.Train.Minibatches != 0 {
			c.Train.Minibatch = 0
		}
	}
	if data, ok := settings.last("clone.data"); ok && c.Clone.Data != "" {
		if _, ok := settings.last("clone.source"); !ok {
			c.Clone.Source, b.origins["clone.source"] = "file", data.origin
		}
	}
	return nil
}

// choose settles the task or engine before the rest of a layer, whose keys depend on it. A change of kind starts
// from that kind's defaults.
func (b *builder) choose(settings layer, section, current string, chosen bool) error {
	s, named := settings.last(section + ".name")
	if !named {
		s.text = current
	}
	if chosen && s.text == current {
		return nil
	}
	for _, k := range b.kinds() {
		if k.section == section && k.name == s.text {
			k.choose(b.c)
			for _, f := range k.fields {
				delete(b.origins, f.key)
			}
			return nil
		}
	}
	if named {
		return s.errorf("%s: %w", s.key, b.unknownKind(section, s.text))
	}
	return nil
}

func (b *builder) set(fields []field, s setting) error {
	if dial, ok := dialOf(s.key); ok {
		return b.tune(s, dial)
	}
	if f, ok := find(fields, s.key); ok {
		if err := f.set(s.value); err != nil {
			return s.errorf("%s %w", s.key, err)
		}
		return nil
	}
	// A heading whose keys are all commented out is null to YAML.
	inSection := func(key string) bool { return strings.HasPrefix(key, s.key+".") }
	if s.null && s.text == "" && slices.ContainsFunc(append(keysOf(fields), tuningPrefixes()...), inSection) {
		return nil
	}
	return s.errorf("%w", b.unknownKey(b.c, s.key))
}

// blame starts err with the origin of the first key that it names, in full or without prefix, and that was set.
func (b *builder) blame(prefix string, err error) error {
	if err == nil {
		return nil
	}
	for word := range strings.FieldsFuncSeq(err.Error(), func(r rune) bool { return strings.ContainsRune(` =:;,"()`, r) }) {
		if origin, ok := b.origins[prefix+strings.TrimPrefix(word, prefix)]; ok {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return err
}

// makePathsAbsolute lets the resolved config work from any folder.
func (c *Config) makePathsAbsolute() error {
	for _, f := range c.fields() {
		if f.tag.Get("path") == "true" && f.value.String() != "" || f.key == "model" && isFolder(c.Model) {
			path, err := filepath.Abs(expandHome(f.value.String()))
			if err != nil {
				return fmt.Errorf("%s: %w", f.key, err)
			}
			f.value.SetString(path)
		}
	}
	return nil
}

// isFolder tells a model's folder, even a missing one, from the preset and from a hub id.
func isFolder(model string) bool {
	info, err := os.Stat(model)
	return model != tinyModel && (err == nil && info.IsDir() || strings.IndexAny(model, ".~") == 0)
}
