package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// object is a JSON object that keeps the order of its keys, which shows in what a chat template prints.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// parseObject leaves out members that are null.
func parseObject(raw json.RawMessage) (object, error) {
	d := json.NewDecoder(bytes.NewReader(raw))
	if token, _ := d.Token(); token != json.Delim('{') {
		return nil, errors.New("not a JSON object")
	}
	var o object
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return nil, err
		}
		var m member
		m.key, _ = token.(string)
		if err := d.Decode(&m.value); err != nil {
			return nil, err
		}
		if string(m.value) != "null" {
			o = append(o, m)
		}
	}
	return o, nil
}

// take removes and returns the value of the first of the keys that is present, in any case, or nil.
func (o *object) take(keys ...string) (value json.RawMessage) {
	for _, key := range keys {
		*o = slices.DeleteFunc(*o, func(m member) bool {
			found := sameName(m.key, key)
			if found {
				value = m.value
			}
			return found
		})
		if value != nil {
			break
		}
	}
	return value
}

func (o object) has(key string) bool {
	return slices.ContainsFunc(o, func(m member) bool { return m.key == key })
}

func (o object) keys() []string {
	keys := make([]string, len(o))
	for i, m := range o {
		keys[i] = m.key
	}
	return keys
}

// json returns nil for an empty object.
func (o object) json() json.RawMessage {
	if len(o) == 0 {
		return nil
	}
	out := []byte{'{'}
	for _, m := range o {
		out = append(appendKey(out, m.key), m.value...)
	}
	return append(out, '}')
}

// separated adds the comma that must precede another item of an open array or object.
func separated(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func appendKey(out []byte, key string) []byte {
	return append(appendString(separated(out), key), ':')
}
