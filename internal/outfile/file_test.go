package outfile_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"sidenote/internal/heartbeat"
	"sidenote/internal/outfile"
)

func TestAFileWaitsForItsFolderAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "events.jsonl")
	var failures []error
	file, err := outfile.Open(path, func(err error) {
		failures = append(failures, err)
		if len(failures) == 2 {
			_ = os.Mkdir(dir, 0o700) // the test fails without it
		}
	})
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(file.Append(t.Context(), []byte("kept\n")), file.Sync(t.Context())); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); string(data) != "kept\n" || len(failures) != 3 || failures[2] != nil {
		t.Errorf("wrote %q after %v", data, failures)
	}
}

func TestAFileGivesUpWhenToldToOrWithoutAHook(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for _, onFailure := range []func(error){nil, func(error) { stop() }} {
		dir := t.TempDir()
		file, err := outfile.Open(filepath.Join(dir, "events.jsonl"), onFailure)
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			t.Fatal(err)
		}
		if err := file.Append(ctx, []byte("not taken\n")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEachLineIsInOneFileAfterARotation(t *testing.T) {
	for _, onFailure := range []func(error){nil, func(err error) { t.Error(err) }} {
		path := filepath.Join(t.TempDir(), "events.jsonl")
		file, err := outfile.Open(path, onFailure)
		if err != nil {
			t.Fatal(err)
		}
		ctx := t.Context()
		err = errors.Join(file.Append(ctx, []byte("old\n")), os.Rename(path, path+".1"),
			file.Append(ctx, []byte("new\n")), file.Sync(ctx))
		rotated, _ := os.ReadFile(path + ".1")
		current, _ := os.ReadFile(path)
		if err != nil || string(rotated) != "old\n" || string(current) != "new\n" {
			t.Errorf("wrote %q and %q: %v", rotated, current, err)
		}
	}
}

func TestWritingToAPipeShowsItsProgress(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = writer
	file, _ := outfile.Open("", func(err error) { t.Error(err) }) // stdout is open already
	text := strings.Repeat("short\n", 10_000) + strings.Repeat("long", 50_000) + "\n"
	var beats atomic.Int64
	go func() {
		ctx := heartbeat.Listen(t.Context(), func() { beats.Add(1) })
		if err := errors.Join(file.Append(ctx, []byte(text)), writer.Close()); err != nil {
			t.Error(err)
		}
	}()
	if got, err := io.ReadAll(reader); string(got) != text || int(beats.Load()) < len(text)/(8<<10) {
		t.Errorf("%d of %d bytes, with %d beats: %v", len(got), len(text), beats.Load(), err)
	}
}
