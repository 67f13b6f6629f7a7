package train

import "iter"

// episodeRecord is a line of a file in episodes/.
type episodeRecord struct {
	Iteration int          `json:"iteration"`
	Group     int          `json:"group"`
	Episode   int          `json:"episode"`
	Task      string       `json:"task"`
	Success   bool         `json:"success"`
	Score     float64      `json:"score"`
	Return    float64      `json:"return"`
	Void      bool         `json:"void,omitempty"`
	Turns     []turnRecord `json:"turns"`
	Last      string       `json:"last_observation"`
}

type turnRecord struct {
	Observation  string    `json:"observation"`
	Anchor       string    `json:"anchor"`
	Prompt       string    `json:"prompt"`
	PromptTokens []int32   `json:"prompt_tokens"`
	PromptCut    bool      `json:"prompt_cut,omitempty"`
	Reply        string    `json:"reply"`
	ReplyTokens  []int32   `json:"reply_tokens"`
	ReplyCut     bool      `json:"reply_cut,omitempty"`
	Logprobs     []float32 `json:"logprobs"`
	Action       string    `json:"action"`
	WellFormed   bool      `json:"well_formed"`
	Valid        bool      `json:"valid"`
	Reward       float64   `json:"reward"`
	Advantage    float64   `json:"advantage"`
}

func (b *batch) records(iteration int) iter.Seq[any] {
	return func(yield func(any) bool) {
		credits := b.credits
		for g, group := range b.groups {
			for i, e := range group.Episodes {
				r := episodeRecord{
					Iteration: iteration, Group: g, Episode: i, Task: group.Task.ID,
					Success: e.Success, Score: e.Score, Return: e.Return(), Void: e.Void, Last: e.Last,
				}
				for _, t := range e.Turns {
					logprobs := make([]float32, len(t.Logprobs))
					for j, x := range t.Logprobs {
						if finite(x) { // JSON has no other numbers
							logprobs[j] = float32(x)
						}
					}
					r.Turns = append(r.Turns, turnRecord{
						Observation: t.Observation, Anchor: t.Anchor,
						Prompt: t.Prompt.Text, PromptTokens: t.Prompt.Tokens, PromptCut: t.Prompt.Cut,
						Reply: t.Reply, ReplyTokens: t.Tokens, ReplyCut: t.Truncated, Logprobs: logprobs,
						Action: t.Action, WellFormed: t.WellFormed, Valid: t.Valid, Reward: t.Reward, Advantage: credits[0].Advantage,
					})
					credits = credits[1:]
				}
				if !yield(r) {
					return
				}
			}
		}
	}
}
