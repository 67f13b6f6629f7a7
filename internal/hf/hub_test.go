package hf

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"arlarena/internal/fetch"
)

var (
	commitA, commitB = strings.Repeat("a", 40), strings.Repeat("b", 40)
	fakeWeights      = strings.Repeat("0123456789", 1000)
)

// fakeHub serves the model o/m as the hub does: large files are described by a redirect to a store on another port.
type fakeHub struct {
	*Hub
	server *httptest.Server
	files  map[string]string
	commit string
	// Either may answer in place of the hub or the store, and then returns true.
	onHub, onStore func(http.ResponseWriter, *http.Request) bool

	mu        sync.Mutex
	downloads []string // a file's name and range
}

func newFakeHub(t *testing.T) *fakeHub {
	f := &fakeHub{commit: commitA, files: map[string]string{
		configFile: "{}", tokenizerFile: "{ }", templateFile: "t", weightsFile: fakeWeights, "pytorch_model.bin": "unwanted",
	}}
	serve := func(w http.ResponseWriter, r *http.Request, name string) {
		if r.Method == http.MethodGet {
			f.mu.Lock()
			f.downloads = append(f.downloads, strings.TrimSpace(name+" "+r.Header.Get("Range")))
			f.mu.Unlock()
		}
		if !strings.HasSuffix(name, ".safetensors") || f.onStore == nil || !f.onStore(w, r) {
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(f.files[name]))
		}
	}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to the store")
		}
		serve(w, r, r.URL.Path[1:])
	}))
	f.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hf_secret" {
			t.Error("the token was not sent to the hub")
		}
		if f.onHub != nil && f.onHub(w, r) {
			return
		}
		name := filepath.Base(r.URL.Path)
		content, ok := f.files[name]
		w.Header().Set("X-Repo-Commit", f.commit)
		switch {
		case !ok || !strings.HasPrefix(r.URL.Path, "/o/m/resolve/"):
			http.NotFound(w, r)
		case strings.HasSuffix(name, ".safetensors"):
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
			http.Redirect(w, r, store.URL+"/"+name, http.StatusFound)
		default:
			w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
			serve(w, r, name)
		}
	}))
	t.Cleanup(store.Close)
	t.Cleanup(f.server.Close)
	f.Hub = &Hub{Endpoint: f.server.URL, Cache: t.TempDir(), token: func() string { return "hf_secret" }, patience: fetch.Patience{Stall: time.Minute}}
	return f
}

func (f *fakeHub) failure(t *testing.T, model string) error {
	_, err := f.Resolve(t.Context(), model, nil)
	return err
}

// wantWeights resolves a model, checks its weights and returns its folder.
func (f *fakeHub) wantWeights(t *testing.T, model string) string {
	t.Helper()
	dir, err := f.Resolve(t.Context(), model, nil)
	if got, _ := os.ReadFile(filepath.Join(dir, weightsFile)); err != nil || string(got) != fakeWeights {
		t.Errorf("%s gave %d bytes of weights, error %v", model, len(got), err)
	}
	return dir
}

func (f *fakeHub) wantDownloads(t *testing.T, weights ...string) {
	t.Helper()
	if want := append([]string{configFile, tokenizerFile, templateFile}, weights...); !slices.Equal(f.downloads, want) {
		t.Errorf("downloaded %q, want %q", f.downloads, want)
	}
}

func TestHubFillsAndReusesTheCache(t *testing.T) {
	f := newFakeHub(t)
	var progress string
	f.Progress = func(file string, done, total int64) { progress = fmt.Sprint(file, " ", done, total) }
	root := filepath.Join(f.Cache, "models--o--m")
	if dir := f.wantWeights(t, "o/m"); dir != filepath.Join(root, "snapshots", commitA) || progress != "model.safetensors 10000 10000" {
		t.Errorf("folder %s, progress %q", dir, progress)
	}
	if !exists(filepath.Join(root, "blobs", fmt.Sprintf("%x", sha256.Sum256([]byte(fakeWeights))))) {
		t.Error("the blob is not named by its hash")
	}
	f.commit = commitB
	f.wantWeights(t, "o/m")
	f.wantWeights(t, "o/m@refs/pr/1")
	for _, ref := range []string{"main", "refs/pr/1"} {
		if got := must(os.ReadFile(filepath.Join(root, "refs", ref))); string(got) != commitB {
			t.Errorf("%s is %q", ref, got)
		}
	}
	f.wantDownloads(t, weightsFile)

	f.server.Close()
	if dir := f.wantWeights(t, "o/m"); filepath.Base(dir) != commitB {
		t.Errorf("with the hub down: %s", dir)
	}
	wantError(t, f.failure(t, "o/other"), "o/other", "cannot reach")
	f.Offline = true
	dir := f.wantWeights(t, "o/m@"+commitA)
	wantError(t, f.failure(t, "o/m@v2"), "not in the cache", "HF_HUB_OFFLINE")
	_ = os.Remove(filepath.Join(dir, weightsFile))
	wantError(t, f.failure(t, "o/m@"+commitA), "model.safetensors is not in the cache")
}

func TestHubChecksBeforeWeights(t *testing.T) {
	f, unsupported := newFakeHub(t), errors.New("unsupported")
	_, err := f.Resolve(t.Context(), "o/m", func(dir string) error {
		if !exists(filepath.Join(dir, configFile)) {
			return nil
		}
		return unsupported
	})
	if !errors.Is(err, unsupported) || !slices.Equal(f.downloads, []string{configFile}) {
		t.Errorf("error %v after downloading %v", err, f.downloads)
	}
}

func TestHubShards(t *testing.T) {
	f := newFakeHub(t)
	delete(f.files, weightsFile)
	wantError(t, f.failure(t, "o/m"), "has neither model.safetensors")
	f.commit = commitB
	f.files[indexFile] = `{"weight_map":{"a":"1.safetensors","b":"2.safetensors","c":"1.safetensors"}}`
	f.files["1.safetensors"], f.files["2.safetensors"] = "one", "two"
	must(f.Resolve(t.Context(), "o/m", nil))
	f.wantDownloads(t, indexFile, "1.safetensors", "2.safetensors")
}

func TestHubSurvivesBadConnections(t *testing.T) {
	partly := func(w http.ResponseWriter, content string) {
		w.Header().Set("Content-Length", "10000")
		_, _ = w.Write([]byte(content))
		w.(http.Flusher).Flush()
	}
	resumed := weightsFile + " bytes=4000-"
	for name, c := range map[string]struct {
		first func(w http.ResponseWriter, r *http.Request)
		then  []string
	}{
		"busy":    {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }, []string{weightsFile}},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) { partly(w, fakeWeights[:4000]) }, []string{resumed}},
		"damaged": {func(w http.ResponseWriter, _ *http.Request) { partly(w, fakeWeights[1:4001]) }, []string{resumed, weightsFile}},
		"stalled": {func(w http.ResponseWriter, r *http.Request) { partly(w, fakeWeights[:4000]); <-r.Context().Done() }, []string{resumed}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeHub(t)
			if name == "stalled" {
				f.patience.Stall = time.Second
			}
			var once sync.Once
			f.onStore = func(w http.ResponseWriter, r *http.Request) (first bool) {
				if once.Do(func() { first = true }); first {
					c.first(w, r)
				}
				return first
			}
			f.wantWeights(t, "o/m")
			f.wantDownloads(t, append([]string{weightsFile}, c.then...)...)
		})
	}
}

func TestHubResumesAnInterruptedRun(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		f := newFakeHub(t)
		ctx, cancel := context.WithCancel(t.Context())
		f.Progress = func(_ string, done, _ int64) {
			if done == 100 {
				cancel()
			}
		}
		f.onStore = func(w http.ResponseWriter, r *http.Request) bool {
			if ctx.Err() != nil {
				if !ranges {
					r.Header.Del("Range")
				}
				return false
			}
			_, _ = w.Write([]byte(fakeWeights[:100]))
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return true
		}
		if _, err := f.Resolve(ctx, "o/m", nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		f.wantWeights(t, "o/m")
		f.wantDownloads(t, weightsFile, weightsFile+" bytes=100-")
	}
}

func TestHubKeepsNoDamagedFile(t *testing.T) {
	for content, want := range map[string]string{strings.Repeat("x", 10000): "its hash is", fakeWeights + "x": "should have 10000"} {
		f := newFakeHub(t)
		f.onStore = func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = w.Write([]byte(content))
			return true
		}
		wantError(t, f.failure(t, "o/m"), weightsFile, want)
		f.Offline = true
		wantError(t, f.failure(t, "o/m@"+commitA), "not in the cache")
	}
}

func TestHubDownloadsOnceForManyUsers(t *testing.T) {
	f := newFakeHub(t)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() { f.wantWeights(t, "o/m") })
	}
	users.Wait()
	f.wantDownloads(t, weightsFile)
}

func TestHubExplainsRefusals(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{401, "GatedRepo", "accept its terms"},
		{401, "", "no such model, or it is private"},
		{403, "", "403 Forbidden"},
		{404, "RevisionNotFound", `no revision "main"`},
		{404, "", "not found on the hub"},
		{429, "", "Too Many Requests"},
		{200, "", "does not answer as a hub does"},
	} {
		f := newFakeHub(t)
		f.onHub = func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("X-Error-Code", c.code)
			w.WriteHeader(c.status)
			return true
		}
		err := f.failure(t, "o/m")
		wantError(t, err, "model o/m", c.want)
		if strings.Contains(fmt.Sprintf("%v %+v", err, f.Hub), "hf_secret") {
			t.Error("the token can be printed")
		}
	}
}

func TestHubRemembersOnlyStatedAbsences(t *testing.T) {
	f := newFakeHub(t)
	f.onHub = func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, generationFile) {
			w.Header().Set("X-Error-Code", "EntryNotFound")
		}
		return false
	}
	f.wantWeights(t, "o/m")
	if marks := must(os.ReadDir(filepath.Join(f.Cache, "models--o--m", ".no_exist", commitA))); len(marks) != 1 || marks[0].Name() != generationFile {
		t.Errorf("marked %v", marks)
	}
}

func TestHubRefusesAHugeConfig(t *testing.T) {
	f := newFakeHub(t)
	f.onHub = func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("X-Linked-Size", "5000000000")
		return false
	}
	wantError(t, f.failure(t, "o/m"), "config.json: larger than the limit of 16 MiB")
}

func TestResolveFolders(t *testing.T) {
	f := newFakeHub(t)
	t.Chdir(t.TempDir())
	_ = os.MkdirAll("runs/good", 0o777)
	put(t, "runs/good", configFile, "{}")
	if dir := must(f.Resolve(t.Context(), "runs/good", nil)); dir != "runs/good" {
		t.Errorf("got %s", dir)
	}
	for model, want := range map[string]string{
		"./absent": "does not exist", "a/b/c": "does not exist", "runs/absent": "does not exist", "": "does not exist",
		"o/m@../x": "not a hub id", "runs": "has no config.json", "runs/good/config.json": "is a file",
	} {
		wantError(t, f.failure(t, model), want)
	}
}

func TestHubEnvironment(t *testing.T) {
	for _, name := range strings.Fields(`HF_HOME HF_HUB_CACHE HUGGINGFACE_HUB_CACHE XDG_CACHE_HOME HF_TOKEN HF_TOKEN_PATH
		HUGGING_FACE_HUB_TOKEN HF_ENDPOINT HF_HUB_OFFLINE TRANSFORMERS_OFFLINE HF_HUB_DISABLE_IMPLICIT_TOKEN`) {
		t.Setenv(name, "")
	}
	t.Chdir(t.TempDir())
	put(t, ".", "token", "\uFEFFsaved\r\n")
	for _, step := range [][3]string{ // each overrides the ones before
		{"XDG_CACHE_HOME", "x", "x/huggingface/hub  https://huggingface.co false"},
		{"HF_HOME", ".", "hub saved https://huggingface.co false"},
		{"HF_HUB_CACHE", "c", "c saved https://huggingface.co false"},
		{"HF_TOKEN", "given", "c given https://huggingface.co false"},
		{"HF_ENDPOINT", "http://mirror.invalid/", "c given http://mirror.invalid false"},
		{"HF_HUB_OFFLINE", "True", "c given http://mirror.invalid true"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", "c  http://mirror.invalid true"},
		{"HF_HUB_CACHE", "${XDG_CACHE_HOME}/$NOT_SET", "x/$NOT_SET  http://mirror.invalid true"},
	} {
		t.Setenv(step[0], step[1])
		h := NewHub()
		if got := fmt.Sprintf("%s %s %s %v", filepath.ToSlash(h.Cache), h.token(), h.Endpoint, h.Offline); got != step[2] {
			t.Errorf("with %s: %q, want %q", step[0], got, step[2])
		}
	}
}
