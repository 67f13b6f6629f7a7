package fetch

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const maxPage = 1 << 20

// open asks for a file whose size, if not 0, is known. Google Drive answers for a large file with a page that asks
// whether to go ahead without a virus scan; open says yes, once.
func open(ctx context.Context, address string, from, size int64) (*http.Response, error) {
	for confirmed := false; ; confirmed = true {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		response, err := Send(http.DefaultClient, request, from)
		if err != nil {
			return nil, err
		}
		host := response.Request.URL.Host
		switch {
		case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent:
			err = Refusal(response)
		case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
			page, _ := io.ReadAll(io.LimitReader(response.Body, maxPage)) // a page that breaks off has no form
			if address = confirmation(string(page), response.Request.URL); address == "" || confirmed {
				err = fmt.Errorf("%s sent a web page%s in place of the file", host, title(string(page)))
			}
		case response.StatusCode == http.StatusOK && size > 0 && response.ContentLength >= 0 && response.ContentLength != size:
			err = fmt.Errorf("the file on %s has %d bytes and should have %d", host, response.ContentLength, size)
		default:
			return response, nil
		}
		_ = response.Body.Close()
		if err != nil {
			return nil, err
		}
	}
}

var (
	downloadForm = regexp.MustCompile(`(?s)(<form\b[^>]*\bid="download-form"[^>]*>)(.*?)</form>`)
	hiddenInput  = regexp.MustCompile(`<input\b[^>]*\btype="hidden"[^>]*>`)
	attributes   = regexp.MustCompile(`([\w-]+)="([^"]*)"`)
	pageTitle    = regexp.MustCompile(`<title>([^<]{1,200})</title>`)
)

// confirmation returns the address that a page's download form leads to, or "". That must be on the page's own host,
// or on one of Google's.
func confirmation(page string, at *url.URL) string {
	form := downloadForm.FindStringSubmatch(page)
	if form == nil {
		return ""
	}
	target, err := at.Parse(attribute(form[1], "action"))
	if err != nil {
		return ""
	}
	google := target.Scheme == "https" && strings.HasSuffix(target.Host, ".google.com") && strings.HasSuffix(at.Host, ".google.com")
	if !google && (target.Host != at.Host || target.Scheme != at.Scheme) {
		return ""
	}
	query := target.Query()
	for _, input := range hiddenInput.FindAllString(form[2], -1) {
		query.Set(attribute(input, "name"), attribute(input, "value"))
	}
	target.RawQuery = query.Encode()
	return target.String()
}

func attribute(tag, name string) string {
	for _, pair := range attributes.FindAllStringSubmatch(tag, -1) {
		if pair[1] == name {
			return html.UnescapeString(pair[2])
		}
	}
	return ""
}

// title is where a page tends to say what is wrong: "Google Drive - Quota exceeded".
func title(page string) string {
	if found := pageTitle.FindStringSubmatch(page); found != nil {
		return fmt.Sprintf(" (%q)", html.UnescapeString(found[1]))
	}
	return ""
}
