package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestRefusalsDoNotWaitForTheBody(t *testing.T) {
	url, _ := start(t, "secret", echo)
	for headers, want := range map[string]string{
		"Authorization: Bearer secret\r\nContent-Length: 1000000000000": "413",
		"Content-Length: 10": "401",
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n", headers)
		if answer, err := io.ReadAll(conn); err != nil || !strings.HasPrefix(string(answer), "HTTP/1.1 "+want) {
			t.Errorf("%q: got %q, %v", headers, answer, err)
		}
	}
}

// patient is a recorder that takes deadlines.
type patient struct{ *httptest.ResponseRecorder }

func (patient) SetReadDeadline(time.Time) error { return nil }

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestWhatABodyMayCost(t *testing.T) {
	s := &Server{large: make(chan struct{}, 1)}
	expect := func(want int, body io.Reader, h http.HandlerFunc) {
		t.Helper()
		w := patient{httptest.NewRecorder()}
		if s.guard(h).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/", body)); w.Code != want {
			t.Errorf("got %d %.200s, want %d", w.Code, w.Body, want)
		}
	}
	many := strings.Repeat("0,", maxValues)
	expect(413, endless{}, echo)
	expect(413, strings.NewReader("["+many+"0]"), echo)
	expect(200, strings.NewReader(`"`+many+`"`), func(http.ResponseWriter, *http.Request) {
		expect(429, endless{}, echo)
		expect(200, strings.NewReader("small"), echo)
	})
}

func FuzzCountValues(f *testing.F) {
	f.Add([]byte(`{"a,\"[": [1, {}, "\\"], "b": null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var value any
		if got := countValues(text); json.Unmarshal(text, &value) == nil {
			plain, _ := json.Marshal(value) // without repeated keys, which count
			if want := valuesIn(value); got < want || countValues(plain) != want {
				t.Errorf("counted %d and %d, want %d", got, countValues(plain), want)
			}
		}
	})
}

func valuesIn(value any) (n int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			n += 1 + valuesIn(item)
		}
	case map[string]any:
		for _, member := range value {
			n += 1 + valuesIn(member)
		}
	default:
		return 0
	}
	return max(n, 1)
}
