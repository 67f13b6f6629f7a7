package webshop

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"arlarena/internal/prompt"
)

// instructions open every official prompt. Nothing in them varies, so all prompts share this prefix.
const instructions = `You are shopping in an online store for a customer. Find a product that fits the request, choose its options, and buy it.
Each turn, take one action: search[words] looks for products, and click[name] presses something on the page.
Reason inside <think></think>, then give the action inside <action></action>.

`

// maxPromptCharacters is the length above which ARLArena leaves the history out.
const maxPromptCharacters = 13_000

// view is what a prompt may show. Its fields are the ones that a user's template can name.
type view struct {
	Goal     string
	Page     string
	Actions  []string
	Turn     int // from 1
	Taken    int
	MaxTurns int
	History  []pastTurn // oldest first
}

type pastTurn struct {
	Turn   int
	Page   string // before the action
	Action string
}

func officialPrompt(v view) string {
	var b strings.Builder
	b.WriteString(instructions + "Request: " + v.Goal + "\n")
	if len(v.History) > 0 {
		fmt.Fprintf(&b, "Turns taken: %d. The last %d:\n", v.Taken, len(v.History))
		for _, h := range v.History {
			fmt.Fprintf(&b, "[Observation %d: '%s', Action %d: '%s']\n", h.Turn, h.Page, h.Turn, h.Action)
		}
		fmt.Fprintf(&b, "Turn %d. ", v.Turn)
	}
	b.WriteString(officialPage(v.Page, v.Actions))
	if len(v.History) > 0 && utf8.RuneCountInString(b.String()) > maxPromptCharacters {
		v.History = nil
		return officialPrompt(v)
	}
	return b.String()
}

func officialPage(page string, actions []string) string {
	var b strings.Builder
	b.WriteString("Page: " + page + "\nActions:")
	for _, action := range actions {
		b.WriteString("\n'" + action + "',")
	}
	return b.String()
}

// samePage spares a chat the repeat of a page, such as a product's after each of its options.
const samePage = "The page is the same."

// plainPrompt is the shop's own text, after the turns that the window holds.
func plainPrompt(v view) string {
	var b strings.Builder
	b.WriteString("WebShop" + separator + "Instruction:" + separator + v.Goal + separator)
	for _, h := range v.History {
		b.WriteString(h.Page + "\n> " + h.Action + "\n")
	}
	return b.String() + v.Page
}

// parseTemplate tries a user's template on the first turns of an episode.
func parseTemplate(text string, history int) (*prompt.Template, error) {
	const tried = 3
	var views []any
	v := view{Goal: "Find me a trial goal", Page: "'a trial page'", MaxTurns: tried, Actions: []string{click(backButton), click(prevButton)}}
	for v.Turn = 1; v.Turn <= tried; v.Turn++ {
		views = append(views, v)
		if v.Taken++; len(v.History) < history {
			v.History = append(v.History, pastTurn{v.Turn, "'an earlier page'", click(nextButton)})
		}
	}
	if _, err := prompt.Parse(text, "Goal", v.Goal, views...); err != nil {
		return nil, err
	}
	return prompt.Parse(text, "Page", v.Page, views...)
}
