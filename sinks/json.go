package sinks

import (
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"sidenote/annotator"
)

// maxRecords bounds the records that are kept encoded.
const maxRecords = 10_000

// A jsonFormat appends an event's common fields itself, since a storm spends much of its time here.
// zap encodes the rare fields, and the record, which is encoded once for many events.
type jsonFormat struct {
	jsonLine
	records  map[*annotator.RecordRef]*encodedRecord
	noRecord encodedRecord
	// stamp is the text of the last time that was written, and second is that time in Unix seconds.
	stamp  []byte
	second int64
}

// An encodedRecord has the JSON of the fields that most events of one record share.
type encodedRecord struct {
	ref                     annotator.RecordRef
	json                    string
	slug, fix, fault, title encodedField
}

type encodedField struct{ value, json string }

// JSON is the format of one JSON object a line, as docs/reference/events.md gives it.
func JSON() Format { return &jsonFormat{records: map[*annotator.RecordRef]*encodedRecord{}} }

func (f *jsonFormat) Append(dst []byte, e *annotator.Event) []byte {
	f.bytes = append(dst, '{')
	if !e.Time.IsZero() {
		f.addTime(e.Time)
	}
	f.addName(`"level":"`, e.Level.String())
	f.add(`"message":`, e.Message)
	f.addAnnotation(e)
	f.addPresent(`"milestone":`, string(e.Milestone))
	if e.Truncated {
		f.addField(zap.Bool("truncated", true))
	}
	f.addSubject(e)
	f.addSource(&e.Source)
	f.addPresent(`"host":`, e.Host)
	if len(e.Labels) > 0 {
		f.raw(`"labels":{`)
		for _, key := range slices.Sorted(maps.Keys(e.Labels)) {
			f.addPair(key, e.Labels[key])
		}
		f.close('}')
	}
	f.add(`"id":`, e.ID)
	f.close('}')
	f.bytes[len(f.bytes)-1] = '\n'
	return f.bytes
}

// addTime writes six decimals. It lays a date out only when the second changes.
func (f *jsonFormat) addTime(t time.Time) {
	if f.stamp == nil || t.Unix() != f.second {
		f.second, f.stamp = t.Unix(), append(t.UTC().AppendFormat(f.stamp[:0], "2006-01-02T15:04:05"), ".000000"...)
	}
	for i, micros := len(f.stamp)-1, t.Nanosecond()/1000; f.stamp[i] != '.'; i, micros = i-1, micros/10 {
		f.stamp[i] = '0' + byte(micros%10)
	}
	f.raw(`"time":"`)
	f.bytes = append(f.bytes, f.stamp...)
	f.raw(`Z",`)
}

func (f *jsonFormat) addAnnotation(e *annotator.Event) {
	shared := &f.noRecord
	if e.Record != nil {
		shared = f.encodedRecordOf(e)
		f.raw(shared.json)
	}
	f.addShared(&shared.slug, `"slug":`, e.Slug)
	f.addShared(&shared.fix, `"fix":`, e.Fix)
	f.addPresent(`"upgrade":`, e.Upgrade)
	f.addName(`"severity":"`, e.Severity.String())
	f.addPresent(`"confidence":`, string(e.Confidence))
	f.addCaptures(e.Captures)
	f.addAlso(e.Also)
	f.addPresent(`"fingerprint":`, e.Fingerprint)
	f.addShared(&shared.fault, `"fault":`, e.Fault)
	f.addShared(&shared.title, `"title":`, e.Title)
	f.addPresent(`"group":`, e.Group)
	if e.Evidence != nil {
		f.addField(zap.Dict("evidence",
			zap.String("state", string(e.Evidence.State)), zap.String("detail", e.Evidence.Detail)))
	}
}

func (f *jsonFormat) addShared(shared *encodedField, key, value string) {
	if value == shared.value {
		f.raw(shared.json)
	} else {
		f.addPresent(key, value)
	}
}

func (f *jsonFormat) encodedRecordOf(e *annotator.Event) *encodedRecord {
	ref := e.Record
	if known := f.records[ref]; known != nil && known.ref == *ref {
		return known
	}
	if len(f.records) >= maxRecords {
		clear(f.records)
	}
	var line jsonLine
	line.addField(zap.Dict("record", slices.DeleteFunc([]zap.Field{
		zap.String("id", ref.ID), zap.String("repo", ref.Repo), zap.String("template", ref.Template),
		zap.String("url", ref.URL), zap.String("advice", ref.Advice),
	}, func(f zap.Field) bool { return f.String == "" })...))
	encoded := &encodedRecord{ref: *ref, json: string(line.bytes)}
	encode := func(key, value string) encodedField {
		line.bytes = line.bytes[:0]
		line.addPresent(key, value)
		return encodedField{value, string(line.bytes)}
	}
	// These are the record's own strings, since an event's may be borrowed.
	if r := e.Matched; r != nil && len(r.Solutions) > 0 {
		encoded.slug, encoded.fix = encode(`"slug":`, r.Slug), encode(`"fix":`, r.Solutions[0])
		encoded.fault, encoded.title = encode(`"fault":`, r.Fault), encode(`"title":`, r.Title)
	}
	f.records[ref] = encoded
	return encoded
}

func (f *jsonFormat) addCaptures(captures annotator.Captures) {
	if len(captures) == 0 {
		return
	}
	f.raw(`"captures":{`)
	for _, capture := range captures {
		f.addPair(capture.Name, capture.Value)
	}
	f.close('}')
}

func (f *jsonFormat) addAlso(list []annotator.Also) {
	if len(list) == 0 {
		return
	}
	f.raw(`"also":[`)
	for i := range list {
		also := &list[i]
		f.add(`{"slug":`, also.Slug)
		f.addPresent(`"template":`, also.Template)
		f.addPresent(`"fix":`, also.Fix)
		f.addCaptures(also.Captures)
		f.close('}')
	}
	f.close(']')
}

// addSubject writes where in the code, and in which database, the entry arose.
func (f *jsonFormat) addSubject(e *annotator.Event) {
	if e.Origin.File != "" {
		f.add(`"origin":{"file":`, e.Origin.File)
		if e.Origin.Line > 0 {
			f.addNumber(`"line":`, int64(e.Origin.Line))
		}
		f.close('}')
	}
	f.addPresent(`"function":`, e.Function)
	if len(e.Trace) > 0 {
		f.addField(zap.Strings("trace", e.Trace))
	}
	f.addPresent(`"replica":`, e.Replica)
	f.addPresent(`"database":`, e.Database)
	f.addPresent(`"database_name":`, e.DatabaseName)
}

func (f *jsonFormat) addSource(p *annotator.Place) {
	f.add(`"source":{"kind":`, string(p.Kind))
	f.addPresent(`"path":`, p.Path)
	if p.Kind == annotator.FromFile || p.Kind == annotator.FromStdin {
		f.addNumber(`"offset":`, p.Offset)
	}
	f.addPresent(`"unit":`, p.Unit)
	f.addPresent(`"cursor":`, p.Cursor)
	f.close('}')
}
