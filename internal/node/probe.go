package node

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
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

// Metrics are those of a database's metrics that show trouble. They appear once the database is used.
type Metrics struct {
	// OpenAttempts and OpenFailures count since the node's start. Releases before 2.7.1 have neither.
	OpenAttempts, OpenFailures float64
	Transactions               float64
	// Hosted is set if there is a gauge that the node removes when it closes the database.
	Hosted bool
	// ReducerQueue counts the calls that wait, and OutgoingQueue the messages that wait for clients.
	ReducerQueue, OutgoingQueue float64
}

var metricFields = map[string]func(*Metrics) *float64{
	"spacetime_module_host_init_attempts_total":        func(m *Metrics) *float64 { return &m.OpenAttempts },
	"spacetime_module_host_init_failures_total":        func(m *Metrics) *float64 { return &m.OpenFailures },
	"spacetime_num_txns_total":                         func(m *Metrics) *float64 { return &m.Transactions },
	"spacetime_worker_instance_operation_queue_length": func(m *Metrics) *float64 { return &m.ReducerQueue },
	"spacetime_total_outgoing_queue_length":            func(m *Metrics) *float64 { return &m.OutgoingQueue },
}

// Metrics gives each database's metrics, by identity. The answer can be large: some 100 KB for each open database.
// It gives nil if the answer holds no metrics at all.
func (p *Probe) Metrics(ctx context.Context) (metrics map[string]Metrics, _ error) {
	err := p.get(ctx, "metrics", func(body io.Reader) (err error) {
		metrics, err = parseMetrics(io.LimitReader(body, 1<<30))
		return err
	})
	return metrics, err
}

var sample = regexp.MustCompile(`(?:^|,)(?:db|database_identity)="([0-9a-f]{64})".*\} (\S+)`)

// parseMetrics passes over most lines by their name, which costs far less than parsing them all.
func parseMetrics(text io.Reader) (map[string]Metrics, error) {
	metrics, isMetrics := map[string]Metrics{}, false
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		name, rest, _ := bytes.Cut(lines.Bytes(), []byte("{"))
		isMetrics = isMetrics || bytes.HasPrefix(name, []byte("# TYPE "))
		field := metricFields[string(name)]
		isHosted := string(name) == "spacetime_data_size_blob_store_num_blobs"
		if field == nil && !isHosted {
			continue
		}
		if match := sample.FindSubmatch(rest); match != nil {
			value, _ := strconv.ParseFloat(string(match[2]), 64) // what is no number counts for nothing
			database := metrics[string(match[1])]
			if isHosted {
				database.Hosted = true
			} else {
				*field(&database) += value
			}
			metrics[string(match[1])] = database
		}
	}
	if !isMetrics && len(metrics) == 0 {
		return nil, lines.Err()
	}
	return metrics, lines.Err()
}
