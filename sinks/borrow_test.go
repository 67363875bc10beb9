package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/proto"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/outfile"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
	"sidenote/sinks"
	"sidenote/sinks/metrics"
	"sidenote/sinks/otlp"
	"sidenote/sinks/report"
	"sidenote/sources"
)

// A feed writes the sample events to a sink.
type feed func(annotator.Sink)

// Each of these feeds one kind of sink, and gives all that it put out.
var outputs = map[string]func(*testing.T, feed) string{
	"JSON and pretty in a tee": writersOutput,
	"journal":                  journalOutput,
	"problems":                 onFakeClock(problemsOutput),
	"chat":                     onFakeClock(chatOutput),
	"metrics":                  onFakeClock(metricsOutput),
	"report":                   onFakeClock(reportOutput),
	"otlp":                     otlpOutput,
}

func TestSinksCopyWhatTheyKeep(t *testing.T) {
	events := sampleEvents(t)
	for name, output := range outputs {
		t.Run(name, func(t *testing.T) {
			want, got := output(t, lend(t, events, false)), output(t, lend(t, events, true))
			if !strings.Contains(want, "disk-full") {
				t.Fatalf("the events did not arrive:\n%s", want)
			}
			if got != want {
				t.Errorf("overwriting the events changed the output to\n%s\nfrom\n%s", got, want)
			}
		})
	}
}

func TestOverwritingExposesASinkThatDoesNotCopy(t *testing.T) {
	var kept []annotator.Event
	events := sampleEvents(t)
	lend(t, events, true)(visitor(func(e *annotator.Event) { kept = append(kept, *e) }))
	for i, e := range kept {
		if e.Message == events[i].Message || e.ID == events[i].ID {
			t.Fatalf("this event was not overwritten: %+v", e)
		}
	}
}

// lend gives a feed that writes one event at a time, and may overwrite its memory after each Write.
func lend(t *testing.T, events []annotator.Event, overwrite bool) feed {
	return func(sink annotator.Sink) {
		ctx := context.Background()
		for _, e := range events {
			batch := []annotator.Event{e}
			spoil := borrow(&batch[0])
			must(t, sink.Write(ctx, batch))
			if overwrite {
				spoil()
			}
		}
		must(t, sink.Flush(ctx))
	}
}

// borrow moves all that a pipeline keeps in its arena into new memory, and gives a function that overwrites it.
// The other strings of an event are the catalog's, the stream's or interned, and last.
func borrow(e *annotator.Event) (spoil func()) {
	e.Highlight, e.Also = slices.Clone(e.Highlight), slices.Clone(e.Also)
	texts := []*string{
		&e.Message, &e.Fix, &e.Cause, &e.Template, &e.Fingerprint, &e.ID,
		&e.Replica, &e.Database, &e.Function, &e.Source.Cursor,
	}
	lists := []*annotator.Captures{&e.Captures}
	for i := range e.Also {
		texts, lists = append(texts, &e.Also[i].Fix), append(lists, &e.Also[i].Captures)
	}
	for _, list := range lists {
		*list = slices.Clone(*list)
		for i := range *list {
			texts = append(texts, &(*list)[i].Value)
		}
	}
	var buffers [][]byte
	for _, text := range texts {
		buffer := []byte(*text)
		*text, buffers = unsafe.String(unsafe.SliceData(buffer), len(buffer)), append(buffers, buffer)
	}
	return func() {
		for _, buffer := range buffers {
			copy(buffer, strings.Repeat("#", len(buffer)))
		}
		for _, list := range lists {
			clear(*list)
		}
		clear(e.Also)
		clear(e.Highlight)
		*e = annotator.Event{}
	}
}

// sampleEvents are those of the golden logs, and of two entries of the journal with an unknown error.
func sampleEvents(t *testing.T) (events []annotator.Event) {
	records := builtin.Records()
	catalog, _ := patterns.NewCatalog(records)
	pipeline, err := annotator.New(catalog, annotator.Options{Select: annotator.Selector{Emit: annotator.All}})
	must(t, err)
	paths, err := filepath.Glob("../test/golden/testdata/*.log")
	must(t, err)
	const entry = `{"__CURSOR":"c%d","__REALTIME_TIMESTAMP":"177235920%[1]d000000","MESSAGE":` +
		`"2026-03-01T10:00:00.000000Z ERROR crates/core/src/lib.rs:1: the gears are stuck at %[1]d"}` + "\n"
	journal := strings.NewReader(fmt.Sprintf(entry, 1) + fmt.Sprintf(entry, 2))
	source := sources.NewSaved(append(paths, "-"), journal, nil, func(err error) { t.Error(err) })
	keep := visitor(func(e *annotator.Event) { events = append(events, e.Clone()) })
	must(t, pipeline.Run(t.Context(), keep, source))
	return events
}

func writersOutput(_ *testing.T, feed feed) string {
	var out strings.Builder
	feed(sinks.Tee{sinks.NewWriter(&out, sinks.JSON()), sinks.NewWriter(&out, sinks.Pretty(sinks.Terminal{}))})
	return out.String()
}

func journalOutput(_ *testing.T, feed feed) string {
	var records []any
	feed(visitor(func(e *annotator.Event) { records = append(records, sinks.JournalRecordOf(e)) }))
	return fmt.Sprint(records)
}

func problemsOutput(t *testing.T, feed feed) string {
	path := filepath.Join(t.TempDir(), "out")
	file, err := outfile.Open(path, nil)
	must(t, err)
	tracker := incident.NewTracker(incident.Options{Live: true})
	problems := sinks.NewProblems(tracker, file, sinks.Terminal{})
	feed(sinks.Tee{tracker, problems})
	must(t, problems.Close(t.Context()))
	must(t, file.OS().Close())
	shown, err := os.ReadFile(path)
	must(t, err)
	return string(shown)
}

// chatOutput gives the changes from which a webhook makes its messages.
func chatOutput(_ *testing.T, feed feed) string {
	tracker := incident.NewTracker(incident.Options{Live: true})
	alerts := tracker.NewAlerts(incident.AlertOptions{Min: patterns.Info, Interval: time.Minute})
	feed(tracker)
	alerts.LastCall()
	var out []byte
	for change, ok := alerts.Next(); ok; change, ok = alerts.Next() {
		out = fmt.Appendln(out, change.Heading, change.Title, change.Place, change.Count)
		out = sinks.JSON().Append(out, &change.Event)
		alerts.Sent(change)
	}
	return string(out)
}

func metricsOutput(_ *testing.T, feed feed) string {
	sink := metrics.New(metrics.Options{
		MaxSlugs: 100,
		Catalog:  func() (string, int) { return "", 0 },
		Progress: func() (int64, int64) { return 0, 0 },
		Lag:      func() int64 { return 0 },
		Blocked:  func() time.Duration { return 0 },
		DiskFull: func() bool { return false },
		Node:     func() (*check.Observation, bool) { return nil, false },
	})
	feed(sink)
	reply := httptest.NewRecorder()
	sink.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return strings.Join(regexp.MustCompile(`(?m)^sidenote_.*`).FindAllString(reply.Body.String(), -1), "\n")
}

func reportOutput(t *testing.T, feed feed) string {
	tracker := incident.NewTracker(incident.Options{})
	feed(tracker)
	found := report.New(tracker.Account(incident.Scope{}), report.Reading{})
	around := report.NewSurroundings(found.Problems, func() {})
	feed(around)
	var out strings.Builder
	must(t, found.WriteJSON(&out))
	must(t, found.WriteMarkdown(&out, report.Handover{
		Problems: found.Problems, Surroundings: around, Redact: func(text string) string { return text },
	}))
	return out.String()
}

// otlpOutput gives only the records, since the batches and the time of observation differ from run to run.
func otlpOutput(t *testing.T, feed feed) string {
	var out strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var data logs.LogsData // a request has the same encoding
		body, err := io.ReadAll(r.Body)
		if err := errors.Join(err, proto.Unmarshal(body, &data)); err != nil {
			t.Error(err)
		}
		for _, resource := range data.ResourceLogs {
			for _, record := range resource.ScopeLogs[0].LogRecords {
				fmt.Fprintln(&out, record.Body, record.Attributes)
			}
		}
	}))
	fail := func(err error) { t.Error(err) }
	sink, err := otlp.New(otlp.Options{
		Endpoint: server.URL, Getenv: func(string) string { return "" },
		OnFailure: func(err error) { must(t, err) }, OnIgnored: fail, OnDrop: func(_ int, err error) { fail(err) },
	})
	must(t, err)
	feed(sink)
	server.Close()
	return out.String()
}

func onFakeClock(output func(*testing.T, feed) string) func(*testing.T, feed) string {
	return func(t *testing.T, feed feed) (out string) {
		synctest.Test(t, func(t *testing.T) { out = output(t, feed) })
		return out
	}
}

// A visitor is a sink that is called for each event.
type visitor func(*annotator.Event)

func (v visitor) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		v(&events[i])
	}
	return nil
}

func (visitor) Flush(context.Context) error { return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
