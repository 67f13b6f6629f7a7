// Package web serves the pages of arlarena view. Every file is opened through an [os.Root], so neither a request nor a
// link inside the folder can lead out of it.
package web

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"

	"arlarena/internal/serve"
)

//go:embed static
var static embed.FS

// Site shows one folder.
type Site struct {
	dir  string
	root *os.Root

	mu   sync.Mutex
	runs map[string]*run // by path within the folder, as of the last scan
}

// Open accepts a folder that has no runs yet, since they may be about to start.
func Open(dir string) (*Site, error) {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no folder %s; name a study's folder, a folder of runs or a run", dir)
	case err == nil && !info.IsDir():
		return nil, fmt.Errorf("%s is a file; name a study's folder, a folder of runs or a run", dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Site{dir: dir, root: root}, nil
}

// Close lets go of the folder.
func (s *Site) Close() error { return s.root.Close() }

// Handler serves the pages, and under /api the JSON that they ask for. Those routes are no public interface.
func (s *Site) Handler() http.Handler {
	pages, _ := fs.Sub(static, "static") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(pages))
	mux.Handle("POST /api/catalog", answer(s.catalog))
	mux.Handle("POST /api/series", answer(s.series))
	mux.Handle("POST /api/configs", answer(s.configs))
	mux.Handle("POST /api/episodes", answer(s.episodes))
	mux.Handle("POST /api/group", answer(s.group))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}

// answer turns a function into a route. A fault in a run's files is an ordinary answer, which the page shows.
func answer[Question, Answer any](f func(Question) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var q Question
		if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
			serve.Fail(w, serve.Errorf(http.StatusBadRequest, "the request is not the JSON of this route: %v", err))
		} else if a, err := f(q); err != nil {
			serve.WriteJSON(w, http.StatusOK, map[string]string{"error": err.Error()})
		} else {
			serve.WriteJSON(w, http.StatusOK, a)
		}
	}
}

// open refuses all but ordinary files, since reading a pipe might never end.
func (s *Site) open(name string) (*os.File, error) {
	info, err := s.root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case err != nil && strings.Contains(err.Error(), "escapes"): // package os keeps this error to itself
		return nil, fmt.Errorf("%s is behind a link that is absolute or leads out of the folder, and is not read", name)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not an ordinary file", name)
	}
	return s.root.Open(name)
}

// maxSmallFile bounds run.json, config.yaml and study.json.
const maxSmallFile = 32 << 20

func (s *Site) read(name string) (string, error) {
	f, err := s.open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSmallFile+1))
	if len(data) > maxSmallFile {
		return "", fmt.Errorf("%s is over the limit of %d MiB", name, maxSmallFile>>20)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}
