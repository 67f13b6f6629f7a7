package alfworld

import (
	"regexp"
	"strings"
)

// A chore is one of the six types of task.
type chore struct {
	name, folder string
	// Each wording is what comes before the object, and between it and the target.
	wordings [2][2]string
	// A treatment is a verb, the receptacle that does it, and the state that it gives.
	verb, appliance, state string
}

var (
	pickAndPlace = &chore{name: "pick_and_place", folder: "pick_and_place_simple", wordings: [2][2]string{{"put a", "in"}, {"put some", "on"}}}
	lookInLight  = &chore{name: "look_at_obj_in_light", wordings: [2][2]string{{"look at", "under the"}, {"examine the", "with the"}}}
	pickTwo      = &chore{name: "pick_two_obj_and_place", wordings: [2][2]string{{"put two", "in"}, {"find two", "and put them in"}}}
	cleaning     = treatment("clean", "sinkbasin", "clean")
	heating      = treatment("heat", "microwave", "hot")
	cooling      = treatment("cool", "fridge", "cool")

	chores = []*chore{pickAndPlace, lookInLight, cleaning, heating, cooling, pickTwo}
)

func treatment(verb, appliance, state string) *chore {
	return &chore{
		name:     "pick_" + verb + "_then_place_in_recep",
		wordings: [2][2]string{{"put a " + state, "in"}, {verb + " some", "and put it in"}},
		verb:     verb, appliance: appliance, state: state,
	}
}

// A goal is what a task sentence asks for. Its chore is nil if the sentence is of no known form.
type goal struct {
	chore          *chore
	object, target string // kinds, such as "mug"
}

func (g goal) sentence(wording int) string {
	w := g.chore.wordings[wording]
	return w[0] + " " + g.object + " " + w[1] + " " + g.target + "."
}

func goalOfSentence(sentence string) goal {
	words := strings.Fields(strings.TrimSuffix(sentence, "."))
	for _, c := range chores {
		for i, w := range c.wordings {
			if at := strings.Count(w[0], " ") + 1; at < len(words) {
				if g := (goal{c, words[at], words[len(words)-1]}); g.sentence(i) == sentence {
					return g
				}
			}
		}
	}
	return goal{}
}

var folderPattern = regexp.MustCompile(`^(\w+)-(\w+)-None-(\w+)-\d+$`)

// goalOfFolder serves for games that were generated with people's own descriptions as their sentences.
func goalOfFolder(name string) goal {
	m := folderPattern.FindStringSubmatch(strings.Clone(name))
	for _, c := range chores {
		if m != nil && (m[1] == c.name || m[1] == c.folder) {
			return goal{c, strings.ToLower(m[2]), strings.ToLower(m[3])}
		}
	}
	return goal{}
}

// kindOf turns "mug 2" into "mug".
func kindOf(name string) string {
	kind, _, _ := strings.Cut(name, " ")
	return kind
}
