package method

import (
	"context"
	"slices"

	"arlarena/rl"
)

// shortcut imitates the episodes that were won, with their loops cut out. It is for runs whose time goes into updates: the lost
// episodes are the long ones, and with no advantage they are never computed.
type shortcut struct{}

func init() { rl.Register("shortcut", shortcut{}) }

// Choose stops episodes that circle, but for every tenth batch. Unlike trail, it cuts the first batch too.
func (*shortcut) Choose(b *rl.Batch, r *rl.Round) {
	if b.Iteration%10 != 0 {
		r.Enough = circling
	}
}

func (*shortcut) Credit(_ context.Context, b *rl.Batch) error {
	for e := range b.Episodes() {
		if !e.Success {
			continue
		}
		for _, s := range withoutLoops(e) {
			prompt := *s.turn.Prompt // other episodes may share it
			prompt.Tokens, prompt.Image, s.turn.Prompt = s.prompt.Tokens, s.prompt.Image, &prompt
			if s.turn.Valid {
				s.turn.Advantage = 1
			}
		}
	}
	return nil
}

// A stride is a turn, with the prompt that it would have had if its episode had never come back to a state.
type stride struct {
	turn   *rl.Turn
	from   node
	prompt rl.Prompt
}

// withoutLoops gives the way that is left when each loop is cut out, so that what a winner did on its second try is taught as the first.
func withoutLoops(e *rl.Episode) (way []stride) {
	var prompt rl.Prompt
	returned := false
	for k, s := range movesOf(e) {
		t := &e.Turns[k]
		switch own := t.Prompt.Tokens; {
		case returned: // it has the prompt of the first visit
		case k > 0 && startsWith(own, e.Turns[k-1].Prompt.Tokens): // a chat
			prompt.Tokens = slices.Concat(prompt.Tokens, own[len(e.Turns[k-1].Prompt.Tokens):])
		default:
			prompt = *t.Prompt
		}
		way = append(way, stride{t, s.From, prompt})
		first := slices.IndexFunc(way, func(earlier stride) bool { return earlier.from == s.To })
		if returned = first >= 0; returned {
			prompt, way = way[first].prompt, way[:first]
		}
	}
	return way
}

func startsWith(tokens, start []int32) bool {
	return len(tokens) >= len(start) && slices.Equal(tokens[:len(start)], start)
}
