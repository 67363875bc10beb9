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

// attributesOf uses the semantic conventions' names where there are any.
func attributesOf(e *annotator.Event) attributes {
	a := make(attributes, 0, 20)
	a.text("log.record.uid", e.ID)
	a.text("log.file.path", e.Source.Path)
	a.text("code.file.path", e.Origin.File)
	if e.Origin.Line > 0 {
		a.number("code.line.number", int64(e.Origin.Line))
	}
	a.text("code.function.name", e.Function)
	a.text("code.stacktrace", strings.Join(e.Trace, "\n"))
	a.text("sidenote.level", e.Level.String())
	a.text("sidenote.slug", e.Slug)
	a.text("sidenote.fix", e.Fix)
	a.text("sidenote.upgrade", e.Upgrade)
	a.text("sidenote.severity", e.Severity.String())
	a.text("sidenote.confidence", string(e.Confidence))
	a.text("sidenote.fingerprint", e.Fingerprint)
	a.text("sidenote.fault", e.Fault)
	a.text("sidenote.title", e.Title)
	a.text("sidenote.group", e.Group)
	if e.Evidence != nil {
		a.text("sidenote.evidence.state", string(e.Evidence.State))
		a.text("sidenote.evidence.detail", e.Evidence.Detail)
	}
	a.text("sidenote.milestone", string(e.Milestone))
	if e.Truncated {
		a.add("sidenote.truncated", &common.AnyValue{Value: &common.AnyValue_BoolValue{BoolValue: true}})
	}
	a.captures("sidenote.captures", e.Captures)
	a.also("sidenote.also", e.Also)
	if r := e.Record; r != nil {
		a.text("sidenote.record.id", r.ID)
		a.text("sidenote.record.repo", r.Repo)
		a.text("sidenote.record.template", r.Template)
		a.text("sidenote.record.url", r.URL)
		a.text("sidenote.record.advice", r.Advice)
	}
	a.text("sidenote.replica", e.Replica)
	a.text("sidenote.database", e.Database)
	a.text("sidenote.database_name", e.DatabaseName)
	a.text("sidenote.source.kind", string(e.Source.Kind))
	if e.Source.Kind == annotator.FromFile || e.Source.Kind == annotator.FromStdin {
		a.number("sidenote.source.offset", e.Source.Offset)
	}
	a.text("sidenote.source.unit", e.Source.Unit)
	a.text("sidenote.source.cursor", e.Source.Cursor)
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
