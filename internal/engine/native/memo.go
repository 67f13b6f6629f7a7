package native

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"arlarena/internal/engine"
)

// memo remembers the reference's scores. Its weights never change and a score does not depend on its batch, so a hit
// gives the bits that a pass would. Two generations keep what is still asked for, and bound the memory.
type memo struct {
	young, old map[memoKey]engine.Scores
	bytes      int // of young
}

type memoKey [sha256.Size]byte

const memoGenerationBytes = 12 << 20

// scores returns the scores of a batch, and asks compute for those that it does not know.
func (m *memo) scores(b engine.Batch, compute func(engine.Batch) ([]engine.Scores, error)) ([]engine.Scores, error) {
	if b.Values {
		return compute(b)
	}
	if m.young == nil || m.bytes > memoGenerationBytes {
		*m = memo{young: map[memoKey]engine.Scores{}, old: m.young}
	}
	keys, unseen := keysOf(b), engine.Batch{Temperature: b.Temperature}
	var wanted []memoKey
	for i, key := range keys {
		if _, known := m.young[key]; known {
			continue
		}
		if s, known := m.old[key]; known {
			m.keep(key, s)
		} else {
			unseen.Sequences, wanted = append(unseen.Sequences, b.Sequences[i]), append(wanted, key)
		}
	}
	computed, err := compute(unseen)
	if err != nil {
		return nil, err
	}
	for i, key := range wanted {
		m.keep(key, cloned(computed[i])) // or it would hold on to the scores of its whole pass
	}
	out := make([]engine.Scores, len(keys))
	for i, key := range keys {
		out[i] = cloned(m.young[key])
	}
	return out, nil
}

func (m *memo) keep(key memoKey, s engine.Scores) {
	const entry = 160
	m.young[key], m.bytes = s, m.bytes+entry+16*len(s.Logprobs)
}

func cloned(s engine.Scores) engine.Scores {
	return engine.Scores{Logprobs: slices.Clone(s.Logprobs), Entropies: slices.Clone(s.Entropies)}
}

func keysOf(b engine.Batch) []memoKey {
	keys := make([]memoKey, len(b.Sequences))
	var text []byte
	for i, s := range b.Sequences {
		text = binary.LittleEndian.AppendUint64(text[:0], math.Float64bits(b.Temperature))
		text = binary.LittleEndian.AppendUint32(text, uint32(len(s.Prompt)))
		for _, tokens := range [][]int32{s.Prompt, s.Reply} {
			for _, token := range tokens {
				text = binary.LittleEndian.AppendUint32(text, uint32(token))
			}
		}
		keys[i] = sha256.Sum256(text)
	}
	return keys
}
