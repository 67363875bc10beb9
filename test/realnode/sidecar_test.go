//go:build unix

package realnode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An event holds the fields of sidenote's output that the trial checks.
type event struct {
	Slug, Severity, Database, Function string
}

// satisfies reports whether e has every field that is set in want.
func (e event) satisfies(want event) bool {
	return e == event{
		Slug:     want.Slug,
		Severity: cmp.Or(want.Severity, e.Severity),
		Database: cmp.Or(want.Database, e.Database),
		Function: cmp.Or(want.Function, e.Function),
	}
}

// A sidecar is a running "sidenote follow".
type sidecar struct {
	*process
	events, stderr string
}

func follow(t *testing.T, n *node) *sidecar {
	t.Helper()
	dir := t.ArtifactDir()
	s := &sidecar{events: filepath.Join(dir, "events.jsonl"), stderr: filepath.Join(dir, "sidenote.stderr")}
	cmd := exec.Command(buildSidenote(t), "follow", "--data-dir", n.dataDir, "--file", n.stderr,
		"--state", t.TempDir(), "--from", "start", "--output", s.events)
	s.process = startProcess(t, cmd, s.stderr)
	t.Cleanup(s.kill)
	return s
}

// awaitEvent waits for the event whose message holds the text, and checks it.
func (s *sidecar) awaitEvent(t *testing.T, text string, want event) {
	t.Helper()
	var got event
	if !s.await(func() (found bool) { got, found = s.find(t, text); return found }) {
		t.Fatalf("no event holds %q\nevents:\n%s\nstderr:\n%s", text, read(t, s.events), read(t, s.stderr))
	}
	if !got.satisfies(want) {
		t.Errorf("the event for %q\n is   %+v\n want %+v", text, got, want)
	}
}

func (s *sidecar) find(t *testing.T, text string) (event, bool) {
	t.Helper()
	for line := range bytes.Lines(read(t, s.events)) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var e struct {
			event
			Message string
		}
		must(t, json.Unmarshal(line, &e))
		if strings.Contains(e.Message, text) {
			return e.event, true
		}
	}
	return event{}, false
}
