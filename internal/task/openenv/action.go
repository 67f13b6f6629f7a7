package openenv

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"arlarena/internal/remote"
)

const maxSchema = 4 << 20

// actionField says how a model's text becomes the server's action.
type actionField struct {
	name    string // empty if the model writes the whole object
	literal bool   // the field is no string, so the text is its JSON
	schema  string // of the object, for the prompt
	// foreign are the fields that an observation has and an action has not.
	foreign []string
}

type schemas struct{ Action, Observation schema }

type schema struct {
	Properties  map[string]map[string]any
	Required    []string
	Definitions map[string]map[string]any `json:"$defs"`
}

// findAction reads the server's schema, since OpenEnv has no standard field for an action.
func findAction(ctx context.Context, client *remote.Client, base, wanted string) (actionField, error) {
	var s schemas
	err := client.Get(ctx, base+"/schema", &s)
	if remote.Status(err) == http.StatusNotFound && wanted != "" && wanted != wholeObject {
		return actionField{name: wanted}, nil
	} else if err != nil {
		return actionField{}, fmt.Errorf("env.url: is an OpenEnv server running there? %w", err)
	}
	return s.choose(wanted)
}

func (s schemas) choose(wanted string) (f actionField, err error) {
	fields := s.Action.Properties
	for name := range s.Observation.Properties {
		if fields[name] == nil {
			f.foreign = append(f.foreign, name)
		}
	}
	delete(fields, "metadata")
	names := slices.Sorted(maps.Keys(fields))
	switch required := s.Action.Required; {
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
		f.schema, err = s.Action.describe()
		return f, err
	}
	if fields[wanted] == nil {
		return f, fmt.Errorf("env.action is %s; the server's actions have the fields %v", wanted, names)
	}
	kind, typed := fields[wanted]["type"].(string)
	f.name, f.literal = wanted, typed && kind != "string" || s.Action.compound(fields[wanted])
	return f, nil
}

// describe words the fields for the prompt. Pydantic keeps an enum's values and a nested model's fields under $defs.
func (s schema) describe() (string, error) {
	fields, err := json.Marshal(s.Properties)
	if err != nil || len(s.Definitions) == 0 {
		return string(fields), err
	}
	definitions, err := json.Marshal(s.Definitions)
	return fmt.Sprintf("%s\n$defs: %s", fields, definitions), err
}

// compound reports whether a field takes only lists or objects, in the indirect forms that Pydantic gives an optional
// field and a nested model. Pydantic reads a number from a string, but not those.
func (s schema) compound(field map[string]any) (found bool) {
	choices, _ := field["anyOf"].([]any)
	if choices == nil {
		choices = []any{field}
	}
	for _, choice := range choices {
		option, _ := choice.(map[string]any)
		if path, ok := option["$ref"].(string); ok {
			option = s.Definitions[strings.TrimPrefix(path, "#/$defs/")]
		}
		switch option["type"] {
		case "array", "object":
			found = true
		case "null":
		default:
			return false
		}
	}
	return found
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
	// A server hangs up on a frame that is not UTF-8.
	return data, err == nil && data[0] == '{' && json.Valid(data) && utf8.Valid(data)
}

// atFault reports whether a failed validation is that of the action sent. OpenEnv gives the same code when the
// environment builds a wrong observation.
func (f actionField) atFault(r *refusal, sent json.RawMessage) bool {
	var failures []struct{ Loc [1]string }
	var given fields
	_, _ = json.Unmarshal(r.Errors, &failures), json.Unmarshal(sent, &given) // without details, it is the action's
	for _, failure := range failures {
		if name := failure.Loc[0]; given[name] == nil && slices.Contains(f.foreign, name) {
			return false
		}
	}
	return true
}
