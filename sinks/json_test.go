package sinks

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

func TestAnEventReadsBackFromItsJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() string { return []string{"", "plain words", `a "b" \`, "two\nlines", "é\x7f"}[random.IntN(5)] }
	format, record := JSON(), &annotator.RecordRef{}
	for range 2000 {
		e := annotator.Event{
			Message: text(), Slug: text(), Fault: text(), Title: text(), Fix: text(), Upgrade: text(), ID: text(),
			Fingerprint: text(), Group: text(), Function: text(), Replica: text(), Database: text(),
			DatabaseName: text(), Host: text(), Source: annotator.Place{Path: text(), Unit: text(), Cursor: text()},
		}
		if random.IntN(2) == 0 {
			record.Template = text() // a caller may change a record that the format has seen
			e.Time, e.Level = time.UnixMicro(random.Int64N(3e6)).UTC(), annotator.LevelWarn
			e.Severity, e.Confidence, e.Milestone, e.Truncated = patterns.Error, annotator.Low, annotator.Crash, true
			e.Record, e.Captures = record, annotator.Captures{{Name: text(), Value: text()}}
			e.Matched = &patterns.Record{Slug: text(), Fault: text(), Title: text(), Solutions: []string{text()}}
			e.Also = []annotator.Also{{Slug: text()}, {Template: text(), Fix: text(), Captures: e.Captures}}
			e.Evidence = &annotator.Evidence{State: annotator.Absent, Detail: text()}
			e.Origin, e.Trace = annotator.Origin{File: "a.rs", Line: random.IntN(2)}, []string{text(), text()}
			e.Source.Kind, e.Source.Offset, e.Labels = annotator.FromFile, 7, map[string]string{text(): text()}
		}
		line := format.Append([]byte("before"), &e)[len("before"):]
		got := annotator.Event{Matched: e.Matched}
		if err := json.Unmarshal(line, &got); err != nil || !reflect.DeepEqual(got, e) || line[len(line)-1] != '\n' {
			t.Fatalf("%s%v\ngot  %+v\nwant %+v", line, err, got, e)
		}
	}
}
