package hf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"arlarena/internal/fetch"
)

const maxRedirects = 10

var (
	errNotFound = errors.New("not found on the hub")
	// errNoEntry is the hub's own word that a commit lacks a file. Any other 404 may be a mirror's passing fault.
	errNoEntry = fmt.Errorf("%w", errNotFound)
)

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name, commit string
	etag         string // the SHA-256 of a large file, the Git hash of a small one
	size         int64  // -1 if unknown
}

var safeETag = regexp.MustCompile(`^\w[\w.-]{0,199}$`)

func (r *repo) stat(ctx context.Context, revision, name string, attempts int) (remoteFile, error) {
	file := remoteFile{name: name, size: -1}
	err := r.hub.patience.Retry(ctx, attempts, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, r.hub.patience.Stall/4)
		defer cancel()
		response, err := r.request(ctx, http.MethodHead, revision, name, 0)
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		header := response.Header
		file.commit = header.Get("X-Repo-Commit")
		file.etag = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), "W/"), `"`)
		if size, err := strconv.ParseInt(header.Get("X-Linked-Size"), 10, 64); err == nil {
			file.size = size
		} else if response.StatusCode == http.StatusOK {
			file.size = response.ContentLength
		}
		// Both become file names.
		if !commitHash.MatchString(file.commit) || !safeETag.MatchString(file.etag) {
			return false, fmt.Errorf("%s does not answer as a hub does: it gave no valid commit and ETag for %s", response.Request.URL.Host, name)
		}
		return false, nil
	})
	return file, err
}

// request asks for a file from a byte offset. The response is a success or, to HEAD, the redirect that describes it.
func (r *repo) request(ctx context.Context, method, revision, name string, from int64) (*http.Response, error) {
	address := r.hub.Endpoint + "/" + r.id + "/resolve/" + url.PathEscape(revision) + "/" + (&url.URL{Path: name}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("HF_ENDPOINT must be an address such as https://huggingface.co")
	}
	if token := r.hub.token(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := fetch.Send(&http.Client{CheckRedirect: checkRedirect}, request, from)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		_ = response.Body.Close()
		return nil, r.explain(response)
	}
	return response, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	// net/http would pass the token to a subdomain, or to another port.
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Etag") != "" {
		return http.ErrUseLastResponse // the hub has described the file; the store that it points to would not
	}
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// explain turns a refusal into advice.
func (r *repo) explain(response *http.Response) error {
	advice := "set HF_TOKEN"
	if r.hub.token() != "" {
		advice = "check that your token (HF_TOKEN) may read it"
	}
	status, code := response.StatusCode, response.Header.Get("X-Error-Code")
	switch {
	case code == "GatedRepo":
		return fmt.Errorf("it is gated: accept its terms on its page on the hub, and %s", advice)
	case code == "RevisionNotFound":
		return fmt.Errorf("it has no revision %q", r.revision)
	case code == "EntryNotFound":
		return errNoEntry
	case code == "RepoNotFound", status == http.StatusUnauthorized:
		return fmt.Errorf("the hub has no such model, or it is private: check the name, and if that is right %s", advice)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: if the model is gated or private, %s", fetch.Refusal(response), advice)
	case status == http.StatusNotFound:
		return errNotFound
	}
	return fetch.Refusal(response)
}
