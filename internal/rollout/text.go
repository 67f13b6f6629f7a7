package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/engine"
	"arlarena/internal/seed"
)

// Text is how a [Player] plays with an engine that deals in text. Its turns have no tokens, and cannot be trained on.
type Text struct {
	Chatter engine.Chatter
	Vars    map[string]any // for the chat template
	// TooLong is called from any goroutine when an episode ends early because its chat no longer fits the model.
	TooLong func(error)
}

// bytesPerToken stands in for the tokenizer when an observation is cut.
const bytesPerToken = 4

// converse returns the writer that asks the chatter for each reply.
func (p *Player) converse(r Round) writer {
	info := p.Source.Info()
	return func(ctx context.Context, g *game, turn *Turn, seen env.Observation, s seed.Seed) (bool, error) {
		request := engine.ChatRequest{
			Vars: p.Text.Vars, MaxTokens: p.MaxTokens, Temperature: r.Temperature, TopK: r.TopK, TopP: r.TopP, Seed: uint64(s),
		}
		earlier := g.record.Turns
		if g.appending && len(earlier) > 0 {
			if limit := p.MaxObservationTokens * bytesPerToken; limit > 0 && len(seen.Text) > limit {
				seen.Text = strings.ToValidUTF8(seen.Text[:limit], "")
			}
			reply := earlier[len(earlier)-1].Reply
			g.chat = append(g.chat, engine.ChatMessage{Role: "assistant", Content: reply}, engine.ChatMessage{Role: "user", Content: seen.Text})
			turn.Prompt, request.Growing = &Prompt{Text: seen.Text}, 2*len(earlier)
		} else {
			messages := g.episode.Prompt()
			g.chat, turn.Prompt = chatOf(messages, g.images, seen.Image)
			p.show(turn.Prompt, messages)
		}
		request.Messages = slices.Clip(g.chat)
		reply, err := p.Text.Chatter.Chat(ctx, request)
		switch {
		case errors.Is(err, engine.ErrTooLong) && len(earlier) > 0:
			// It counts as it stands. Long episodes are mostly lost ones, so leaving it out would flatter the model.
			p.Text.TooLong(err)
			return false, nil
		case errors.Is(err, engine.ErrTooLong), errors.Is(err, engine.ErrRefused):
			return false, taskFailure{err}
		}
		var stopped bool
		turn.Reply, stopped = cutAtStop(reply.Text, info.Stop, info.Ends)
		turn.Truncated = reply.Truncated && !stopped
		return err == nil, err
	}
}

func chatOf(messages []env.Message, images bool, png []byte) (chat []engine.ChatMessage, p *Prompt) {
	texts := make([]string, len(messages))
	for i, m := range messages {
		message := engine.ChatMessage{Role: m.Role, Content: m.Content}
		if before, after, found := strings.Cut(m.Content, env.ImageMark); images && found {
			message.Content, message.At, message.PNG = before+after, len(before), png
		}
		chat, texts[i] = append(chat, message), m.Content
	}
	return chat, &Prompt{Text: strings.Join(texts, "\n\n")}
}

// cutAtStop ends a reply where a sampler would have: after the first stop text that ends accepts.
func cutAtStop(reply string, stops []string, ends func(string) bool) (_ string, stopped bool) {
	for from := 0; ; {
		end := -1
		for _, stop := range stops {
			if at := strings.Index(reply[from:], stop); stop != "" && at >= 0 && (end < 0 || from+at+len(stop) < end) {
				end = from + at + len(stop)
			}
		}
		switch {
		case end < 0:
			return reply, false
		case ends == nil || ends(reply[:end]):
			return reply[:end], true
		}
		from = end
	}
}
