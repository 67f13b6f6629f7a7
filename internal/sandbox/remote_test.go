package sandbox

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRemote(t *testing.T) {
	var calls atomic.Int64
	// The script is the reply that the service should give.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got map[string]any
		_ = json.NewDecoder(r.Body).Decode(&got)
		code, _ := got["code"].(string)
		want := map[string]any{"code": code, "stdin": "", "language": "python", "compile_timeout": 20.0, "run_timeout": 20.0}
		if r.Method != http.MethodPost || r.URL.Path != "/faas/sandbox/" || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s %s %v", r.Method, r.URL, got)
		}
		if n := calls.Add(1); code == "down" || code == "flaky" && n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if code == "pass" || code == "flaky" {
			code = `{"status": "success", "run_result": {"stdout": "", "stderr": null}}`
		}
		_, _ = io.WriteString(w, code)
	}))
	defer server.Close()
	r, err := NewRemote(t.Context(), server.URL, testLimits, 4)
	if err != nil {
		t.Fatal(err)
	}
	r.client.Wait = 1
	for _, c := range []struct {
		script  string
		want    Result
		failure string
		calls   int64
	}{
		{`{"status": "success", "run_result": {"stdout": "4\n", "stderr": ""}}`, Result{Stdout: "4\n", OK: true}, "", 1},
		{`{"status": "runtime_error", "run_result": {"stdout": "1", "stderr": "E\n"}}`, Result{Stdout: "1", Stderr: "E\n"}, "", 1},
		{`{"status": "timeout", "run_result": {"stdout": "lost"}}`, Result{Stderr: "Timeout\n"}, "", 1},
		{"flaky", Result{OK: true}, "", 2},
		{"down", Result{}, "503", 2},
		{`{"status": "sandbox_error"}`, Result{}, `"sandbox_error"`, 1},
		{`{"status": "success"}`, Result{}, "no run_result", 1},
		{"<html>", Result{}, "unexpected reply", 1},
	} {
		calls.Store(0)
		got, err := r.Run(t.Context(), c.script)
		if got != c.want || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) || calls.Load() != c.calls {
			t.Errorf("%s: got %+v, %v after %d calls", c.script, got, err, calls.Load())
		}
	}
}

func TestRemoteThatIsNoSandbox(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	_, err := NewRemote(t.Context(), server.URL+"/run?key=hunter2", testLimits, 1)
	if err == nil || !strings.Contains(err.Error(), "/run: status 404") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
