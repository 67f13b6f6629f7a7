package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/dataset"
	"arlarena/internal/engine"
	"arlarena/internal/hf"
	"arlarena/internal/task/mix"
)

// Loader knows the tasks, engines and recipes of one build.
type Loader struct {
	Envs    []env.Kind
	Engines []engine.Kind
	Recipes fs.FS // NAME.yaml files
	Trust   bool  // lets a run folder that this user did not make start programs and reach servers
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
	layers = append(conditioned(layers, last), last)
	if err := l.forMethod(layers); err != nil {
		return nil, err
	}
	b := builder{Loader: l, c: defaults(), origins: map[string]string{}, foreign: map[string]string{}}
	for _, settings := range layers {
		if err := b.apply(settings); err != nil {
			return nil, err
		}
		if len(settings) > 0 && settings[0].from.stored() {
			b.receive(settings[0].from)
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
	for _, f := range c.fields() {
		f.anchor(".") // a default may be a path too
	}
	if c.ChatTemplate != "" { // a run keeps the text, so that a later change to the file cannot change its prompts
		if c.ChatTemplate, err = hf.ReadTemplate(c.ChatTemplate); err != nil {
			return nil, b.blame("", fmt.Errorf("chat_template: %w", err))
		}
	}
	b.sparePretrained(layers)
	updates, _ := slices.Concat(layers...).last("train.minibatches")
	c.recipesUpdates = updates.from.recipe && c.Train.Minibatches == 1
	// A recipe that clones nothing gives way to a user who names something to clone.
	steps, _ := slices.Concat(layers...).last("clone.steps")
	if (steps.origin == "" || steps.from.recipe && c.Clone.Steps == 0) && b.origins["clone.source"] != "" {
		c.Clone.Steps = usualCloneSteps
	}
	if err := cmp.Or(b.resolveDials(), b.blame("", c.checkRanges())); err != nil {
		return nil, err
	}
	if err := cmp.Or(b.blame("", c.checkCombinations()), b.checkParts(), b.blame("env.", c.Env.Options.Validate()),
		b.blame("engine.", c.Engine.Options.Validate()), b.checkTrust()); err != nil {
		return nil, err
	}
	return c, nil
}

// Given reports whether source, or what it extends, sets a key in a file of the user's own: not a recipe, nor a run's.
func (l Loader) Given(source, key string) bool {
	layers, _ := l.layers(source) // Load reports a bad one
	return slices.ContainsFunc(layers, func(settings layer) bool {
		s, ok := settings.last(key)
		return ok && !s.from.recipe && !s.from.stored()
	})
}

// Inspect is [Loader.Load] for a config that is only read, and so needs no trust.
func (l Loader) Inspect(source string, overrides ...string) (*Config, error) {
	l.Trust = true
	return l.Load(source, overrides)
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
			if k.Chat {
				c.Env.Context = "chat"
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
	run     string            // the folder of a stored config among the layers
	foreign map[string]string // the origins of the keys in it that need --trust
}

// receive takes in a run folder's config, which has just been applied over all that it extends.
func (b *builder) receive(stored source) {
	b.run = stored.dir()
	for _, power := range b.unsealed(stored) {
		key, _, _ := strings.Cut(power, "=")
		b.foreign[key] = b.origins[key]
	}
	for _, f := range b.c.fields() {
		f.follow(b.run)
	}
	if b.origins["encoding"] == "" { // the run is older than the key, and its files' encoding was guessed
		for _, f := range b.c.fields() {
			if slices.Contains([]string{"env.data", "env.corpus", "clone.data"}, f.key) && f.value.String() != "" && b.c.Encoding == "" {
				b.c.Encoding = dataset.FormerEncoding(f.value.String())
			}
		}
	}
	for _, prefix := range tuningPrefixes() {
		for _, f := range b.c.tuned(prefix) {
			f.follow(b.run)
			b.c.tuning[f.key] = f.value.Interface()
		}
	}
}

func (b *builder) apply(settings layer) error {
	c := b.c
	if s, ok := settings.last(mixKey); ok && c.Env.Name != mixTask {
		s.key, s.node = "env.name", scalar(mixTask)
		settings = append(layer{s}, settings...)
	}
	if err := cmp.Or(
		b.choose(settings, "env", c.Env.Name, c.Env.Options != nil),
		b.choose(settings, "engine", c.Engine.Name, c.Engine.Options != nil),
	); err != nil {
		return err
	}
	for _, s := range settings {
		if err := b.set(s); err != nil {
			return err
		}
		// Two ways to cut the batch, of which the last one given wins.
		if s.key == "train.minibatch" && c.Train.Minibatch != 0 {
			c.Train.Minibatches = 0
		} else if s.key == "train.minibatches" && c.Train.Minibatches != 0 {
			c.Train.Minibatch = 0
		}
		// The same goes for the two ways to end a run.
		if s.key == "train.tokens" && c.Train.Tokens != 0 {
			c.Train.Iterations = 0
		} else if s.key == "train.iterations" {
			c.Train.Tokens = 0
		}
		// And for the two ways to space evaluations.
		if s.key == "eval.times" && c.Eval.Times != 0 {
			c.Eval.Every = 0
		} else if s.key == "eval.every" {
			c.Eval.Times = 0
		}
	}
	b.limitParts(settings)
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
		s.node = scalar(current)
	}
	if chosen && s.node.Value == current {
		return nil
	}
	for _, k := range b.kinds() {
		if k.section == section && k.name == s.node.Value {
			k.choose(b.c)
			for _, f := range k.fields {
				delete(b.origins, f.key)
			}
			return nil
		}
	}
	if named {
		return s.errorf("%s: %w", s.key, b.unknownKind(section, s.node.Value))
	}
	return nil
}

func (b *builder) set(s setting) error {
	if s.from.name != "" && (s.key == aboutKey || s.key == extendsKey) {
		return nil
	}
	b.origins[s.key] = s.origin
	if dial, ok := dialOf(s.key); ok {
		return b.tune(s, dial)
	}
	fields := b.c.fields()
	if f, ok := find(fields, s.key); ok {
		return b.assign(f, s)
	}
	// A heading whose keys are all commented out is null to YAML.
	inSection := func(key string) bool { return strings.HasPrefix(key, s.key+".") }
	if isNull(s.node) && s.from.name != "" && slices.ContainsFunc(append(keysOf(fields), tuningPrefixes()...), inSection) {
		return nil
	}
	return s.errorf("%w", b.unknownKey(b.c, s.key))
}

func (b *builder) assign(f field, s setting) error {
	if list, ok := f.value.Addr().Interface().(*[]mix.Part); ok {
		return b.setMix(list, s)
	}
	before := format(f.value)
	if err := f.set(s.node); err != nil {
		return s.errorf("%s %w", s.key, err)
	}
	if strings.HasPrefix(s.key, mixKey) && strings.HasSuffix(s.key, ".name") && format(f.value) != before {
		return s.errorf("%s: a block keeps its task; set all of %s", s.key, mixKey)
	}
	f.anchor(s.from.dir())
	return nil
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
