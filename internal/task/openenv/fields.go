package openenv

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"arlarena/env"
)

// wholeObject, as env.text or env.action, stands for all the fields.
const wholeObject = "json"

// fields are those of an observation.
type fields map[string]json.RawMessage

// get decodes the first of the named fields that has the right type.
func get[T any](f fields, names ...string) (value T, found bool) {
	for _, name := range names {
		var v *T
		if json.Unmarshal(f[name], &v) == nil && v != nil {
			return *v, true
		}
	}
	return value, false
}

// observation picks out what the model is shown.
func (f fields) observation(wanted string) (env.Observation, error) {
	var seen env.Observation
	var found bool
	switch wanted {
	case wholeObject:
	case "":
		seen.Text, found = get[string](f, "text", "observation", "message", "prompt")
	default:
		if f[wanted] == nil {
			return seen, fmt.Errorf("env.text is %s; the observation has the fields %v", wanted, slices.Sorted(maps.Keys(f)))
		}
		if seen.Text, found = get[string](f, wanted); !found {
			seen.Text, found = string(f[wanted]), true
		}
	}
	if !found {
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(f)) {
			if text, isText := get[string](f, name); name != "metadata" && (text != "" || !isText) {
				lines = append(lines, name+": "+cmp.Or(text, string(f[name])))
			}
		}
		seen.Text = strings.Join(lines, "\n")
	}
	if seen.Anchor, found = get[string](f, "anchor"); !found {
		seen.Anchor = seen.Text
	}
	offered, _ := get[[]any](f, "actions", "legal_actions", "admissible_commands")
	for _, action := range offered {
		switch action.(type) {
		case []any, map[string]any: // as the model would have to write them
			text, _ := json.Marshal(action) // it was JSON a moment ago
			action = string(text)
		}
		seen.Actions = append(seen.Actions, fmt.Sprint(action))
	}
	return seen, nil
}
