package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"arlarena/rl"
)

const (
	allMethods = "all"
	userPrefix = "dials."
)

// tuningPrefixes lists the sections that hold dials.
func tuningPrefixes() []string {
	prefixes := []string{methodPrefix(allMethods)}
	for _, name := range rl.Methods() {
		prefixes = append(prefixes, methodPrefix(name))
	}
	return append(prefixes, userPrefix)
}

func methodPrefix(name string) string { return "methods." + name + "." }

// dialOf returns the name of the dial that key sets, in any of the sections.
func dialOf(key string) (dial string, ok bool) {
	dot := strings.LastIndexByte(key, '.') + 1
	if !slices.Contains(tuningPrefixes(), key[:dot]) {
		return "", false
	}
	_, ok = find(fieldsOf("", new(rl.Dials)), key[dot:])
	return key[dot:], ok
}

// tune records a dial. Its range is checked at the end, since a later layer may replace it.
func (b *builder) tune(s setting, dial string) error {
	f, _ := find(fieldsOf(userPrefix, new(rl.Dials)), userPrefix+dial)
	if err := f.set(s.value); err != nil {
		return s.errorf("%s %w", s.key, err)
	}
	b.c.tuning[s.key] = f.value.Interface()
	return nil
}

// tuned lists the dials that were set under prefix.
func (c *Config) tuned(prefix string) (fields []field) {
	for _, f := range fieldsOf(prefix, new(rl.Dials)) {
		if v, ok := c.tuning[f.key]; ok {
			f.value.Set(reflect.ValueOf(v))
			fields = append(fields, f)
		}
	}
	return fields
}

// turn sets the dial of d that f, a field under prefix, stands for.
func turn(d *rl.Dials, prefix string, f field) {
	dial, _ := find(fieldsOf(prefix, d), f.key)
	dial.value.Set(f.value)
}

// resolveDials checks every dial that was set, and lays those that apply over the method's row.
func (b *builder) resolveDials() error {
	c := b.c
	for _, prefix := range tuningPrefixes() {
		for _, f := range c.tuned(prefix) {
			// No single dial is at odds with plain GRPO, so an error here is about this value.
			alone, _ := rl.Method("grpo")
			turn(&alone, prefix, f)
			if err := alone.Validate(); err != nil {
				return fmt.Errorf("%s: %s%w", b.origins[f.key], prefix, err)
			}
		}
	}
	var ok bool
	if c.Dials, ok = rl.Method(c.Method); !ok {
		return b.blame("", unknownName("method", c.Method, rl.Methods()))
	}
	for _, prefix := range []string{methodPrefix(allMethods), methodPrefix(c.Method), userPrefix} {
		for _, f := range c.tuned(prefix) {
			turn(&c.Dials, prefix, f)
			b.origins[userPrefix+strings.TrimPrefix(f.key, prefix)] = b.origins[f.key]
		}
	}
	if err := c.Dials.Validate(); err != nil {
		return b.blame("", fmt.Errorf("%s%w", userPrefix, err))
	}
	return nil
}
