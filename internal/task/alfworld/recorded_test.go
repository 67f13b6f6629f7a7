package alfworld

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"arlarena/internal/dataset"
	"arlarena/internal/task/alfworld/game"
)

// These tests compare the task with what was recorded from the official engine, on official games.

func dataPath(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("ARLARENA_DATA")
	if root == "" {
		t.Skip("set ARLARENA_DATA to the folder of recorded data")
	}
	return filepath.Join(root, "alfworld", name)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachFile visits the games in an archive.
func eachFile(t testing.TB, archive string, visit func(name, text string)) {
	t.Helper()
	f, err := os.Open(dataPath(t, archive))
	check(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	check(t, err)
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		check(t, err)
		if strings.HasSuffix(header.Name, gameSuffix) {
			text, err := io.ReadAll(r)
			check(t, err)
			visit(header.Name, string(text))
		}
	}
}

var archives sync.Map

// officialGames compiles each archive once for all tests.
func officialGames(t testing.TB, archive string) (entries []*entry) {
	t.Helper()
	if cached, ok := archives.Load(archive); ok {
		return cached.([]*entry)
	}
	var loader game.Loader
	eachFile(t, archive, func(name, text string) {
		f, err := game.Decode(text)
		check(t, err)
		e, err := newEntry(&loader, f)
		check(t, err)
		e.ID = name
		entries = append(entries, e)
	})
	archives.Store(archive, entries)
	return entries
}

type recordedStep struct {
	Action, Obs string
	Admissible  []string
	Won         bool
}

func TestEveryRecordedStep(t *testing.T) {
	for _, c := range []struct {
		transcripts string
		archives    []string
		steps       int
	}{
		{"transcripts.jsonl.gz", []string{"games-valid.tar.gz", "games-train.tar.gz"}, 18_796},
		{"transcripts-legacy.jsonl.gz", []string{"games-legacy.tar.gz"}, 2_280},
	} {
		var entries []*entry
		for _, archive := range c.archives {
			entries = append(entries, officialGames(t, archive)...)
		}
		s := &source{maxTurns: 1000}
		s.list(entries, false)
		text, err := dataset.ReadText(dataPath(t, c.transcripts))
		check(t, err)
		steps := 0
		for line := range strings.Lines(text) {
			steps += replay(t, s, line)
		}
		if steps != c.steps {
			t.Errorf("%s has %d steps, want %d", c.transcripts, steps, c.steps)
		}
	}
}

func replay(t *testing.T, s *source, line string) int {
	var r struct {
		recordedStep
		Game  string
		Steps []recordedStep
	}
	check(t, json.Unmarshal([]byte(line), &r))
	e, first, err := s.Start(t.Context(), r.Game, 0)
	check(t, err)
	if first.Text != r.Obs || !slices.Equal(first.Actions, r.Admissible) {
		t.Fatalf("%s opens with %+v, want %+v", r.Game, first, r.recordedStep)
	}
	for i, want := range r.Steps {
		got, err := e.Step(t.Context(), want.Action)
		check(t, err)
		if got.Text != want.Obs || !slices.Equal(got.Actions, want.Admissible) || got.Success != want.Won || got.Done != want.Won {
			t.Fatalf("%s, step %d:\ngot  %+v\nwant %+v", r.Game, i+1, got, want)
		}
	}
	return len(r.Steps)
}

// follow plays the expert's replies as a rollout would, and returns the turns of its win.
func follow(t testing.TB, e *episode) int {
	t.Helper()
	for !e.done() {
		reply, ok := e.Demonstrate()
		reading := e.Read(reply)
		if !ok || !reading.Valid {
			t.Fatalf("%s, turn %d: the expert replies %q, %v", e.ID, e.turns+1, reply, ok)
		}
		_, err := e.Step(t.Context(), reading.Action)
		check(t, err)
	}
	if !e.play.Won {
		t.Fatalf("%s: the expert has not won in %d turns", e.ID, e.turns)
	}
	return e.turns
}

func TestExpertWinsOfficialGames(t *testing.T) {
	for archive, games := range map[string]int{"games-valid.tar.gz": 274, "games-train.tar.gz": 600, "games-legacy.tar.gz": 48} {
		entries := officialGames(t, archive)
		turns, peeks := 0, 0
		for _, e := range entries {
			if folder := strings.Split(e.ID, "/")[2]; e.goal.chore == nil || e.goal != goalOfFolder(folder) {
				t.Errorf("%s: %q is read as %+v", e.ID, e.sentence, e.goal)
			}
			p, err := e.start()
			check(t, err)
			if _, peeked := p.plan(officialTurns); peeked {
				peeks++
			}
			turns += follow(t, &episode{source: &source{maxTurns: officialTurns}, player: p})
		}
		if len(entries) != games || peeks > games/20 {
			t.Errorf("%s: %d games, want %d; the expert peeked in %d, want at most 5%%", archive, len(entries), games, peeks)
		}
		t.Logf("%s: won all %d games in a mean of %.1f turns, and peeked in %d", archive, games, float64(turns)/float64(games), peeks)
	}
}

func BenchmarkOfficialStep(b *testing.B) {
	entries := officialGames(b, "games-valid.tar.gz")
	var p *player
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%officialTurns == 0 {
			p, _ = entries[i/officialTurns%len(entries)].start()
		}
		if err := p.step(p.play.Commands[i*7919%len(p.play.Commands)]); err != nil {
			b.Fatal(err)
		}
	}
}
