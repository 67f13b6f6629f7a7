package serve

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

// start serves h until the test ends, or until stop is called.
func start(t *testing.T, token string, h http.HandlerFunc) (url string, stop func()) {
	t.Helper()
	s, err := Listen(Options{Token: token})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Serve(ctx, h) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return s.URL(), stop
}

func echo(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }

func post(t *testing.T, url, body string, header map[string]string) (int, string) {
	t.Helper()
	r, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	for name, value := range header {
		r.Header.Set(name, value)
	}
	r.Host = header["Host"]
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for _, host := range []string{"0.0.0.0", "::", "192.0.2.1", "localhost.example"} {
		if _, err := Listen(Options{Host: host}); err == nil || !strings.Contains(err.Error(), TokenVariable) {
			t.Errorf("%s: %v", host, err)
		}
	}
	if url, _ := start(t, "", echo); !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Errorf("the default address is %s", url)
	}
}

func TestWhoIsAnswered(t *testing.T) {
	open, _ := start(t, "", echo)
	closed, _ := start(t, "secret", echo)
	for _, c := range []struct {
		url, name, value string
		status           int
	}{
		{open, "Host", "localhost:1", 200},
		{open, "Host", "[::1]:1", 200},
		{open, "Host", "localhost.example", 403},
		{open, "Origin", "http://localhost:3000", 200},
		{open, "Origin", "https://page.example", 403},
		{open, "Origin", "null", 403},
		{open, "Authorization", "Bearer anything", 200},
		{closed, "Authorization", "Bearer secret", 200},
		{closed, "Authorization", "bearer secret", 200},
		{closed, "Authorization", "Bearer secre", 401},
		{closed, "Authorization", "Basic secret", 401},
		{closed, "Accept", "*/*", 401},
	} {
		status, body := post(t, c.url, "hello", map[string]string{c.name: c.value})
		if status != c.status || (body == "hello") != (status == 200) {
			t.Errorf("%s: %s got %d %s, want %d", c.name, c.value, status, body, c.status)
		}
	}
}

func TestBodyLimit(t *testing.T) {
	url, _ := start(t, "", echo)
	if status, body := post(t, url, strings.Repeat("x", MaxBody), nil); status != 200 || len(body) != MaxBody {
		t.Errorf("at the limit: %d, with %d bytes", status, len(body))
	}
	if status, body := post(t, url, strings.Repeat("x", MaxBody+1), nil); status != 413 || !strings.Contains(body, "16 MiB") {
		t.Errorf("over the limit: %d %.100s", status, body)
	}
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	stops := make(chan func(), 1)
	url, stop := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		(<-stops)()
		if r.Context().Err() == nil {
			echo(w, r)
		}
	})
	stops <- stop
	if status, body := post(t, url, "hello", nil); status != 200 || body != "hello" {
		t.Errorf("got %d %q", status, body)
	}
}
