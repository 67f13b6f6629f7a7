package searchqa

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"arlarena/env"
)

func serve(t *testing.T, answer func(http.ResponseWriter, request)) (url string) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /retrieve", func(w http.ResponseWriter, r *http.Request) {
		var asked request
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		answer(w, asked)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func at(urls ...string) func(*options) {
	return func(o *options) { o.Retriever = strings.Join(urls, ", ") }
}

// openService has no pause between attempts.
func openService(t *testing.T, urls ...string) (*source, *service) {
	s := open(t, "", at(urls...))
	s.retriever.(*service).client.Wait = time.Nanosecond
	return s, s.retriever.(*service)
}

func giving(text string) func(http.ResponseWriter, request) {
	return func(w http.ResponseWriter, _ request) { fmt.Fprintf(w, `{"result":[[{"id":1,"contents":%q}]]}`, text) }
}

func failing(w http.ResponseWriter, _ request) { w.WriteHeader(http.StatusServiceUnavailable) }

func TestRequestAndRetries(t *testing.T) {
	var calls atomic.Int64
	s, _ := openService(t, serve(t, func(w http.ResponseWriter, r request) {
		if want := (request{Query: "a b", TopK: 3, ReturnScores: true}); !reflect.DeepEqual(r, want) {
			t.Errorf("got %+v", r)
		}
		if calls.Add(1) < 10 {
			failing(w, r)
		} else {
			giving("found")(w, r)
		}
	})+"/retrieve")
	if e, _ := play(t, s, 0, "<search> </search>", "<search> a b </search>"); calls.Load() != 10 || e.turns[1].Passages[0] != "found" {
		t.Errorf("got %+v after %d calls", e.turns, calls.Load())
	}
}

func TestAddressesTakeTurnsAndStandInForOneAnother(t *testing.T) {
	s, _ := openService(t, serve(t, giving("a")), serve(t, giving("b"))+"/", serve(t, failing))
	got := ""
	for range 6 {
		e, _ := play(t, s, 0, "<search>q</search>")
		got += e.turns[0].Passages[0]
	}
	if got != "abaaba" {
		t.Errorf("the answers came from %s", got)
	}
}

func TestServerThatWantsAList(t *testing.T) {
	var refused atomic.Int64
	s, _ := openService(t, serve(t, func(w http.ResponseWriter, r request) {
		if len(r.Queries) != 1 {
			refused.Add(1)
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		giving(r.Queries[0])(w, r)
	}))
	if e, _ := play(t, s, 0, "<search>a</search>", "<search>b</search>"); e.turns[1].Passages[0] != "b" || refused.Load() != 1 {
		t.Errorf("got %+v, with %d refusals", e.turns, refused.Load())
	}
}

func TestFailuresCostEpisodesUntilTheRetrieverIsDown(t *testing.T) {
	for want, fail := range map[string]func(http.ResponseWriter, request){
		"status 503": failing,
		"no answer":  func(http.ResponseWriter, request) { panic(http.ErrAbortHandler) },
		"within":     func(http.ResponseWriter, request) { time.Sleep(100 * time.Millisecond) },
		`want {"res`: func(w http.ResponseWriter, _ request) { fmt.Fprint(w, `{"detail":"no index"}`) },
		"document 1": func(w http.ResponseWriter, _ request) { fmt.Fprint(w, `{"result":[[{"id":1}]]}`) },
	} {
		s, service := openService(t, serve(t, fail))
		service.client.Attempts, service.breaker.Patience = 1, -1
		if want == "within" {
			service.client.Timeout = 5 * time.Millisecond
		}
		for n := 1; n <= 3; n++ {
			e, _ := play(t, s, 0)
			step, err := e.Step(t.Context(), "<search>q</search>")
			if wantError(t, err, "retriever", want); step.Done || errors.Is(err, env.ErrDown) != (n == 3) {
				t.Errorf("failure %d: got %+v, %v", n, step, err)
			}
		}
	}
}

func TestResults(t *testing.T) {
	for reply, want := range map[string]string{
		`{"result":[]}`:   nothingFound,
		`{"result":[[]]}`: "",
		`{"result":[[{"document":{"title":"T","text":"x"},"score":1},{"contents":" y "},{"contents":"z"}]]}`: `Doc 1: \"T\"\nx\nDoc 2: y\n`,
	} {
		passages, err := parseResult([]byte(reply), 2)
		if got := information(passages); err != nil || got != `<information>{"result": "`+want+`"}</information>` {
			t.Errorf("%s: got %s, %v", reply, got, err)
		}
	}
}

func FuzzResult(f *testing.F) {
	f.Add([]byte(`{"result":[[{"document":{"contents":"a"}},"{'text': 1}",null]]}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		if passages, err := parseResult(reply, 2); len(passages) > 2 || err != nil && passages != nil {
			t.Fatalf("got %q, %v", passages, err)
		}
	})
}
