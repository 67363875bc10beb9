//go:build unix

package fleet_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"sidenote/test/internal/binary"
)

// This takes the 30 s for which a sink may block.
func TestAnOutageOfOTLPDoesNotStopTheProcessThatPipesIn(t *testing.T) {
	t.Parallel()
	var isBack atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !isBack.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	p, stdin := startOnPipe(t, binary.Path(), "follow", "--file", "-", "--no-builtin", "--otlp-endpoint", receiver.URL)
	// How much sidenote reads before its sink blocks depends on the machine, so the writer goes on until lines drop.
	// If none ever drop, a write stays blocked until the process is killed, and then fails.
	lines := entry("ERROR", "an oddity") + strings.Repeat(entry("INFO", "all is well"), 10_000)
	for !strings.Contains(p.stderr.String(), "the oldest lines of stdin are dropped") {
		_, err := io.WriteString(stdin, lines)
		check(t, err)
	}
	_, err := io.WriteString(stdin, lines+"Error: last words\n")
	check(t, err)
	isBack.Store(true)
	await(t, `(?s)"message":"dropped [\d,]+ lines.*"slug":"sidenote-pipe-gap".*last words`, p.stdout.String)
}

// refusing answers 401 until it is mended. It keeps the bodies that it takes.
func refusing(t *testing.T) (url string, taken *transcript, mend func()) {
	var isMended atomic.Bool
	taken = new(transcript)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isMended.Load() {
			_, _ = io.Copy(taken, r.Body)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL, taken, func() { isMended.Store(true) }
}

func TestARefusalCostsAPipeOnlyThatBatch(t *testing.T) {
	t.Parallel()
	receiver, taken, mend := refusing(t)
	p, stdin := startOnPipe(t, binary.Path(), "follow", "--file", "-", "--no-builtin", "--otlp-endpoint", receiver)
	_, err := io.WriteString(stdin, entry("ERROR", "the first error"))
	check(t, err)
	await(t, "dropped 1 event: HTTP 401.*check the credentials", p.stderr.String)
	mend()
	_, err = io.WriteString(stdin, entry("ERROR", "the second error"))
	check(t, errors.Join(err, stdin.Close()))
	if status := p.status(); status != 1 || strings.Count(p.stdout.String(), "\n") != 2 ||
		!strings.Contains(taken.String(), "the second error") {
		t.Errorf("status %d, sent %q: %s%s", status, taken, &p.stdout, &p.stderr)
	}
}

func TestARefusalIsWaitedOutWhereAPipeIsFollowedBesideAFile(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.fail(t, "alpha", 1)
	receiver, taken, mend := refusing(t)
	p, stdin := startOnPipe(t, n.follow("--file", "-", "--otlp-endpoint", receiver)...)
	await(t, "reading waits while it is retried: HTTP 401", p.stderr.String)
	_, err := io.WriteString(stdin, entry("ERROR", "the beta gadget broke"))
	check(t, err)
	mend()
	await(t, "(?s)alpha gadget.*beta gadget", taken.String)
}

func TestAPipeIsReadBeforeTheOutputsFIFOHasAReader(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(fifo, 0o600))
	_, stdin := startOnPipe(t, binary.Path(), "follow", "--file", "-", "--no-builtin", "--output", fifo)
	_, err := io.WriteString(stdin, "Error: last words\n")
	check(t, errors.Join(err, stdin.Close()))
	if events, err := os.ReadFile(fifo); !strings.Contains(string(events), "last words") {
		t.Errorf("got %q: %v", events, err)
	}
}
