package sources

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/annotator"
	"sidenote/patterns"
)

// A firstEventSink notes its first event. If it is broken, it cannot sync that.
type firstEventSink struct {
	broken  bool
	first   string
	onWrite func()
}

var errNotSynced = errors.New("the disk is gone")

func (s *firstEventSink) Write(_ context.Context, events []annotator.Event) error {
	s.first = cmp.Or(s.first, strings.Clone(events[0].Message))
	s.onWrite()
	return nil
}

func (s *firstEventSink) Flush(context.Context) error {
	if s.broken && s.first != "" {
		return errNotSynced
	}
	return nil
}

func TestPositionIsSavedOnlyAfterTheSinkHasSynced(t *testing.T) {
	dir := t.TempDir()
	log := filepath.Join(dir, "node.log")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// follow appends an entry, and stops at the first event.
	follow := func(message string, sink *firstEventSink) error {
		file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		must(err)
		_, err = file.WriteString("2026-03-01T10:00:00.000000Z ERROR crates/a.rs:1: " + message + "\n")
		must(errors.Join(err, file.Close()))
		warn := func(err error) { t.Error(err) }
		state, err := OpenState(filepath.Join(dir, "state"), warn)
		must(err)
		defer func() { must(state.Close()) }()
		files, err := NewFiles(FilesConfig{Globs: []string{log}, FromStart: true, State: state, Warn: warn, OnReady: func() {}})
		must(err)
		catalog, _ := patterns.NewCatalog(nil)
		pipeline, err := annotator.New(catalog, annotator.Options{Engine: patterns.Go, Workers: 1})
		must(err)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		sink.onWrite = stop
		return pipeline.Run(ctx, sink, files)
	}
	if err := follow("first", &firstEventSink{broken: true}); !errors.Is(err, errNotSynced) {
		t.Fatalf("got %v", err)
	}
	sink := &firstEventSink{}
	must(follow("second", sink))
	if sink.first != "first" {
		t.Errorf("the second run began with %q", sink.first)
	}
}
