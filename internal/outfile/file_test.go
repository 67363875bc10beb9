package outfile_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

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
