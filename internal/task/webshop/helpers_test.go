package webshop

import (
	"flag"
	"testing"

	"arlarena/env"
)

// The property tests draw the same cases every time; -rapid.seed=0 draws new ones.
var _ = flag.Set("rapid.seed", "1")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func defaults() *options { return Kind.Defaults().(*options) }

func settings(data string) env.Settings {
	return env.Settings{Data: data, MaxTurns: Kind.MaxTurns, History: Kind.History}
}

func open(t testing.TB, o *options, data string) *source {
	t.Helper()
	s, err := o.Open(t.Context(), settings(data))
	must(t, err)
	return s.(*source)
}

func start(t testing.TB, s *source, id string) (*episode, env.Observation) {
	t.Helper()
	e, first, err := s.Start(t.Context(), id, 0)
	must(t, err)
	return e.(*episode), first
}

// play returns the last step.
func play(t testing.TB, e *episode, actions ...string) (step env.Step) {
	t.Helper()
	for _, action := range actions {
		var err error
		step, err = e.Step(t.Context(), action)
		must(t, err)
	}
	return step
}
