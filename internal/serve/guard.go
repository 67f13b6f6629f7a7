package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// guard passes on the requests that may be answered, with their bodies read.
func (s *Server) guard(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body := intake{places: s.large}
		defer body.release()
		err := s.admit(r)
		if err == nil {
			err = body.read(w, r)
		}
		if err != nil {
			// Or the rest of the body would be waited for: before the answer, and without end after it.
			w.Header().Set("Connection", "close")
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) // it fails only once closed
			Fail(w, err)
			return
		}
		h.ServeHTTP(w, r)
	})
}

func (s *Server) admit(r *http.Request) error {
	if s.token != "" {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		// Hashes, so that the time taken does not tell the length either.
		got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.token))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
			return &Error{Status: http.StatusUnauthorized, Code: "invalid_api_key", Message: "the request needs the header Authorization: Bearer, with the server's token"}
		}
		return nil
	}
	// A web page can reach loopback through the user's browser: directly, or under a name that it has pointed here.
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return Errorf(http.StatusForbidden, "without %s the server answers to localhost alone, not to %q", TokenVariable, r.Host)
	}
	for _, origin := range r.Header.Values("Origin") {
		if page, err := url.Parse(origin); err != nil || !isLoopback(page.Hostname()) {
			return Errorf(http.StatusForbidden, "without %s the server does not answer pages from %q", TokenVariable, origin)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Error is a refusal with its HTTP status.
type Error struct {
	Status  int
	Message string
	Param   string // the field at fault, if there is one
	Code    string // for programs; optional
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error].
func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Describe returns the status of any error, and a body for it in the shape that OpenAI's clients read.
func Describe(err error) (status int, body any) {
	e := &Error{Status: http.StatusInternalServerError}
	errors.As(err, &e)
	fields := map[string]any{"message": err.Error(), "type": "invalid_request_error", "param": nil, "code": nil}
	if e.Status >= http.StatusInternalServerError {
		fields["type"] = "server_error"
	}
	if e.Param != "" {
		fields["param"] = e.Param
	}
	if e.Code != "" {
		fields["code"] = e.Code
	}
	return e.Status, map[string]any{"error": fields}
}

// Fail answers with an error. One that is no [Error] has status 500.
func Fail(w http.ResponseWriter, err error) {
	status, body := Describe(err)
	WriteJSON(w, status, body)
}

// WriteJSON answers with a value.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}
