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
	healthy := strings.Repeat(entry("INFO", "all is well"), 10_000)
	_, err := io.WriteString(stdin, strings.Repeat(entry("ERROR", "an oddity")+healthy, 50)+"Error: last words\n")
	check(t, err)
	await(t, "the oldest lines of stdin are dropped", p.stderr.String)
	isBack.Store(true)
	await(t, `(?s)"message":"dropped [\d,]+ lines.*"slug":"sidenote-pipe-gap".*last words`, p.stdout.String)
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
