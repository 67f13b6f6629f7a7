package sandbox

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"arlarena/internal/remote"
)

// Remote runs scripts on a service with the protocol of SimpleTIR's sandbox. Isolation is the service's business, as
// are all limits but time.
type Remote struct {
	address string
	seconds float64
	client  remote.Client
	pool    pool
}

const remotePath = "/faas/sandbox/"

// NewRemote tries the service. An address without a path gets the usual one.
func NewRemote(ctx context.Context, address string, l Limits, workers int) (*Remote, error) {
	if err := remote.CheckURL(address); err != nil {
		return nil, err
	}
	if u, err := url.Parse(address); err == nil && strings.Trim(u.Path, "/") == "" {
		u.Path = remotePath
		address = u.String()
	}
	r := &Remote{
		address: address, seconds: l.Time.Seconds(), pool: make(pool, workers),
		// The service has a queue of its own, and JSON may spend six bytes on one.
		client: remote.Client{Attempts: 2, Timeout: l.Time + startTime, MaxReply: 12*int64(l.Output) + 4096, MaxWait: 5 * time.Second},
	}
	if _, err := r.Run(ctx, "pass"); err != nil {
		return nil, fmt.Errorf("the remote sandbox does not work: %w", err)
	}
	return r, nil
}

type remoteRequest struct {
	Code           string  `json:"code"`
	Stdin          string  `json:"stdin"`
	Language       string  `json:"language"`
	CompileTimeout float64 `json:"compile_timeout"`
	RunTimeout     float64 `json:"run_timeout"`
}

type remoteReply struct {
	Status string `json:"status"`
	Run    *struct {
		Stdout string `json:"stdout"`
		Stderr string `json:"stderr"`
	} `json:"run_result"`
}

// Run implements [Runner].
func (r *Remote) Run(ctx context.Context, script string) (Result, error) {
	if err := r.pool.enter(ctx); err != nil {
		return Result{}, err
	}
	defer r.pool.leave()
	var reply remoteReply
	request := remoteRequest{Code: script, Language: "python", CompileTimeout: math.Ceil(r.seconds), RunTimeout: r.seconds}
	if err := r.client.Post(ctx, r.address, request, &reply); err != nil {
		return Result{}, err
	}
	switch {
	case reply.Status == "timeout":
		return stopped(outOfTime), nil
	case reply.Status != "success" && reply.Status != "runtime_error":
		return Result{}, fmt.Errorf("%s: %w: the status is %.40q; want success, timeout or runtime_error", remote.Redact(r.address), remote.ErrBadReply, reply.Status)
	case reply.Run == nil:
		return Result{}, fmt.Errorf("%s: %w: it has no run_result", remote.Redact(r.address), remote.ErrBadReply)
	}
	return Result{Stdout: reply.Run.Stdout, Stderr: reply.Run.Stderr, OK: reply.Status == "success"}, nil
}
