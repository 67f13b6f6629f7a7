package sokoban

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"arlarena/env"
)

func defaults() *options { return Kind.Defaults().(*options) }

func compact() *options {
	o := defaults()
	o.Prompt = "compact"
	return o
}

func open(t testing.TB, o *options, settings env.Settings) *source {
	t.Helper()
	s, err := o.Open(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	return s.(*source)
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// begin starts an episode on a level given as XSB rows.
func begin(t testing.TB, o *options, settings env.Settings, rows ...string) (*episode, env.Observation) {
	t.Helper()
	settings.Data = write(t, t.TempDir(), "level.xsb", strings.Join(rows, "\n"))
	e, seen, err := open(t, o, settings).Start(t.Context(), "level.xsb#1", 0)
	if err != nil {
		t.Fatal(err)
	}
	return e.(*episode), seen
}

func step(t testing.TB, e env.Episode, action string) env.Step {
	t.Helper()
	s, err := e.Step(t.Context(), action)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func splitSizes(s *source) map[env.Split]int {
	sizes := map[env.Split]int{}
	for _, task := range s.tasks {
		sizes[task.Split]++
	}
	return sizes
}

func wins(b board, plan []move) bool {
	b = b.clone()
	for _, m := range plan {
		b.play(m)
	}
	return len(plan) > 0 && b.count(box|target) == b.count(box)
}

func BenchmarkOpen(b *testing.B) {
	var s *source
	for b.Loop() {
		s = open(b, defaults(), env.Settings{})
	}
	b.ReportMetric(float64(len(s.tasks)), "tasks")
	b.ReportMetric(float64(splitSizes(s)[env.Valid]), "valid")
}

func BenchmarkCompact(b *testing.B) {
	ctx := b.Context()
	e, _ := begin(b, compact(), env.Settings{}, "######", "#    #", "##. @#", "###$ #", "###  #", "######")
	for _, c := range []struct {
		name string
		call func()
	}{
		{"Start", func() { _, _, _ = e.source.Start(ctx, "level.xsb#1", 0) }},
		{"Prompt", func() { e.Prompt() }},
		{"Read", func() { e.Read("<think>(2,4)(3,3)(2,2)+1-1-1-1</think><action>down</action>") }},
		{"Step", func() { _, _ = e.Step(ctx, moveNames[e.turns%2]) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.call()
			}
		})
	}
}
