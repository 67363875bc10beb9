package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Probe asks a node whether it is well. It knows three routes, none of which
// starts a database, and uses no token, proxy or redirect.
type Probe struct {
	base   *url.URL
	Client *http.Client
}

// NewProbe makes a probe for the node at an address such as http://127.0.0.1:3000.
func NewProbe(address string) (*Probe, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.RawQuery != "" || base.Fragment != "" || strings.Contains(base.Path+"/", "/v1/") {
		return nil, errors.New("give the node's address alone, as in http://127.0.0.1:3000")
	}
	return &Probe{base, &http.Client{
		// A new connection each time also shows that the node still accepts them.
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// String gives the address, without any password.
func (p *Probe) String() string { return p.base.Redacted() }

// A statusError is an answer other than 200.
type statusError int

func (s statusError) Error() string { return fmt.Sprintf("HTTP status %d", int(s)) }

// requestTimeout bounds a request, with the reading of its answer.
const requestTimeout = 20 * time.Second

func (p *Probe) get(ctx context.Context, route string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.base.JoinPath("v1", route).String(), nil)
	if err != nil {
		return err
	}
	response, err := p.Client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // it is always a [url.Error], which adds the address
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	return read(response.Body)
}

// Health gives the running node's version. It succeeds even while databases fail.
func (p *Probe) Health(ctx context.Context) (version string, _ error) {
	var health struct{ Version string }
	err := p.get(ctx, "health", func(body io.Reader) error {
		return json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&health)
	})
	return health.Version, err
}

// Metrics gives each database's metrics, by identity, or nil if the answer is empty.
func (p *Probe) Metrics(ctx context.Context) (metrics map[string]*Metrics, _ error) {
	err := p.get(ctx, "metrics", func(body io.Reader) (err error) {
		metrics, err = parseMetrics(body)
		return err
	})
	return metrics, err
}
