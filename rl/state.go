package rl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"strings"
)

// State is what a method's hooks remember: the fields that have a json tag, by that tag.
type State map[string]any

// Snapshotter is a field of state that is too large to be written as JSON after every iteration.
type Snapshotter interface {
	// Snapshot returns a copy that nothing will change. It is written only if a checkpoint is made.
	Snapshot() any
}

// UnmarshalJSON leaves each value for its hook to decode.
func (s *State) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	err := json.Unmarshal(data, &raw)
	*s = State{}
	for name, value := range raw {
		(*s)[name] = value
	}
	return err
}

// remembered yields the name and the place of each field of a hook that is state.
func remembered(hook any) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for f, value := range tagged(hook, "json") {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.Tag.Get("yaml") == "" && !yield(name, value) {
				return
			}
		}
	}
}

func (m *Method) checkState() error {
	owners := map[string]string{}
	for i, hook := range m.hooks {
		for name := range remembered(hook) {
			if other, taken := owners[name]; taken {
				return fmt.Errorf("%s and %s both keep state named %q", other, m.kinds[i].name, name)
			}
			owners[name] = m.kinds[i].name
		}
	}
	return nil
}

// State returns a copy of what the hooks remember.
func (m *Method) State() (State, error) {
	s := State{}
	for i, hook := range m.hooks {
		for name, value := range remembered(hook) {
			if large, ok := value.Interface().(Snapshotter); ok {
				s[name] = large.Snapshot()
				continue
			}
			data, err := json.Marshal(value.Interface())
			if err != nil {
				return nil, fmt.Errorf("the state %q of %s cannot be saved: %w", name, m.kinds[i].name, err)
			}
			s[name] = json.RawMessage(data)
		}
	}
	return s, nil
}

// Restore puts the hooks back as they were. What s lacks starts afresh, as after a branch from another method.
func (m *Method) Restore(s State) error {
	for i, hook := range m.hooks {
		first := map[string]reflect.Value{}
		for name, value := range remembered(m.kinds[i].fresh()) {
			first[name] = value
		}
		for name, value := range remembered(hook) {
			if s[name] == nil {
				value.Set(first[name])
				continue
			}
			value.SetZero() // or a map would keep its newer entries
			data, err := json.Marshal(s[name])
			if err := cmp.Or(err, json.Unmarshal(data, value.Addr().Interface())); err != nil {
				return fmt.Errorf("the saved state %q does not fit %s: %w", name, m.kinds[i].name, err)
			}
		}
	}
	return nil
}
