package method

import (
	"context"
	"slices"
	"sort"
	"strings"

	"arlarena/rl"
)

// infopo adds a bonus for a turn whose feedback changed the next reply, mostly in groups whose outcomes say little.
type infopo struct {
	scale
	Placeholder string  `yaml:"placeholder" doc:"infopo: the text that stands in for an observation"`
	Weight      float64 `yaml:"info_weight" in:"[0,)" doc:"infopo: weight of the bonus"`
	Temperature float64 `yaml:"gate_temperature" in:"(0,)" doc:"infopo: the spread of a group's scores over which the bonus fades"`
}

func init() { rl.Register("infopo", infopo{plainGRPO.scale, "No information found.", 0.1, 0.05}) }

func (*infopo) Needs() rl.Needs { return rl.Needs{Peers: true} }

// Score notes how much likelier each turn's feedback made the next reply.
func (h *infopo) Score(ctx context.Context, b *rl.Batch) error {
	var pairs [][]rl.Turn
	var masked []rl.Sequence
	for e := range b.Episodes() {
		for k := 1; k < len(e.Turns); k++ {
			t := &e.Turns[k]
			if seen := strings.TrimSpace(t.Observation); seen == "" {
				continue
			} else if prompt := h.mask(b, t.Prompt, seen); prompt != nil {
				pairs, masked = append(pairs, e.Turns[k-1:k+1]), append(masked, rl.Sequence{Prompt: prompt, Reply: t.Tokens})
			} else {
				b.Warn("unmasked", "a prompt has an image, or lacks the whole text of its observation, so infopo gives the turn before it no bonus")
			}
		}
	}
	warnOfFilter(b)
	scores, err := b.Score(ctx, rl.Policy, masked)
	for i, s := range scores {
		turn, next := &pairs[i][0], &pairs[i][1]
		note(turn, "information", (rl.Mean(next.Old.Logprobs)-rl.Mean(s.Logprobs))/float64(len(turn.Tokens)))
	}
	return err
}

// mask puts the placeholder where a prompt last says seen. Only those tokens change, so sampled ones stay as they were.
func (h *infopo) mask(b *rl.Batch, p *rl.Prompt, seen string) []int32 {
	tokens := p.Tokens
	from := sort.Search(len(tokens), func(i int) bool { return !strings.Contains(b.Decode(tokens[i:]), seen) }) - 1
	if from < 0 || p.Image != nil {
		return nil
	}
	to := from + sort.Search(len(tokens)-from, func(n int) bool { return strings.Contains(b.Decode(tokens[from:from+n]), seen) })
	return slices.Concat(tokens[:from], b.Encode(strings.Replace(b.Decode(tokens[from:to]), seen, h.Placeholder, 1)), tokens[to:])
}

func (h *infopo) Credit(_ context.Context, b *rl.Batch) error {
	var outcomes, informations, bonuses []float64 // one for each token; the same; one for each turn
	for _, g := range b.Groups {
		spread := 1.0
		compareEpisodes(b, g, func(pool []float64) {
			if len(pool) > 1 {
				spread = deviation(pool)
			}
			h.standardise(pool)
		})
		var pool []float64
		for _, t := range g.Turns() {
			if i := t.Notes["information"]; i != 0 {
				pool = append(pool, slices.Repeat([]float64{i}, len(t.Tokens))...)
			}
		}
		if h.standardise(pool); len(pool) == 1 {
			pool[0] = 0
		}
		for _, t := range g.Turns() {
			z := 0.0
			if t.Notes["information"] != 0 {
				z, pool = pool[0], pool[len(t.Tokens):]
			}
			for range t.Tokens {
				outcomes, informations = append(outcomes, t.Advantage), append(informations, z)
			}
			bonuses = append(bonuses, sigmoid(-spread/h.Temperature)*z)
		}
	}
	kappa := min(1, max(deviation(outcomes)+spreadEpsilon, 1)/(deviation(informations)+spreadEpsilon))
	for i, t := range b.Turns() {
		t.Advantage += h.Weight * kappa * bonuses[i]
	}
	b.Metrics["info_scale"] = kappa
	return nil
}
