package searchqa

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"arlarena/env"
	"arlarena/internal/dataset"
	"arlarena/internal/remote"
)

// service is a Search-R1 retriever, at one address or at several that serve the same corpus.
type service struct {
	addresses []string
	client    remote.Client
	breaker   remote.Breaker
	next      atomic.Uint64
	batched   atomic.Bool // the server wants "queries"
}

func newService(o *options) *service {
	s := &service{client: remote.Client{
		Timeout: time.Duration(o.Timeout * float64(time.Second)), Attempts: o.Attempts, Wait: time.Second, MaxWait: 8 * time.Second,
	}}
	for _, address := range o.addresses() {
		if u, err := url.Parse(address); err == nil && strings.Trim(u.Path, "/") == "" {
			address = u.JoinPath("retrieve").String()
		}
		s.addresses = append(s.addresses, address)
	}
	return s
}

// digest leaves the addresses out, so that a run can resume with a retriever that has moved.
func (s *service) digest() []byte { return []byte("retriever") }

func (s *service) Close() error { return nil }

func (s *service) search(ctx context.Context, query string, k int) ([]string, error) {
	passages, err := s.inRotation(ctx, query, k)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.breaker.Observe(err):
		return nil, fmt.Errorf("%w: the retriever keeps failing: %w", env.ErrDown, err)
	case err != nil:
		return nil, fmt.Errorf("the retriever failed: %w", err)
	}
	return passages, nil
}

// inRotation asks the next address. Of several it first tries each once, so that one that is down costs no episode.
func (s *service) inRotation(ctx context.Context, query string, k int) ([]string, error) {
	first, n := s.next.Add(1)-1, uint64(len(s.addresses))
	once := s.client
	once.Attempts = 1
	for i := uint64(0); i < n && n > 1; i++ {
		if passages, err := s.ask(ctx, &once, s.addresses[(first+i)%n], query, k); err == nil {
			return passages, nil
		}
	}
	return s.ask(ctx, &s.client, s.addresses[first%n], query, k)
}

type request struct {
	Query        string   `json:"query,omitempty"`
	Queries      []string `json:"queries,omitempty"`
	TopK         int      `json:"topk"`
	ReturnScores bool     `json:"return_scores"`
}

// ask speaks to ARLArena's server, which takes one query, or to Search-R1's own, which refuses anything but a list.
func (s *service) ask(ctx context.Context, client *remote.Client, address, query string, k int) ([]string, error) {
	var reply json.RawMessage
	post := func(batched bool) error {
		if batched {
			return client.Post(ctx, address, request{Queries: []string{query}, TopK: k, ReturnScores: true}, &reply)
		}
		return client.Post(ctx, address, request{Query: query, TopK: k, ReturnScores: true}, &reply)
	}
	batched := s.batched.Load()
	err := post(batched)
	if remote.Status(err) == http.StatusUnprocessableEntity && post(!batched) == nil {
		s.batched.Store(!batched)
	} else if err != nil {
		return nil, err
	}
	passages, err := parseResult(reply, k)
	if err != nil {
		return nil, fmt.Errorf("POST %s: %w: %w", remote.Redact(address), remote.ErrBadReply, err)
	}
	return passages, nil
}

// parseResult takes documents with or without their scores.
func parseResult(reply []byte, k int) ([]string, error) {
	var parsed struct{ Result [][]json.RawMessage }
	if err := json.Unmarshal(reply, &parsed); err != nil || parsed.Result == nil {
		return nil, errors.New(`want {"result": [[documents]]}`)
	}
	if len(parsed.Result) == 0 {
		return nil, nil
	}
	passages := []string{}
	for i, item := range parsed.Result[0][:min(k, len(parsed.Result[0]))] {
		if document := dataset.Value(item).Get("document"); document != nil {
			item = json.RawMessage(document)
		}
		contents, err := parsePassage(dataset.Row{JSON: item})
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		passages = append(passages, contents)
	}
	return passages, nil
}
