//go:build linux

package watch

import (
	"strings"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node/nodetest"
)

func TestASnapshotThatExistsIsHarmlessOnlyIfTheNodeHasJustWrittenIt(t *testing.T) {
	now := time.Now().UTC()
	line := func(age time.Duration, message string) string {
		return now.Add(-age).Format(time.RFC3339Nano) + "  INFO crates/engine/src/snapshot.rs:255: " + message + "\n"
	}
	const opened = "[{db}] DATABASE: durable_tx_offset is None"
	const captured = "Captured snapshot of database {db} at TX offset 0 in 40ms"
	fresh := line(2*time.Second, opened) + line(time.Second, captured)
	for _, c := range []struct {
		name, log string
		emptied   bool
		want      string
	}{
		{"new", fresh, false, "info absent"},
		{"new, and emptied later", fresh + line(-time.Second, opened), false, "info absent"},
		{"emptied, and the module's log is gone", line(time.Second, opened), false, "critical unchecked"},
		{"emptied at once", fresh + line(time.Millisecond, opened), false, "critical unchecked"},
		{"written long ago", line(time.Hour, captured), false, "critical unchecked"},
		{"another's", strings.ReplaceAll(fresh, "{db}", "c200ab"), false, "critical unchecked"},
		{"a later snapshot", strings.ReplaceAll(fresh, "offset 0", "offset 3"), false, "critical unchecked"},
		{"the files show a loss", fresh, true, "critical present shop"},
	} {
		r := newRig(t)
		if c.emptied {
			nodetest.Remove(t, r.shop.Path.Commitlog())
			r.shop.Initialize()
		}
		log := strings.ReplaceAll(c.log, "{db}", r.shop.Identity)
		e := annotator.Event{
			Time: now, Slug: snapshotExists, Database: r.shop.Identity, ReplicaPath: string(r.shop.Path),
		}
		nodetest.WriteFile(t, r.Dir.Log(), log)
		fromJournal := r.examine(e)

		nodetest.WriteFile(t, r.Dir.Log(), log+strings.Repeat(line(-time.Minute, "later"), 20000))
		e.Channel, e.Source = annotator.NodeLog, annotator.Place{Path: r.Dir.Log(), Offset: int64(len(log))}
		if fromFile := r.examine(e); fromJournal != c.want || fromFile != c.want {
			t.Errorf("%s: got %q and %q, want %q", c.name, fromJournal, fromFile, c.want)
		}
	}
}
