package tinker

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"arlarena/internal/engine"
	"arlarena/internal/engine/enginetest"
)

type mishap func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

func answer(code int, text string) mishap {
	return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.WriteHeader(code)
		fmt.Fprint(w, text)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.HandlerFunc) { panic(http.ErrAbortHandler) }

// carriedOut lets the server do the work first.
func carriedOut(then mishap) mishap {
	return func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		serve(httptest.NewRecorder(), r)
		then(w, r, serve)
	}
}

// on strikes the calls of a name, or of any if it is "", that are numbered from first to last.
func on(call string, first, last int, m mishap) fault {
	return func(name string, n int, w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) bool {
		struck := (call == "" || name == call) && first <= n && n <= last
		if struck {
			m(w, r, serve)
		}
		return struck
	}
}

const forever = 1 << 30

// exercise makes every kind of call, and returns all that it saw.
func exercise(t *testing.T, e engine.Engine) []any {
	cloned := teach(t, e, 1, -1)
	must(t, e.Freeze(t.Context()))
	trained := teach(t, e, 2, -1)
	sampled := enginetest.SampleAll(t, e, engine.Request{Prompt: []int32{1}, MaxTokens: 4, Temperature: 1})
	must(t, e.Export(t.Context(), t.TempDir()))
	return []any{cloned, trained, sampled, score(t, e, engine.Policy), score(t, e, engine.Reference)}
}

func TestOneFaultChangesNothing(t *testing.T) {
	m := newMock(t, jax, newModel(t))
	e := m.open(t)
	want := exercise(t, e)
	e.Close()
	for what, mishap := range map[string]mishap{
		"429":                  answer(http.StatusTooManyRequests, ""),
		"500":                  answer(http.StatusInternalServerError, ""),
		"500 after the work":   carriedOut(answer(http.StatusInternalServerError, "")),
		"a dropped connection": carriedOut(hangUp),
		"broken JSON":          carriedOut(answer(http.StatusOK, `{"request_id": "`)),
		"an empty object":      carriedOut(answer(http.StatusOK, `{}`)),
	} {
		for call, n := range map[string]int{
			"forward": 2, "forward_backward": 3, "optim_step": 4, "retrieve_future": 3, "asample": 1,
			"save_weights": 1, "load_weights": 1, "save_weights_for_sampler": 2, "download": 1,
		} {
			t.Run(what+" at "+call, func(t *testing.T) {
				e := m.open(t)
				m.inject(on(call, n, n, mishap))
				if got := exercise(t, e); !reflect.DeepEqual(got, want) || m.count(call) <= n {
					t.Errorf("after %d calls, got %v, want %v", m.count(call), got, want)
				}
				m.inject(nil)
			})
		}
	}
}

func TestALateRequestDoesNoHarm(t *testing.T) {
	m := newMock(t, jax, newModel(t))
	want, o := teach(t, m.open(t), 2, -1), m.options()
	o.Unload = false
	e := open(t, o, settings(m.base, 4))
	delete(m.models, e.(*Engine).reference.blank.id) // makes room
	late := make(chan []byte, 1)
	m.inject(on("forward_backward", 1, 1, func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		held, _ := io.ReadAll(r.Body)
		late <- held
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	teach(t, e, 1, -1)
	m.serve(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/forward_backward", bytes.NewReader(<-late)))
	if near(t, "the second step", teach(t, e, 1, -1), want); m.count("unload_model") > 0 {
		t.Error("a model was unloaded despite engine.unload=false")
	}
}

func TestAQuickRestartLosesNothing(t *testing.T) {
	m := newMock(t, jax, newModel(t))
	var seen [2][]any
	for i := range seen {
		e := m.open(t)
		exercise(t, e)
		teach(t, e, 2, -1)
		if i == 1 {
			m.restart()
		}
		r := engine.Request{Prompt: []int32{1}, MaxTokens: 4, Temperature: 1}
		seen[i] = []any{enginetest.SampleAll(t, e, r, r, r), teach(t, e, 1, -1), score(t, e, engine.Reference)}
	}
	if !reflect.DeepEqual(seen[0], seen[1]) {
		t.Errorf("got %v, and %v without a restart", seen[1], seen[0])
	}
}

func TestAnOverflowOnTheServerIsUndone(t *testing.T) {
	e := newMock(t, jax, newModel(t)).open(t)
	before, after := teach(t, e, 2, -1), teach(t, e, 1, 1e23)
	if near(t, "the scores", after[1:], before[1:]); finite(after[0]) {
		t.Errorf("the norm was %g", after[0])
	}
}

func TestLastingFaults(t *testing.T) {
	m := newMock(t, jax, newModel(t))
	result := func(text string) fault { return on("retrieve_future", 1, forever, answer(http.StatusOK, text)) }
	for want, f := range map[string]fault{
		"429 Too Many Requests":   on("forward_backward", 1, forever, answer(http.StatusTooManyRequests, "")),
		"built again 3 times":     on("optim_step", 1, forever, answer(http.StatusInternalServerError, "")),
		"--resume goes on":        on("", 1, forever, hangUp),
		"it has 0 rows, not 8":    result(`{"loss_fn_outputs": []}`),
		"<html>":                  result(`<html>`),
		"out of memory":           on("retrieve_future", 1, forever, answer(http.StatusBadRequest, `{"detail": "out of memory"}`)),
		"within engine.timeout=5": result(`{"type": "try_again"}`),
	} {
		t.Run(want, func(t *testing.T) {
			m.restart()
			m.inject(nil)
			e := m.open(t)
			before := teach(t, e, 1, -1)
			if strings.Contains(want, "timeout") {
				e.(*Engine).options.Timeout = 5 * time.Millisecond
			}
			m.inject(f)
			err := e.Accumulate(t.Context(), lesson, constant(-1))
			if err == nil {
				_, err = e.Step(t.Context(), adamW)
			}
			refused(t, err, want)
			m.inject(on("retrieve_future", 1, 6, answer(http.StatusRequestTimeout, "")))
			e.(*Engine).options.Timeout = time.Minute
			near(t, "once it has passed", score(t, e, engine.Policy), before[1:])
		})
	}
}

func TestTheKey(t *testing.T) {
	const key = "tml-hush-hush"
	t.Setenv(keyVariable, key)
	m := newMock(t, jax, newModel(t))
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-API-Key") != "" {
			t.Error("the key followed a redirect to another server")
		}
		m.serve(w, r)
	}))
	defer storage.Close()
	m.inject(func(name string, _ int, w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) bool {
		if r.Header.Get("X-API-Key") != key {
			t.Errorf("%s came without the key", name)
		}
		if name == "archive" {
			http.Redirect(w, r, storage.URL+strings.Replace(r.URL.Path, "archive", "download", 1), http.StatusFound)
		}
		return name == "archive"
	})
	exercise(t, m.open(t))
	m.inject(on("", 1, forever, answer(http.StatusUnauthorized, "no such key: "+key)))
	_, err := m.options().Open(t.Context(), settings(m.base, 4))
	if refused(t, err, keyVariable); strings.Contains(fmt.Sprint(err), key) {
		t.Errorf("the error shows the key: %v", err)
	}
}

func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, h := range headers {
		must(t, w.WriteHeader(&h))
		_, err := w.Write(make([]byte, h.Size))
		must(t, err)
	}
	must(t, w.Close())
	return archive.Bytes()
}

func TestUnpackRefuses(t *testing.T) {
	for want, archive := range map[string][]byte{
		`"../outside"`:   tarOf(t, tar.Header{Name: "../outside"}),
		`"link"`:         tarOf(t, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."}),
		"unexpected EOF": tarOf(t, tar.Header{Name: "./weights", Size: 4000})[:2000],
	} {
		refused(t, unpack(bytes.NewReader(archive), filepath.Join(t.TempDir(), "model")), want)
	}
}

func TestLimits(t *testing.T) {
	m := newMock(t, jax, newModel(t))
	e := m.open(t)
	teach(t, e, 1, -1)
	m.inject(on("download", 1, forever, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		_ = tar.NewWriter(w).WriteHeader(&tar.Header{Name: "weights", Size: maxArchiveBytes + 1})
	}))
	if refused(t, e.Export(t.Context(), t.TempDir()), "larger than the limit"); m.count("download") != 1 {
		t.Errorf("the archive was fetched %d times", m.count("download"))
	}
	m.inject(on("retrieve_future", 1, forever, func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.Header().Set("Content-Length", "1000000000")
	}))
	_, err := e.Score(t.Context(), engine.Policy, lesson)
	if refused(t, err, "larger than the limit"); strings.Contains(fmt.Sprint(err), fmt.Sprint(maxReply)) {
		t.Errorf("a pass got no more room than other results: %v", err)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarOf(f, tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./a/b", Size: 3}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		parent := t.TempDir()
		_ = unpack(bytes.NewReader(archive), filepath.Join(parent, "model"))
		if made, _ := os.ReadDir(parent); len(made) > 1 || len(made) == 1 && made[0].Name() != "model" {
			t.Errorf("it wrote %v beside its folder", made)
		}
	})
}

func FuzzSampled(f *testing.F) {
	f.Add(`{"sequences": [{"tokens": [1, 2], "logprobs": [-1, -2e-3], "stop_reason": "stop"}]}`)
	f.Add(`{"sequences": [{"tokens": [1], "logprobs": [null], "stop_reason": "length"}]}`)
	f.Add(`{"sequences": [{"tokens": [9], "logprobs": [0], "stop_reason": "length"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := sampled{vocabulary: 9}
		result := future{out: &s}
		if checked(&result, json.Unmarshal([]byte(text), &result)) != nil || result.pending {
			return
		}
		for i, token := range s.Sequences[0].Tokens {
			if token < 0 || token >= 9 || !finite(float64(s.Sequences[0].Logprobs[i])) {
				t.Errorf("%+v was accepted", s)
			}
		}
	})
}
