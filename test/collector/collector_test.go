package collector_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
)

const binaryVariable = "SIDENOTE_TEST_BINARY"

func TestMain(m *testing.M) {
	if os.Getenv(binaryVariable) == "" {
		log.Fatalf("%s must name the sidenote to test: run `make test`", binaryVariable)
	}
	m.Run()
}

// sidenote has an empty environment, so that no variable of this machine can send events elsewhere.
func sidenote(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Getenv(binaryVariable), args...)
	cmd.Env = []string{}
	return cmd
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// flatten gives an event's fields under the names of their attributes.
func flatten(event map[string]any) map[string]any {
	conventional := map[string]string{"id": "log.record.uid", "source.path": "log.file.path",
		"origin.file": "code.file.path", "origin.line": "code.line.number"}
	flat := map[string]any{}
	add := func(name string, value any) {
		if conventional[name] != "" {
			flat[conventional[name]] = value
		} else if name != "time" && name != "message" && name != "labels" {
			flat["sidenote."+name] = value
		}
	}
	for name, value := range event {
		if name != "source" && name != "origin" && name != "record" {
			add(name, value)
			continue
		}
		for inner, value := range value.(map[string]any) {
			add(name+"."+inner, value)
		}
	}
	return flat
}

func TestRecordsSayWhatTheJSONLinesSay(t *testing.T) {
	for _, setting := range []string{"PROTOCOL=http/protobuf", "PROTOCOL=http/json", "COMPRESSION=gzip"} {
		c := startCollector(t)
		cmd := sidenote(t, "replay", "--otlp", "--emit", "all", "--label", "env=prod", "../logs/demo.log")
		cmd.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.address, "OTEL_EXPORTER_OTLP_" + setting,
			"OTEL_RESOURCE_ATTRIBUTES=zone=eu%2D1"}
		out, err := cmd.Output()
		check(t, err)
		records, _ := c.seen()
		lines := slices.Collect(strings.Lines(string(out)))
		if len(records) != len(lines) {
			t.Fatalf("%s: %d records for %d events", setting, len(records), len(lines))
		}
		var severities []plog.SeverityNumber
		for i, r := range records {
			var event, attributes map[string]any
			check(t, json.Unmarshal([]byte(lines[i]), &event))
			encoded, err := json.Marshal(r.Attributes().AsRaw())
			check(t, err)
			check(t, json.Unmarshal(encoded, &attributes))
			if want := flatten(event); !reflect.DeepEqual(attributes, want) {
				t.Errorf("%s: attributes\n%v, want\n%v", setting, attributes, want)
			}
			var stamp any
			if r.Timestamp() != 0 {
				stamp = r.Timestamp().AsTime().Format("2006-01-02T15:04:05.000000Z")
			}
			if r.Body().Str() != event["message"] || stamp != event["time"] || r.ObservedTimestamp() == 0 ||
				r.scope != "sidenote" || fmt.Sprint(r.resource) != "map[env:prod service.name:spacetimedb zone:eu-1]" {
				t.Errorf("%s: %q at %v from %s %v, for %s", setting, r.Body().Str(), stamp, r.scope, r.resource,
					lines[i])
			}
			severities = append(severities, r.SeverityNumber())
		}
		want := []plog.SeverityNumber{plog.SeverityNumberInfo, plog.SeverityNumberError, plog.SeverityNumberFatal}
		if !slices.Equal(slices.Compact(slices.Sorted(slices.Values(severities))), want) {
			t.Errorf("%s: severities %v, want %v", setting, severities, want)
		}
	}
}

// The receiver goes away, comes back too busy to take anything, and sidenote is
// killed meanwhile. Only a checkpoint that waited lets every event arrive.
func TestAnOutageLosesNothing(t *testing.T) {
	c, dir := startCollector(t), t.TempDir()
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(dir, name))
		check(t, err)
		t.Cleanup(func() { check(t, file.Close()) })
		return file
	}
	nodeLog, stderr := create("node.log"), create("stderr")
	written := 0
	write := func(n int) {
		for range n {
			_, err := fmt.Fprintf(nodeLog, "2026-03-01T10:00:00.000000Z ERROR crates/core/src/a.rs:1: oddity %d\n",
				written)
			check(t, err)
			written++
		}
	}
	arrived := func() bool {
		records, _ := c.seen()
		distinct := map[string]bool{}
		for _, r := range records {
			distinct[r.Body().Str()] = r.resource["host.name"] == "db1"
		}
		return len(distinct) == written && distinct["oddity 0"]
	}
	follow := func() *exec.Cmd {
		cmd := sidenote(t, "follow", "--file", nodeLog.Name(), "--state", filepath.Join(dir, "state"),
			"--from", "start", "--host", "db1")
		cmd.Env, cmd.Stderr = []string{"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=http://" + c.address + "/v1/logs"}, stderr
		check(t, cmd.Start())
		return cmd
	}

	first := follow()
	write(1000)
	eventually(t, "the first events", arrived)

	c.stop(t)
	write(2000)
	eventually(t, "a warning", func() bool {
		text, _ := os.ReadFile(stderr.Name())
		return strings.Contains(string(text), "OTLP to "+c.address+" failed")
	})
	c.start(t)
	eventually(t, "the events of the outage", arrived)
	if records, _ := c.seen(); len(records) != written {
		t.Errorf("%d records for %d events", len(records), written)
	}

	c.setBusy(true)
	write(10) // too few to fill a batch, so only the checkpoint's wait holds them back
	eventually(t, "attempts over several seconds", func() bool { _, refusals := c.seen(); return refusals >= 5 })
	check(t, first.Process.Kill())
	_ = first.Wait() // it was killed
	c.setBusy(false)
	second := follow()
	eventually(t, "the events that the killed process held", arrived)
	check(t, second.Process.Signal(os.Interrupt))
	check(t, second.Wait())
}
