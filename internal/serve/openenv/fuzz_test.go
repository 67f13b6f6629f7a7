package openenv

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"arlarena/env"
	"arlarena/internal/task/sokoban"
)

// FuzzRequests plays each line as a frame of one session, and posts it to the task routes.
func FuzzRequests(f *testing.F) {
	f.Add(`{"type":"reset","data":{"seed":7,"episode_id":"e","split":"valid","index":0}}
{"type":"step","data":{"action":"up","metadata":{}}}
{"type":"step","data":{"reply":"<think></think><action>left</action>"}}
{"type":"state"}`)
	f.Add(`{"split":"train","index":1}`)
	f.Add(`{"split":"` + strings.Repeat("x", 1000) + `"}` + "\n" + `{"` + strings.Repeat("x", 1000) + `":1}`)
	options := sokoban.Kind.Defaults()
	if err := json.Unmarshal([]byte(`{"Draws": 100}`), options); err != nil {
		f.Fatal(err)
	}
	source, err := options.Open(f.Context(), env.Settings{MaxTurns: 3})
	if err != nil {
		f.Fatal(err)
	}
	s := New(Options{Name: "sokoban", Source: source, MaxTurns: 3})
	f.Fuzz(func(t *testing.T, lines string) {
		const longestRefusal = 2000
		g := &game{Server: s}
		defer g.end()
		for line := range strings.Lines(lines) {
			answer, err := g.answer(t.Context(), []byte(line))
			if _, unfit := json.Marshal(answer); unfit != nil || g.turns > 3 || err != nil && len(err.Error()) > longestRefusal {
				t.Errorf("%q: got %+v, %v after %d turns", line, answer, err, g.turns)
			}
			w := httptest.NewRecorder()
			s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/sokoban/task", strings.NewReader(line)))
			if w.Code != http.StatusOK && w.Code != http.StatusBadRequest || w.Body.Len() > longestRefusal {
				t.Errorf("%q: got %d %s", line, w.Code, w.Body)
			}
		}
	})
}
