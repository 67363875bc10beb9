package otlp

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"

	"sidenote/annotator"
	"sidenote/sinks"
)

// An entry is a log record, with what selects its resource.
type entry struct {
	record *logs.LogRecord
	host   string
	labels map[string]string
}

func newEntry(e *annotator.Event, observed time.Time) entry {
	e = new(e.Clone()) // it waits for its batch
	// Our verdict wins over the log's level, since the node logs traps at INFO.
	severity := cmp.Or(e.Severity.String(), e.Level.String())
	record := &logs.LogRecord{
		SeverityNumber: severityNumbers[severity], SeverityText: severity,
		ObservedTimeUnixNano: uint64(observed.UnixNano()), Body: stringValue(e.Message), Attributes: attributesOf(e),
	}
	if year := e.Time.Year(); 1970 <= year && year < 2262 { // zero means unknown
		record.TimeUnixNano = uint64(e.Time.UnixNano())
	}
	return entry{record, e.Host, e.Labels}
}

// severityNumbers has the names of our severities and of the logs' levels.
var severityNumbers = map[string]logs.SeverityNumber{
	"trace":    logs.SeverityNumber_SEVERITY_NUMBER_TRACE,
	"debug":    logs.SeverityNumber_SEVERITY_NUMBER_DEBUG,
	"info":     logs.SeverityNumber_SEVERITY_NUMBER_INFO,
	"warn":     logs.SeverityNumber_SEVERITY_NUMBER_WARN,
	"warning":  logs.SeverityNumber_SEVERITY_NUMBER_WARN,
	"error":    logs.SeverityNumber_SEVERITY_NUMBER_ERROR,
	"panic":    logs.SeverityNumber_SEVERITY_NUMBER_FATAL,
	"critical": logs.SeverityNumber_SEVERITY_NUMBER_FATAL,
}

func attributesOf(e *annotator.Event) attributes {
	a := make(attributes, 0, 20)
	sinks.TextFields(e, func(name, _, value string) { a.text(name, value) })
	if e.Origin.Line > 0 {
		a.number("code.line.number", int64(e.Origin.Line))
	}
	if e.Truncated {
		a.add("sidenote.truncated", &common.AnyValue{Value: &common.AnyValue_BoolValue{BoolValue: true}})
	}
	a.captures("sidenote.captures", e.Captures)
	a.also("sidenote.also", e.Also)
	if e.Source.Kind == annotator.FromFile || e.Source.Kind == annotator.FromStdin {
		a.number("sidenote.source.offset", e.Source.Offset)
	}
	return a
}

// group puts each run of entries with the same host and labels under one resource.
func group(entries []entry, base map[string]string, version string) (groups []*logs.ResourceLogs) {
	var current *logs.ScopeLogs
	for i, e := range entries {
		if i == 0 || e.host != entries[i-1].host || !maps.Equal(e.labels, entries[i-1].labels) {
			current = &logs.ScopeLogs{Scope: &common.InstrumentationScope{Name: "sidenote", Version: version}}
			groups = append(groups, &logs.ResourceLogs{
				Resource: resourceOf(e, base), ScopeLogs: []*logs.ScopeLogs{current},
			})
		}
		current.LogRecords = append(current.LogRecords, e.record)
	}
	return groups
}

func resourceOf(e entry, base map[string]string) *resource.Resource {
	values := map[string]string{"host.name": e.host}
	maps.Copy(values, base)
	maps.Copy(values, e.labels)
	var a attributes
	for _, key := range slices.Sorted(maps.Keys(values)) {
		a.text(key, values[key])
	}
	return &resource.Resource{Attributes: a}
}

// attributes leave out what is absent.
type attributes []*common.KeyValue

func (a *attributes) add(key string, value *common.AnyValue) {
	*a = append(*a, &common.KeyValue{Key: valid(key), Value: value})
}

func (a *attributes) text(key, value string) {
	if value != "" {
		a.add(key, stringValue(value))
	}
}

func (a *attributes) number(key string, value int64) {
	a.add(key, &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: value}})
}

func (a *attributes) captures(key string, captures annotator.Captures) {
	var values attributes
	for _, capture := range captures {
		values.text(capture.Name, capture.Value)
	}
	if len(values) > 0 {
		a.add(key, values.object())
	}
}

func (a *attributes) also(key string, list []annotator.Also) {
	var values []*common.AnyValue
	for _, also := range list {
		var fields attributes
		fields.text("slug", also.Slug)
		fields.text("template", also.Template)
		fields.text("fix", also.Fix)
		fields.captures("captures", also.Captures)
		values = append(values, fields.object())
	}
	if len(values) > 0 {
		a.add(key, &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: values}}})
	}
}

func (a *attributes) object() *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: *a}}}
}

func stringValue(value string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: valid(value)}}
}

// valid repairs UTF-8, since one bad byte makes a whole request invalid.
func valid(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
