package compat

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var update = flag.Bool("update", false, "take this checkout as the release, and rewrite testdata/released")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// released gives a file that the release wrote. With -update, it first stores what write gives.
func released(t *testing.T, name string, write func() string) string {
	t.Helper()
	path := filepath.Join("testdata", "released", name)
	if *update {
		must(t, os.WriteFile(path, []byte(write()), 0o644))
	}
	text := read(t, path)
	if strings.TrimSpace(text) == "" {
		t.Fatalf("%s is empty", path)
	}
	return text
}

// releasedList is released for a sorted list, one item a line.
func releasedList(t *testing.T, name string, today []string) []string {
	t.Helper()
	return lines(released(t, name, func() string { return strings.Join(sortedSet(today), "\n") + "\n" }))
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// missing gives what the release had and today lacks.
func missing(release, today []string) []string {
	return slices.DeleteFunc(sortedSet(release), func(item string) bool { return slices.Contains(today, item) })
}

func requireKept(t *testing.T, release, today []string) {
	t.Helper()
	for _, item := range missing(release, today) {
		t.Errorf("gone or changed since the release: %s", item)
	}
}
