package report

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

const (
	arena      = "c20058ecb87398f4b106b8e4c0892022d56966db52a2022ca9b8b61f428b3241"
	started    = "Starting SpacetimeDB listening on 127.0.0.1:3000"
	stopped    = "Shutting down server..."
	published  = "Database updated, " + arena + " host-type=Wasm"
	noPostgres = "PostgreSQL wire protocol server disabled"
	tableGone  = "Query errored during tx update sql=\"SELECT * FROM guild\" reason=TableId `4096` does not exist"
	trap       = "reducer \"level_up\" runtime error: error while executing at wasm backtrace:\n    0:  0x34db1 - arena.wasm!__rust_abort"
	noEnergy   = "Node's energy budget exceeded for identity: " + arena + " while executing "
	unwrap     = "called `Option::unwrap()` on a `None` value"
	found      = "/srv/data/replicas/1/clog: invalid commit in segment 0: checksum mismatch"
	passed     = "error reading next commit: checksum mismatch"
	diskFull   = "\nthread 'tokio-runtime-worker' (93) panicked at crates/commitlog/src/segment.rs:150:33:\nfailed to write commit 64: No space left on device (os error 28)\n"
	bug        = "\nthread 'main' (93) panicked at crates/core/src/lib.rs:150:33:\nthe gears are stuck\n"
	portTaken  = "spacetimedb-standalone version: 2.8.3\nError: Address already in use (os error 98)\n"
)

func at(seconds float64) time.Time {
	return time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(seconds*1e6) * time.Microsecond)
}

func nodeLine(seconds float64, level, message string) string {
	return fmt.Sprintf("%s %5s crates/core/src/lib.rs:1: %s\n", at(seconds).Format("2006-01-02T15:04:05.000000Z"), level, message)
}

func moduleLine(seconds float64, level, function, message string) string {
	line, _ := json.Marshal(map[string]any{"level": level, "ts": at(seconds).UnixMicro(), "filename": "src/lib.rs",
		"line_number": 7, "function": function, "message": message})
	return string(line) + "\n"
}

// unitLine is a record of systemd's, as `journalctl -o json` gives it.
func unitLine(seconds float64, message string) string {
	line, _ := json.Marshal(map[string]string{"__CURSOR": fmt.Sprint(seconds), "__REALTIME_TIMESTAMP": fmt.Sprint(at(seconds).UnixMicro()),
		"SYSLOG_IDENTIFIER": "systemd", "UNIT": "spacetimedb.service", "PRIORITY": "4", "MESSAGE": "spacetimedb.service: " + message})
	return string(line) + "\n"
}

type log struct{ path, text string }

func (l log) channel() annotator.Channel {
	if strings.HasSuffix(l.path, "logs/spacetime-standalone.log") {
		return annotator.NodeLog
	}
	return annotator.UnknownChannel
}

type logs []log

func (l logs) Read(_ context.Context, in *annotator.Intake) error {
	for _, log := range l {
		stream := in.Open(annotator.StreamInfo{Kind: annotator.FromFile, Path: log.path, Channel: log.channel()})
		_, _ = stream.Write([]byte(log.text))
		stream.Close()
	}
	return nil
}

var builtinCatalog = sync.OnceValue(func() *patterns.Catalog {
	records := builtin.Records()
	catalog, _ := patterns.NewCatalog(records)
	return catalog
})

// observed gives a node in some state, with room on its disk.
func observed(state node.State, findings ...check.Finding) *check.Observation {
	o := &check.Observation{Findings: findings}
	o.Node.State, o.Node.Space = state, node.Space{Free: 50 << 30, Total: 100 << 30}
	o.Node.Disk = &check.Disk{Space: o.Node.Space}
	return o
}

var (
	fullDisk = check.Finding{
		Slug: "check-disk-full", Fault: "disk-full", Severity: patterns.Critical, Steps: []string{"Free some space."},
	}
	lowDisk = check.Finding{Slug: "check-disk-filling", Severity: patterns.Warning, Steps: []string{"Grow it."}}
)

// collect reports on logs with the built-in catalog. The observation may be nil.
func collect(t testing.TB, o *check.Observation, input ...log) *Report {
	t.Helper()
	return collectInto(t, Reading{}, o, input...)
}

func collectInto(t testing.TB, reading Reading, o *check.Observation, input ...log) *Report {
	t.Helper()
	tracker := incident.NewTracker(incident.Options{Catalog: builtinCatalog()})
	pipeline, err := annotator.New(builtinCatalog(), annotator.Options{Tracker: tracker, OwnEvents: true})
	must(t, err)
	must(t, pipeline.Run(t.Context(), nil, logs(input)))
	for _, log := range input {
		reading.Channels = append(reading.Channels, log.channel())
		reading.Sources, reading.Lines = append(reading.Sources, log.path), reading.Lines+int64(strings.Count(log.text, "\n"))
	}
	reading.NoLines = reading.Lines == 0
	tracker.Observe(o)
	return New(tracker.Account(reading.Scope), reading)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
