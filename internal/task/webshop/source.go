package webshop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"arlarena/env"
	"arlarena/internal/prompt"
	"arlarena/internal/seed"
)

// heldOut is the size of ARLArena's validation set, and of the original's test set.
const heldOut = 500

// taskTypes go by the number of options that a goal asks for.
var taskTypes = [...]string{"no_options", "one_option", "two_options", "more_options"}

type source struct {
	*catalogue
	compact, plain    bool
	template          *prompt.Template // nil for the style's own prompt
	maxTurns, history int

	human  bool
	goals  goalList
	prices []float64 // by product
	caps   []float64 // by family
	order  []place   // by task
	tasks  []env.Task
	info   env.Info
	second *source // the shop of the generated test split, or nil
}

// place finds a goal in the list: its family, its number within that, and its number among all goals.
type place struct{ family, member, number int32 }

// list makes the tasks. A goal's text is put together only when it is played, since the full set has millions.
func (s *source) list(o *options, data string) (err error) {
	if s.goals, s.human = s.Synthetic, o.Goals == "human"; s.human {
		s.goals = s.Human
	}
	if len(s.goals.Texts) == 0 {
		if data == "" {
			return fmt.Errorf("env.goals=%s needs the official files as env.data", o.Goals)
		}
		return fmt.Errorf("%s: none of the %d products has a %s instruction", data, len(s.ASINs), o.Goals)
	}
	s.draw(uint32(o.GoalSeed))
	s.tasks = make([]env.Task, len(s.order))
	for i, at := range s.order {
		f := s.goals.Families[at.family]
		s.tasks[i] = env.Task{ID: strconv.Itoa(i), Split: s.split(o.Splits, i, f), Type: taskTypes[min(int(f.Options), len(taskTypes)-1)]}
	}
	s.joinTwins()
	digest := sha256.Sum256(fmt.Appendf(nil, "%x %q %s %s %d", s.Digest, s.colours, o.Goals, o.Splits, o.GoalSeed))
	s.info = env.Info{Digest: fmt.Sprintf("%x", digest), Generated: data == "", Words: starterWords()}
	if data != "" {
		s.info.Words, err = s.commonWords()
	}
	return err
}

// draw makes the reference's random choices in the reference's order, so that a seed gives the same goals as there.
func (s *source) draw(goalSeed uint32) {
	t := seed.Python(goalSeed)
	t.Below(1_000_000) // the recorded reference has used a number by the time that it draws prices
	s.prices = make([]float64, len(s.Prices))
	for doc, prices := range s.Prices {
		s.prices[doc] = drawPrice(t, prices)
	}
	s.caps, s.order = make([]float64, len(s.goals.Families)), make([]place, 0, len(s.goals.Texts))
	for i, f := range s.goals.Families {
		s.caps[i] = drawCap(t, s.prices[f.Product])
		for member := range f.Goals {
			s.order = append(s.order, place{int32(i), member, int32(len(s.order))})
		}
	}
	seed.Shuffle(seed.Python(goalSeed), s.order)
}

// split holds out less of a short list, so that there is still something to train on.
func (s *source) split(rule string, task int, f family) env.Split {
	fifth := min(heldOut, (len(s.order)+3)/5)
	tenth := min(heldOut, (len(s.order)+7)/10)
	switch {
	case rule == "original" && task < tenth:
		return env.Test
	case rule == "original" && task < 3*tenth,
		rule == "arlarena" && task < fifth,
		rule == "products" && seed.Seed(hashText(s.ASINs[f.Product])).At(0)%10 == 0:
		return env.Valid
	}
	return env.Train
}

// wording is equal for goals that read the same.
type wording struct {
	text     uint64
	priceCap float64
}

func (s *source) wordingOf(task int) wording {
	return wording{s.goals.Texts[s.order[task].number], s.caps[s.order[task].family]}
}

// joinTwins gives goals that read the same one split: that of the first of them that is held out. Only
// held-out twins are marked as copies, which spares a table of all twelve million goals.
func (s *source) joinTwins() {
	held := map[wording]env.Split{}
	for i, task := range s.tasks {
		if task.Split != env.Train && held[s.wordingOf(i)] == "" {
			held[s.wordingOf(i)] = task.Split
		}
	}
	first := map[wording]string{}
	for i := range s.tasks {
		if split, ok := held[s.wordingOf(i)]; ok {
			s.tasks[i].Split = split
			s.tasks[i].CopyOf = first[s.wordingOf(i)]
			first[s.wordingOf(i)] = cmp.Or(s.tasks[i].CopyOf, s.tasks[i].ID)
		}
	}
}

func (s *source) goal(task int) (g goal, err error) {
	at := s.order[task]
	f := s.goals.Families[at.family]
	p, err := s.product(f.Product)
	switch {
	case err != nil:
		return g, err
	case s.human:
		g = p.humanGoal(int(f.Instruction))
	default:
		g = p.syntheticGoal(int(at.member))
	}
	g.capPrice(s.caps[at.family])
	return g, nil
}

func (s *source) Info() env.Info { return s.info }

func (s *source) Tasks() []env.Task { return s.tasks }

// Start uses the seed only for the random search, <r>.
func (s *source) Start(ctx context.Context, id string, chance uint64) (env.Episode, env.Observation, error) {
	if slices.ContainsFunc(s.tasks[len(s.order):], func(t env.Task) bool { return t.ID == id }) {
		return s.second.Start(ctx, strings.TrimPrefix(id, testPrefix), chance)
	}
	task, err := strconv.Atoi(id)
	if err != nil || task < 0 || task >= len(s.order) || s.tasks[task].ID != id {
		return nil, env.Observation{}, fmt.Errorf("webshop has no task %q; the ids are 0 to %d", id, len(s.order)-1)
	}
	g, err := s.goal(task)
	if err != nil {
		return nil, env.Observation{}, err
	}
	e := &episode{source: s, goal: g, chance: seed.Seed(chance)}
	e.show()
	return e, e.seen, nil
}

func (s *source) Close() (err error) {
	if s.second != nil {
		err = s.second.Close()
	}
	return errors.Join(err, s.catalogue.Close())
}
