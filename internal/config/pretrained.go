package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	tinyModel  = "tiny"
	quickstart = "quickstart"
	testbed    = "sokoban-tiny"
)

// DefaultRecipe is the source to load when none is named: the quickstart or, since its rates would wreck a pretrained
// model and its replies are too short for one, none. A Python task has recipes of its own. The quickstart's rates
// suit its own method and task alone, so keys that change either start from the recipe that it extends.
func DefaultRecipe(overrides []string) string {
	settings, _ := parseOverrides(overrides) // Load reports a malformed one
	model, ok := settings.last("model")
	switch pretrained := ok && !isTiny(expandHome(model.node.Value), 0); {
	case playsPython(settings) && pretrained:
		return "python"
	case playsPython(settings):
		return "python-tiny"
	case pretrained:
		return ""
	case slices.ContainsFunc(settings, func(s setting) bool {
		section, _, _ := strings.Cut(s.key, ".")
		return slices.Contains([]string{"method", "methods", "dials", "train", "env"}, section)
	}):
		return testbed
	}
	return quickstart
}

func playsPython(settings layer) bool {
	names := []string{"env.name"}
	if s, ok := settings.last(mixKey); ok {
		blocks, _ := items(s.node) // Load reports a malformed list
		for i, block := range blocks {
			if block.Kind == yaml.MappingNode {
				settings, names = append(settings, s.flatten(partPrefix(i), block)...), append(names, partPrefix(i)+"name")
			}
		}
	}
	return slices.ContainsFunc(names, func(key string) bool {
		name, ok := settings.last(key)
		return ok && name.node.Value == "python"
	})
}

// isTiny reports whether model is the preset, or a folder that was trained from it.
func isTiny(model string, depth int) bool {
	var c struct {
		Type  string  `json:"model_type"`
		Theta float64 `json:"rope_theta"`
		Base  string  `json:"base_model_name_or_path"`
	}
	for _, name := range []string{"config.json", "engine/config.json", "adapter_config.json", "engine/adapter_config.json"} {
		data, _ := os.ReadFile(filepath.Join(model, name))
		_ = json.Unmarshal(data, &c) // the engine reports a damaged one
	}
	// No published Qwen3 has so short a wavelength.
	return model == tinyModel || c.Type == "qwen3" && c.Theta == 100 || c.Base != "" && depth == 0 && isTiny(c.Base, 1)
}

// sparePretrained undoes what a recipe for the tiny model has set that would ruin a pretrained one.
func (b *builder) sparePretrained(layers []layer) {
	c, usual := b.c, defaults()
	usual.Rollout.MaxTokens = 128 // a tiny recipe's replies are short in any tokenizer
	var changed []string
	for _, settings := range layers {
		model, _ := settings.last("model")
		if !model.from.recipe || model.node.Value != tinyModel || isTiny(c.Model, 0) {
			continue
		}
		for _, key := range []string{"train.lr", "clone.lr", "rollout.max_tokens"} {
			if s, ok := slices.Concat(layers...).last(key); ok && s.from == model.from {
				f, _ := find(c.fields(), key)
				safe, _ := find(usual.fields(), key)
				f.value.Set(safe.value)
				changed = append(changed, key+"="+format(f.value))
			}
		}
		if changed != nil {
			c.adjusted = fmt.Sprintf("%s is tuned for the tiny model, so %s gets %s", model.from, c.Model, strings.Join(changed, ", "))
			if plain := strings.TrimSuffix(model.from.name, "-tiny"); plain != model.from.name {
				c.adjusted += "; the recipe for a pretrained model is " + plain
			}
		}
	}
}
