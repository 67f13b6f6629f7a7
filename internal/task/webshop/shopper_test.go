package webshop

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"arlarena/env"
)

func openPlain(t *testing.T, data string) *source {
	o := defaults()
	o.Prompt = "plain"
	return open(t, o, data)
}

// byTheText shops from the observations alone, as a pupil must, and returns its actions after the search.
func byTheText(t *testing.T, e *episode, search string) (actions []string, won bool) {
	var step env.Step
	do := func(name string) {
		actions, step = append(actions, click(name)), play(t, e, click(name))
	}
	const before, perResult = 5, 3 // fields of a results page
	results := strings.Split(play(t, e, search).Text, separator)[before:]
	for at := 0; at < min(len(results), maxVisits*perResult); at += perResult {
		do(results[at])
		if slices.ContainsFunc(e.goal.options, func(c choice) bool { return !slices.Contains(step.Actions, click(c.value)) }) {
			do(prevButton)
			continue
		}
		for _, c := range e.goal.options {
			do(c.value)
		}
		do(buyButton)
		break
	}
	return actions, step.Success
}

func demonstration(t *testing.T, e *episode) (replies []string) {
	for reply, ok := e.Demonstrate(); ok && len(replies) < Kind.MaxTurns; reply, ok = e.Demonstrate() {
		replies = append(replies, reply)
		play(t, e, reply)
	}
	return replies
}

// checkShopper counts the goals that the expert takes on, and those of them in which it goes back.
func checkShopper(t *testing.T, s *source, tasks []env.Task) (shown, returned int) {
	for _, task := range tasks {
		pupil, _ := start(t, s, task.ID)
		search := "search[" + pupil.stressedQuery() + "]"
		want, winnable := byTheText(t, pupil, search)

		e, _ := start(t, s, task.ID)
		got := demonstration(t, e)
		if !winnable && got == nil {
			continue
		}
		if e.score != 1 || !slices.Equal(got, append([]string{search}, want...)) {
			t.Errorf("%q: the expert scores %v with %q, and the pages lead to %q", e.goal.text, e.score, got, want)
		}
		if shown++; slices.Contains(got, click(prevButton)) {
			returned++
		}
	}
	return shown, returned
}

func TestPlainExpertGoesByThePages(t *testing.T) {
	s := openPlain(t, "")
	if shown, _ := checkShopper(t, s, s.tasks[:200]); shown < 50 || shown == 200 {
		t.Errorf("the expert took on %d of 200 goals: want many, but not all", shown)
	}
}

func TestPlainExpertLeavesAProductThatLacksAnOption(t *testing.T) {
	e := startGoal(t, openPlain(t, folder(t, nil)), bootsGoal)
	play(t, e, "search[tea mug mug boots]")
	got := demonstration(t, e)
	if want := "click[A2] click[< prev] click[A1] click[red] click[navy | teal] click[buy now]"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestPlainExpertOnOfficialGoals(t *testing.T) {
	s := openPlain(t, dataDir(t))
	shown, returned := checkShopper(t, s, s.tasks[:heldOut])
	if t.Logf("won %d of %d, and went back in %d", shown, heldOut, returned); shown < 400 || returned < 20 {
		t.Error("want at least 400 and 20")
	}
}

func TestPlainExpertTakesOverFromAnyPage(test *testing.T) {
	s := openPlain(test, "")
	rapid.Check(test, func(t *rapid.T) {
		e, _ := start(test, s, rapid.SampledFrom(s.tasks).Draw(t, "task").ID)
		search, ok := e.Demonstrate()
		if !ok {
			return
		}
		wander(test, t, e, search, "search[red mugs]")
		if !expertWins(test, e, Kind.MaxTurns) {
			t.Fatal("the expert does not win")
		}
	})
}
