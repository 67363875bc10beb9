package metrics_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/patterns"
	"sidenote/sinks/metrics"
)

func newSink(health error) *metrics.Sink { return newSinkBeside(nil, health) }

func newSinkBeside(o *check.Observation, health error) *metrics.Sink {
	return metrics.New(metrics.Options{
		MaxSlugs: 2, Outputs: []string{"otlp", "webhook"}, Version: "1.2.3",
		Counts: func(output string) (int64, int64, bool) {
			if output == "webhook" {
				return 1, 4, true
			}
			return 1, 0, false
		},
		Catalog:  func() (string, int) { return "abc", 7 },
		Progress: func() (int64, int64) { return 1000, 10 },
		Lag:      func() int64 { return 55 },
		Blocked:  func() time.Duration { return 1500 * time.Millisecond },
		DiskFull: func() bool { return health != nil },
		Health:   func() error { return health },
		Node:     func() (*check.Observation, bool) { return o, false },
	})
}

func get(sink *metrics.Sink, path string) (int, string) {
	reply := httptest.NewRecorder()
	sink.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply.Code, reply.Body.String()
}

func TestSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(nil)
		write := func(severity patterns.Severity, slugs ...string) {
			for _, slug := range slugs {
				_ = sink.Write(t.Context(), []annotator.Event{{Slug: slug, Severity: severity}})
			}
		}
		write(patterns.Error, "a", "b\"}\n\xff", "c", "d", "")
		time.Sleep(time.Minute)
		write(patterns.Error, "a")
		write(patterns.Critical, "e", "a")
		write(patterns.Warning, "sidenote-journal-gap")
		write(0, "")
		_, page := get(sink, "/metrics")
		for want := range strings.Lines(`build_info{version="1.2.3"} 1
catalog_info{version="abc"} 1
catalog_records 7
read_bytes_total 1000
read_lines_total 10
lag_bytes 55
blocked_seconds 1.5
disk_full 0
unknown_errors_total 1
gaps_total 1
events_total{severity="none"} 1
events_total{severity="info"} 0
events_total{severity="error"} 6
slug_events_total{severity="error",slug="a"} 2
slug_events_total{severity="critical",slug="a"} 1
slug_events_total{severity="error",slug="b\"}\n�"} 1
slug_events_total{severity="error",slug="_other"} 2
slug_events_total{severity="critical",slug="_other"} 1
slug_events_total{severity="error",slug="_unknown"} 1
slug_events_total{severity="warning",slug="sidenote-journal-gap"} 1
start_time_seconds 9.466848e+08
slug_last_seen_timestamp_seconds{severity="error",slug="_other"} 9.466848e+08
slug_last_seen_timestamp_seconds{severity="error",slug="a"} 9.4668486e+08
sink_failures_total{sink="otlp"} 1
sink_failing{sink="otlp"} 0
sink_failing{sink="webhook"} 1
sink_dropped_events_total{sink="otlp"} 0
sink_dropped_events_total{sink="webhook"} 4
`) {
			if !strings.Contains(page, "\nsidenote_"+want) {
				t.Errorf("no sidenote_%s", want)
			}
		}
	})
}

func TestFaultsAndTheNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var observed check.Observation
		observed.Node.State = node.Unknown
		sink := newSinkBeside(&observed, nil)
		for _, slug := range []string{"old-wording", "new-wording", "past-the-cap"} {
			_ = sink.Write(t.Context(), []annotator.Event{{Slug: slug, Fault: "port-in-use", Severity: patterns.Error}})
			time.Sleep(time.Minute)
		}
		_ = sink.Write(t.Context(), []annotator.Event{{Slug: "sidenote-file-gap", Severity: patterns.Warning}})
		if _, page := get(sink, "/metrics"); strings.Contains(page, "sidenote_node_up") {
			t.Error("a node of which nothing is known is said to be up or down")
		}
		observed.Node.State, observed.Databases = node.Stopped, []check.Database{
			{Name: "shop\xff", Identity: "c201", State: "empty"}, {Identity: "c202", State: "opens"},
		}
		_, page := get(sink, "/metrics")
		for want := range strings.Lines(`node_up 0
database_state{database="c201",name="shop�",state="empty"} 1
database_state{database="c202",name="",state="opens"} 1
fault_events_total{fault="port-in-use",severity="error"} 2
fault_events_total{fault="_other",severity="error"} 1
fault_events_total{fault="sidenote-file-gap",severity="warning"} 1
fault_last_seen_timestamp_seconds{fault="port-in-use",severity="error"} 9.4668486e+08
`) {
			if !strings.Contains(page, "\nsidenote_"+want) {
				t.Errorf("no sidenote_%s", want)
			}
		}
	})
}

func TestHealth(t *testing.T) {
	if code, text := get(newSink(nil), "/healthz"); code != http.StatusOK || text != "ok\n" {
		t.Errorf("%d %s", code, text)
	}
	if code, text := get(newSink(errors.New("the disk is full")), "/healthz"); code != http.StatusServiceUnavailable ||
		text != "the disk is full\n" {
		t.Errorf("%d %s", code, text)
	}
}
