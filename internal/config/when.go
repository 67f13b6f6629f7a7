package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"arlarena/rl"
)

// conditioned turns each block under a file's "when" into a layer after the file's own, if its condition holds once all
// layers and overrides are counted. So a recipe's keys need not outlive the choice that they were made for.
func conditioned(layers []layer, overrides layer) []layer {
	final := func(key string) string {
		s, _ := slices.Concat(slices.Concat(layers...), overrides).last(key)
		return s.node.Value
	}
	for _, c := range []struct {
		name  string
		holds func(file layer) bool
	}{
		{"own_model", func(file layer) bool { own, _ := file.last("model"); return own.node.Value == final("model") }},
		{"tiny_model", func(layer) bool { return isTiny(expandHome(final("model")), 0) }},
		{"full_weights", func(layer) bool { return final("lora.rank") == "" || final("lora.rank") == "0" }},
		{"token_budget", func(layer) bool { return hasTokenBudget(slices.Concat(slices.Concat(layers...), overrides)) }},
	} {
		var next []layer
		for _, file := range layers {
			var rest, block layer
			for _, s := range file {
				if key, ok := strings.CutPrefix(s.key, "when."+c.name+"."); ok {
					s.key = key
					block = append(block, s)
				} else {
					rest = append(rest, s)
				}
			}
			if next = append(next, rest); block != nil && c.holds(file) {
				next = append(next, block)
			}
		}
		layers = next
	}
	return layers
}

// hasTokenBudget reports whether train.tokens ends the run, and not train.iterations.
func hasTokenBudget(settings layer) bool {
	for _, s := range slices.Backward(settings) {
		if s.key == "train.tokens" || s.key == "train.iterations" {
			var tokens int
			f := field{value: reflect.ValueOf(&tokens).Elem()}
			return s.key == "train.tokens" && f.set(s.node) == nil && tokens > 0 // Load reports a bad number
		}
	}
	return false
}

// forMethod turns the methods.NAME.train keys of the run's method into train keys, which come last in their layer. Those of
// other methods are only checked.
func (l Loader) forMethod(layers []layer) error {
	named, _ := slices.Concat(layers...).last("method")
	spare := defaults() // takes each value, to check it
	method, fields := cmp.Or(named.node.Value, spare.Method), fieldsOf("train.", &spare.Train)
	for i, settings := range layers {
		var rest, own layer
		for _, s := range settings {
			section, key, found := strings.Cut(s.key, ".train.")
			name, under := strings.CutPrefix(section, "methods.")
			if !found || !under {
				rest = append(rest, s)
				continue
			}
			if _, ok := rl.RowOf(name); !ok {
				return s.errorf("%s: %w", s.key, unknownName("method", name, rl.Methods()))
			}
			f, ok := find(fields, "train."+key)
			switch {
			case !ok:
				return s.errorf("%s: %w", section, l.unknownKey(spare, "train."+key))
			case key == "tokens" || key == "iterations":
				return s.errorf("%s: a method cannot have a budget of its own; set train.%s", s.key, key)
			}
			if err := f.set(s.node); err != nil {
				return s.errorf("%s %w", s.key, err)
			} else if err := checkRange(s.key, f.value, f.tag); err != nil {
				return s.errorf("%w", err)
			}
			if s.key = f.key; name == method {
				own = append(own, s)
			}
		}
		layers[i] = append(rest, own...)
	}
	return nil
}
