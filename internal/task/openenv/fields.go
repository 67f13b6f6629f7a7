package openenv

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/remote"
)

// wholeObject, as env.text or env.action, stands for all the fields.
const wholeObject = "json"

// actionField says how a model's text becomes the server's action.
type actionField struct {
	name    string // empty if the model writes the whole object
	literal bool   // the field is no string, so the text is its JSON
	schema  string // of the object, for the prompt
}

// findAction reads the server's schema, since OpenEnv has no standard field for an action.
func findAction(ctx context.Context, client *remote.Client, base, wanted string) (actionField, error) {
	var schemas struct {
		Action struct {
			Properties map[string]map[string]any
			Required   []string
		}
	}
	err := client.Get(ctx, base+"/schema", &schemas)
	if remote.Status(err) == http.StatusNotFound && wanted != "" && wanted != wholeObject {
		return actionField{name: wanted}, nil
	} else if err != nil {
		return actionField{}, fmt.Errorf("env.url: is an OpenEnv server running there? %w", err)
	}
	fields := schemas.Action.Properties
	delete(fields, "metadata")
	names := slices.Sorted(maps.Keys(fields))
	switch required := schemas.Action.Required; {
	case wanted != "":
	case len(required) == 1:
		wanted = required[0]
	case len(names) == 1:
		wanted = names[0]
	case len(required) == 0 && fields["action"] != nil:
		wanted = "action"
	default:
		wanted = wholeObject
	}
	if wanted == wholeObject {
		schema, err := json.Marshal(fields)
		return actionField{schema: string(schema)}, err
	}
	if fields[wanted] == nil {
		return actionField{}, fmt.Errorf("env.action is %s; the server's actions have the fields %v", wanted, names)
	}
	kind, typed := fields[wanted]["type"].(string)
	return actionField{name: wanted, literal: typed && kind != "string"}, nil
}

// encode returns the data of a step, or false if the text cannot be an action of this shape.
func (f actionField) encode(text string) (json.RawMessage, bool) {
	var value any = text
	if f.literal || f.name == "" {
		value = json.RawMessage(text)
	}
	if f.name != "" {
		value = map[string]any{f.name: value}
	}
	data, err := json.Marshal(value)
	return data, err == nil && data[0] == '{' && json.Valid(data)
}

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
		seen.Actions = append(seen.Actions, fmt.Sprint(action))
	}
	return seen, nil
}
