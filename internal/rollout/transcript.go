package rollout

import (
	"fmt"
	"slices"
	"strings"

	"arlarena/env"
	"arlarena/internal/dataset"
	"arlarena/internal/engine"
)

func (p *Player) show(prompt *Prompt, messages []env.Message) {
	if p.Shown == nil {
		return
	}
	var chat dataset.Chat
	for _, m := range messages {
		chat.Messages = append(chat.Messages, dataset.Message{Role: m.Role, Content: m.Content})
	}
	p.Shown(prompt, chat)
}

// Transcripts returns an episode as chats to clone from, in which its whole and valid replies are trainable. Each is a
// chat of its own, but an appending task has one chat, with the observations as the user's messages. Shown gives back
// what [Player.Shown] was told, which is nothing for a prompt that was no chat.
func (p *Player) Transcripts(e Episode, shown func(*Prompt) dataset.Chat) (chats []dataset.Chat) {
	appending := p.Source.Info().Appending
	var chat dataset.Chat
	for k, turn := range e.Turns {
		if appending && k > 0 {
			chat.Messages = append(chat.Messages, dataset.Message{Role: "user", Content: turn.Observation})
		} else {
			chat = shown(turn.Prompt)
		}
		good := turn.Valid && !turn.Truncated && !e.Void && len(chat.Messages) > 0
		chat.Messages = append(slices.Clip(chat.Messages), dataset.Message{Role: "assistant", Content: turn.Reply, Trainable: good})
		if good && appending {
			chats = []dataset.Chat{chat}
		} else if good {
			chats = append(chats, chat)
		}
	}
	return chats
}

// Lessons is [Chat.Lessons], except that an appending task's chat becomes the one growing context that the task is
// played in. A chat with tools or template variables of its own is left to the template.
func (p *Player) Lessons(recorded dataset.Chat) (lessons []engine.Sequence, cut int, err error) {
	info := p.Source.Info()
	templated := func(m dataset.Message) bool { return m.Extra != nil }
	if !info.Appending || recorded.Tools != nil || len(recorded.Vars) > 0 || slices.ContainsFunc(recorded.Messages, templated) {
		return p.Chat.Lessons(recorded)
	}
	var last Turn
	var since []env.Message // the last reply
	for _, m := range recorded.Messages {
		if m.Role != "assistant" {
			since = append(since, env.Message{Role: m.Role, Content: m.Content})
			continue
		}
		var turn Turn
		if last.Prompt != nil {
			var observation strings.Builder
			for _, seen := range since {
				observation.WriteString(seen.Content)
			}
			turn.Prompt = p.Chat.extend(&last, observation.String(), p.MaxObservationTokens)
		} else if turn.Prompt, err = p.Chat.render(since); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", recorded.Place, err)
		}
		turn.Tokens = p.Chat.write(m.Content, p.Chat.frame, info.Stop)
		if last, since = turn, nil; !m.Trainable {
			continue
		}
		room := p.Chat.context - len(turn.Tokens)
		if room < 1 {
			return nil, 0, fmt.Errorf("%s: a reply's %d tokens do not fit the model's context of %d", recorded.Place, len(turn.Tokens), p.Chat.context)
		}
		prompt := fit(turn.Prompt.Text, turn.Prompt.Tokens, room)
		lessons = append(lessons, engine.Sequence{Prompt: prompt.Tokens, Reply: turn.Tokens})
		cut += count(prompt.Cut || turn.Prompt.Cut)
	}
	return lessons, cut, nil
}
