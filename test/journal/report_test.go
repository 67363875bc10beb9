//go:build linux && cgo

package journal

import (
	"path/filepath"
	"testing"
	"time"

	"sidenote/test/internal/binary"
)

func TestReportFindsTheCrashThatTheDataDirectoryLacks(t *testing.T) {
	t.Parallel()
	start := func(at time.Time) string {
		return at.Format("2006-01-02T15:04:05.000000Z") + "  INFO crates/standalone/src/subcommands/start.rs:264: Starting SpacetimeDB listening on 127.0.0.1:3000\n"
	}
	var f fixture
	f.stdout(hour(1), "a", start(hour(1)))
	f.stdout(hour(2), "a", "thread 'main' panicked at crates/commitlog/src/segment.rs:150:33:\nfailed to write commit 64: No space left on device (os error 28)")
	f.add(hour(2).Add(time.Second), "spacetimedb.service: Main process exited, code=exited, status=1/FAILURE", "UNIT=spacetimedb.service", "_PID=1", "_UID=0", "PRIORITY=4")
	data, dir := t.TempDir(), f.saveIn(t, t.TempDir())
	report := func(log string) string {
		write(t, filepath.Join(data, "logs", "spacetime-standalone.log"), log)
		stdout, _, _ := run(t, "", binary.Path(), "report", "--data-dir", data, "--journal-dir", dir, "--unit", "spacetimedb")
		return stdout
	}

	found := report(start(hour(1).Add(80 * time.Microsecond)))
	contains(t, found, `"summary":"The node is not running.`)
	contains(t, found, `The logs end with a crash: The disk is full [disk-full]."`)
	contains(t, found, `"stderr":"read"`)
	contains(t, found, `"count":1},{"kind":"crash","time":"2025-03-01T02:00:00Z"`)

	// A later run, started by hand, is not in the journal.
	contains(t, report(start(hour(1))+start(hour(3))), `"stderr":"unknown"`)
}
