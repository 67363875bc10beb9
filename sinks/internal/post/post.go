// Package post holds what the sinks that speak HTTP share.
package post

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// maxReply bounds what is read of a reply's body.
	maxReply = 4 << 20
	// maxWait bounds how long a server may ask us to stay away.
	maxWait = time.Hour
)

// ParseURL reads an http or https URL. Its errors never quote it, since it may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("expected a URL that starts with http:// or https://")
	}
	// A colon with nothing after it is an unset variable, not a wish for port 80.
	hasPort := u.Port() != "" || strings.HasSuffix(u.Host, ":")
	if port, err := strconv.ParseUint(u.Port(), 10, 16); hasPort && (err != nil || port == 0) {
		return nil, errors.New("the URL's port must be from 1 to 65535")
	}
	return u, nil
}

// A Func sends a body once. Its errors leave the URL out, but may name the host.
type Func func(ctx context.Context, body []byte) (*Reply, error)

// To returns a function that posts to one URL, with header. security may be nil.
func To(to *url.URL, header http.Header, timeout time.Duration, security *tls.Config) Func {
	client := http.Client{
		Timeout: timeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: security,
			ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second,
		},
		// A redirect would turn the POST into a GET that seems to succeed, or carry secrets elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, body []byte) (*Reply, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
		if err != nil {
			return nil, errors.Unwrap(err) // without the url.Error, which quotes the URL
		}
		request.Header = header.Clone()
		response, err := client.Do(request)
		if err != nil {
			return nil, errors.Unwrap(err) // likewise
		}
		defer func() { _ = response.Body.Close() }() // it has been read
		// The status stands even if the body breaks off, and sending again would repeat what was taken.
		data, _ := io.ReadAll(io.LimitReader(response.Body, maxReply))
		return &Reply{response.StatusCode, response.Header, data}, nil
	}
}

// A Reply is a server's whole answer.
type Reply struct {
	Code   int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is one of success.
func (r *Reply) OK() bool { return r.Code/100 == 2 }

// Status gives the status in standard words, not the server's own.
func (r *Reply) Status() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Code, http.StatusText(r.Code)))
}

// Number reads a header such as Retry-After. A date gives the seconds until then, and no header gives zero.
func (r *Reply) Number(header string) float64 {
	text := r.Header.Get(header)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date).Seconds()
	}
	return 0
}

// Seconds turns a wait that a server asked for into one between zero and an hour.
func Seconds(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))
	}
	return 0
}
