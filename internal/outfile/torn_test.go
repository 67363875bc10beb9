package outfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/outfile"
	"sidenote/patterns"
	"sidenote/sinks"
)

func mended(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := outfile.Open(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	file := out.OS()
	data, err := os.ReadFile(path)
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func eventLine(message string) string {
	return string(sinks.JSON().Append(nil, &annotator.Event{
		Time: time.Unix(1, 0).UTC(), Level: annotator.LevelError, Message: message, Severity: patterns.Error,
		Fingerprint: "0123456789abcdef", Source: annotator.Place{Kind: annotator.FromFile}, ID: "0123456789abcdef",
	}))
}

func TestOpenRemovesATornEventWhereverItIsCut(t *testing.T) {
	line := eventLine(`a "quoted" word`)
	for cut := range len(line) - 1 {
		if got := mended(t, line+line[:cut]); got != line {
			t.Fatalf("cut at %d: %q", cut, got)
		}
	}
}

func TestOpenRemovesATornFirstEventThatHasARecord(t *testing.T) {
	line := string(sinks.JSON().Append(nil, &annotator.Event{
		Message: "No space left on device", Record: &annotator.RecordRef{ID: "1", Template: "No {thing} left"},
		Slug: "disk-full", Fix: "Free some space.", Severity: patterns.Critical,
	}))
	if got := mended(t, line[:len(line)-10]); got != "" {
		t.Errorf("got %q", got)
	}
	const foreign = `{"message":"another program's","record":{"id":"1"},"user":`
	if got := mended(t, foreign); got != foreign+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestOpenKeepsWhatIsNoTornEvent(t *testing.T) {
	line, long := eventLine("short"), eventLine(strings.Repeat("long ", 100_000))
	const foreign = `{"time":"2026-03-01T10:00:00Z","level":"info","message":"another program's","user":`
	for name, c := range map[string]struct{ before, after string }{
		"empty":                  {"", ""},
		"whole lines":            {"a\nb\n", "a\nb\n"},
		"notes":                  {"a\nb", "a\nb\n"},
		"a note after events":    {line + "checked", line + "checked\n"},
		"foreign JSON":           {foreign + "1}\n" + foreign, foreign + "1}\n" + foreign + "\n"},
		"only the newline":       {line + strings.TrimSpace(line), line + line},
		"torn first event":       {line[:len(line)-10], ""},
		"torn long event":        {long + long[:400_000], long},
		"NULs after a power cut": {line + line[:20] + "\x00\x00", line},
	} {
		if got := mended(t, c.before); got != c.after {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}
