//go:build linux && cgo

package journal

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
)

func TestUnitAndDataDirGiveEachEntryOnce(t *testing.T) {
	withJournald(t, "", func(j *journald) {
		j.ctl("--flush")
		data, node := t.TempDir(), j.service("spacetimedb")
		path := filepath.Join(data, "logs", "spacetime-standalone.log")
		write(t, filepath.Join(data, "metadata.toml"), "")
		// The file gets each entry first here, so that a starved test cannot make it late.
		both := func(text string) {
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
			must(t, err)
			_, err = file.WriteString(text)
			must(t, cmp.Or(err, file.Close()))
			node.print(text)
		}
		s := followNode(t, "--data-dir", data)
		eventually(t, "the files are followed", func() bool { return strings.Contains(s.read("state.json"), `"files"`) })
		node.print("spacetimedb-standalone version: 2.8.3\n")
		node.jam(1, 2) // there is no file yet
		s.awaitWidget(2)
		both(jammed(time.Now(), 3) + jammed(time.Now(), 4))
		s.awaitWidget(4)
		s.stop()
		both(jammed(time.Now(), 5))
		s.start().awaitWidget(5)
		node.jam(6, 7) // its disk is full
		s.awaitWidget(7)
		both(time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") + "  WARN a.rs:1: a cog is worn\n")
		s.await("cog-worn")
		node.print("Error: the belt snapped\n")
		s.await("belt-snapped")
		s.stop()

		from := func(kind annotator.SourceKind) []annotator.Event {
			return slices.DeleteFunc(s.events(), func(e annotator.Event) bool { return e.Source.Kind != kind })
		}
		expect(t, from(annotator.FromJournal), "1-2 6-7 belt-snapped")
		expect(t, from(annotator.FromFile), "3-5 cog-worn")
		contains(t, s.read("events"), "this node runs 2.8.3")
	})
}
