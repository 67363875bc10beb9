package nodetest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Running stands in for a running node. The test's own process holds the
// directory's locks, and a server on loopback answers the three routes of the probe.
type Running struct {
	// URL is the server's. A test should name it, since its process may listen on other ports too.
	URL string

	n      *Node
	server *httptest.Server
	held   []*os.File
	locks  []*flock.Flock

	mutex    sync.Mutex
	metrics  func() string
	hung     bool
	requests []string
}

// Start runs the node until Stop, Kill or the end of the test.
func (n *Node) Start() *Running {
	r := n.Hold()
	r.server = httptest.NewServer(r)
	r.URL = r.server.URL
	return r
}

// Hold is [Node.Start] without the server, which would keep a fake clock from moving.
func (n *Node) Hold() *Running {
	r := &Running{n: n, metrics: func() string { return "" }}
	WriteFile(n.t, n.Dir.PIDFile(), strconv.Itoa(os.Getpid()))
	r.lock(n.Dir.PIDFile())
	n.t.Cleanup(r.Kill)
	return r
}

func (r *Running) lock(path string) {
	lock := flock.New(path)
	must(r.n.t, lock.Lock())
	r.locks = append(r.locks, lock)
}

// Open locks a database, and holds its last segment open for writing.
func (r *Running) Open(d *Database) {
	r.lock(d.Path.Lock())
	file, err := os.OpenFile(d.Segment(d.segment), os.O_RDWR, 0)
	must(r.n.t, err)
	r.held = append(r.held, file)
}

// Kill ends the node, and leaves its pid file.
func (r *Running) Kill() {
	if r.server != nil {
		r.server.CloseClientConnections()
		r.server.Close()
	}
	for _, lock := range r.locks {
		must(r.n.t, lock.Close())
	}
	for _, file := range r.held {
		must(r.n.t, file.Close())
	}
	r.locks, r.held = nil, nil
}

// Stop ends the node in good order.
func (r *Running) Stop() {
	r.Kill()
	Remove(r.n.t, r.n.Dir.PIDFile())
}

// Hang makes it leave requests unanswered, or answer again.
func (r *Running) Hang(hung bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hung = hung
}

// SetMetrics gives it the function that writes each answer of /v1/metrics. See [Database.Metric].
func (r *Running) SetMetrics(metrics func() string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.metrics = metrics
}

// Metric gives a line of metrics, for a name without its "spacetime_".
func (d *Database) Metric(name string, value int) string {
	return fmt.Sprintf("spacetime_%s{database_identity=%q} %d\n", name, d.Identity, value)
}

// Requests lists the paths that were asked for.
func (r *Running) Requests() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

// ServeHTTP answers the probe.
func (r *Running) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	r.requests = append(r.requests, request.URL.Path)
	hung, metrics := r.hung, r.metrics
	r.mutex.Unlock()
	switch path := request.URL.Path; {
	case hung:
		<-request.Context().Done()
	case path == "/v1/health":
		_, _ = fmt.Fprintf(w, `{"version":%q}`, r.n.Dir.Version()) // the client may have left
	case path == "/v1/metrics":
		text := metrics() // as from a node, it comes with its length and in large writes
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		_, _ = io.Copy(struct{ io.Writer }{w}, io.LimitReader(strings.NewReader(text), int64(len(text))))
	case path != "/v1/ping":
		http.NotFound(w, request)
	}
}
