//go:build unix

package sources_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sources"
)

// A gatedSink is blocked until its gate is closed. It ends the run at the last line.
type gatedSink struct {
	gate   chan struct{}
	stop   func()
	events []annotator.Event
}

func (g *gatedSink) Write(_ context.Context, events []annotator.Event) error {
	<-g.gate
	for i := range events {
		g.events = append(g.events, events[i].Clone())
	}
	if strings.HasSuffix(events[len(events)-1].Message, "last words") {
		g.stop()
	}
	return nil
}

func (*gatedSink) Flush(context.Context) error { return nil }

// overfill writes far more than a spool holds to a FIFO. The sink opens its gate when the writer
// is done, or, if nothing may be dropped, when the spool is full. It returns what was written.
func overfill(t *testing.T, mayDrop bool) (log string, events []annotator.Event) {
	var lines strings.Builder
	for i := 0; lines.Len() < 24<<20; i++ {
		fmt.Fprintf(&lines, "2026-03-01T10:00:00.000000Z ERROR crates/a.rs:1: %d %s\n", i, strings.Repeat("x", 2000))
	}
	lines.WriteString("Error: the last words\n")
	ctx, stop := context.WithCancel(t.Context())
	sink := &gatedSink{gate: make(chan struct{}), stop: stop}
	openGate := sync.OnceFunc(func() { close(sink.gate) })
	fifo := filepath.Join(t.TempDir(), "fifo")
	catalog, _ := patterns.NewCatalog(nil)
	pipeline, err := annotator.New(catalog, annotator.Options{Workers: 1, KeepSecrets: true})
	if err := errors.Join(err, syscall.Mkfifo(fifo, 0o600)); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer openGate()
		if err := os.WriteFile(fifo, []byte(lines.String()), 0); err != nil {
			t.Error(err)
		}
	}()
	if err := pipeline.Run(ctx, sink, sources.Pipe{Path: fifo, MayDrop: func(string) bool {
		if !mayDrop {
			openGate()
		}
		return mayDrop
	}}); err != nil {
		t.Fatal(err)
	}
	return lines.String(), sink.events
}

func TestEachLineOfAPipeIsAnEventOrInAGap(t *testing.T) {
	for _, mayDrop := range []bool{false, true} {
		log, events := overfill(t, mayDrop)
		offset, hasGaps := int64(0), false
		for i, e := range events {
			if e.Source.Offset != offset {
				t.Fatalf("may drop: %t; event %d is at %d, want %d", mayDrop, i, e.Source.Offset, offset)
			}
			if e.Slug == "sidenote-pipe-gap" {
				hasGaps, offset = true, events[i+1].Source.Offset
				lost := text.Count(strings.Count(log[e.Source.Offset:offset], "\n"), "line")
				if !strings.HasPrefix(e.Message, "dropped "+lost) {
					t.Errorf("%s are lost, but it says %q", lost, e.Message)
				}
				continue
			}
			line, _, _ := strings.Cut(log[offset:], "\n")
			if !strings.HasSuffix(line, e.Message) {
				t.Fatalf("may drop: %t; event %d is %.80q", mayDrop, i, e.Message)
			}
			offset += int64(len(line)) + 1
		}
		if offset != int64(len(log)) || hasGaps != mayDrop {
			t.Errorf("may drop: %t; read to %d of %d, gaps: %t", mayDrop, offset, len(log), hasGaps)
		}
	}
}
