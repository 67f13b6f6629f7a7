package method

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"hash/fnv"
	"slices"

	"arlarena/rl"
)

// lessons holds one reply for each prompt, in the order in which the prompts first came.
type lessons struct {
	list    []*rl.Sequence // each is replaced, never changed
	places  map[uint64]int // by the hash of the prompt, counting those that have been dropped
	dropped int
	tokens  int
}

func promptKey(s *rl.Sequence) uint64 {
	h := fnv.New64a()
	_ = binary.Write(h, binary.LittleEndian, s.Prompt) // a hash takes everything
	if s.Image != nil {
		h.Write(s.Image.PNG)
	}
	return h.Sum64()
}

// sizeOf counts a picture as the tokens that would take as much memory.
func sizeOf(s *rl.Sequence) int {
	if s.Image != nil {
		return len(s.Prompt) + len(s.Reply) + len(s.Image.PNG)/4
	}
	return len(s.Prompt) + len(s.Reply)
}

func (l *lessons) put(s rl.Sequence) {
	if l.places == nil {
		l.places = map[uint64]int{}
	}
	key := promptKey(&s)
	if l.tokens += sizeOf(&s); l.places[key] == 0 {
		l.list = append(l.list, &s)
		l.places[key] = l.dropped + len(l.list) // from 1
		return
	}
	old := &l.list[l.places[key]-1-l.dropped]
	l.tokens, *old = l.tokens-sizeOf(*old), &s
}

func (l *lessons) trim(room int) {
	for l.tokens > room {
		delete(l.places, promptKey(l.list[0]))
		l.tokens, l.dropped, l.list = l.tokens-sizeOf(l.list[0]), l.dropped+1, l.list[1:]
	}
}

// Snapshot implements [rl.Snapshotter].
func (l lessons) Snapshot() any { return lessons{list: slices.Clone(l.list)} }

// MarshalJSON packs the tokens, which as indented JSON would take a line each.
func (l lessons) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	if err := gob.NewEncoder(&packed).Encode(l.list); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

func (l *lessons) UnmarshalJSON(data []byte) error {
	var packed []byte
	var list []rl.Sequence
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	err := gob.NewDecoder(bytes.NewReader(packed)).Decode(&list)
	for _, s := range list {
		l.put(s)
	}
	return err
}
