package sinks

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/annotator"
)

func TestOutputWaitsForItsFolderAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "events.jsonl")
	var failures []error
	output, err := OpenOutput(path, JSON(), func(err error) {
		if failures = append(failures, err); len(failures) == 2 {
			_ = os.Mkdir(dir, 0o700) // the test fails without it
		}
	})
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(output.Write(t.Context(), []annotator.Event{{Message: "kept"}}), output.Flush(t.Context())); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); strings.Count(string(data), "kept") != 1 || len(failures) != 3 || failures[2] != nil {
		t.Errorf("wrote %q after %v", data, failures)
	}
}

func TestOutputGivesUpWhenToldTo(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	output, err := OpenOutput(filepath.Join(dir, "events.jsonl"), JSON(), func(error) { stop() })
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		t.Fatal(err)
	}
	if err := output.Write(ctx, []annotator.Event{{Message: "not taken"}}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
