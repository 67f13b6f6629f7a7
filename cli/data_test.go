package cli_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// dataMirror starts a server for the data command, and gives that a cache folder of its own.
func dataMirror(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("ARLARENA_DATA_MIRROR", server.URL)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	return server
}

// printed runs arlarena, checks its exit status, and returns its standard output, or after a failure its standard error.
func printed(t *testing.T, status int, args ...string) string {
	t.Helper()
	var out, messages bytes.Buffer
	command := exec.Command("arlarena", args...)
	command.Stdout, command.Stderr = &out, &messages
	if err := command.Run(); command.ProcessState.ExitCode() != status || status != 0 && out.Len() > 0 {
		t.Fatalf("%v: %v\n%s%s", args, err, &out, &messages)
	}
	if status != 0 {
		return messages.String()
	}
	return strings.TrimSpace(out.String())
}

func TestDataGet(t *testing.T) {
	server := dataMirror(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/boxoban-levels.zip" {
			http.NotFound(w, r)
			return
		}
		archive := zip.NewWriter(w)
		for name, row := range map[string]string{"train": "#@$. #", "valid": "#@$ .#"} {
			f, _ := archive.Create("boxoban-levels-78011d8/medium/" + name + "/000.txt")
			_, _ = io.WriteString(f, "; 0\n######\n"+row+"\n######\n\n")
		}
		_ = archive.Close()
	})
	key := printed(t, 0, "data", "get", "boxoban")
	cache, _ := os.UserCacheDir()
	if want := "env.data=" + filepath.Join(cache, "arlarena", "data", "boxoban", "medium"); key != want {
		t.Errorf("printed %q, want %q", key, want)
	}
	if tasks := printed(t, 0, "tasks", "sokoban", key, "--json"); strings.Count(tasks, `"id"`) != 2 {
		t.Errorf("the task found %s", tasks)
	}
	dir := filepath.Join(t.TempDir(), "my data")
	if got := printed(t, 0, "data", "get", "--dir", dir, "boxoban"); !strings.HasPrefix(got, "env.data="+dir) {
		t.Errorf("with --dir it printed %q", got)
	}
	for _, c := range []struct {
		status     int
		args, want string
	}{
		{0, "data", `(?s)gsm8k +4.9 MB +no.*boxoban +size unknown +yes`},
		{1, "data get gsm8k", "gsm8k_train.jsonl: .* answered 404"},
		{2, "data get gsm", "there are alfworld, .*gsm8k"},
		{2, "data get gsm8k --mirror nowhere", "mirror"},
	} {
		if got := printed(t, c.status, strings.Fields(c.args)...); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s printed %s", c.args, got)
		}
	}
	server.Close()
	if again := printed(t, 0, "data", "get", "boxoban"); again != key {
		t.Errorf("a second call printed %q", again)
	}
}

// The real files must pass the built-in checksums, and come out as the task reads them.
func TestDataGetRealFiles(t *testing.T) {
	data := os.Getenv("ARLARENA_DATA")
	if data == "" {
		t.Skip("set ARLARENA_DATA to check against the real files")
	}
	dataMirror(t, func(w http.ResponseWriter, r *http.Request) {
		packed, _ := os.ReadFile(filepath.Join(data, "math", filepath.Base(r.URL.Path)+".gz"))
		if plain, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
			_, _ = io.Copy(w, plain)
		}
	})
	for name, want := range map[string]int{"gsm8k": 7473 + 1319, "math500": 500} {
		tasks := printed(t, 0, "tasks", "math", printed(t, 0, "data", "get", name), "--json")
		if got := strings.Count(tasks, "\n") + 1; got != want {
			t.Errorf("%s has %d tasks, want %d", name, got, want)
		}
	}
}
