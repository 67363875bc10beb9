package sinks

import (
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"sidenote/annotator"
	"sidenote/internal/text"
)

type jsonFormat struct {
	plain  zapcore.Encoder
	bySlug map[string]*recordEncoder
	fields eventFields
}

// A recordEncoder holds the fields that all events of one record share, encoded once.
type recordEncoder struct {
	zapcore.Encoder
	record annotator.RecordRef
	fix    string // empty if it quotes captures, and so differs between events
}

// JSON is the format of one JSON object a line, as docs/events.md gives it.
func JSON() Format {
	return &jsonFormat{bySlug: map[string]*recordEncoder{}, plain: zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey:    "time",
		EncodeTime: microseconds(),
		NameKey:    "level", // zap always writes its own level, but leaves an empty name out
		MessageKey: "message",
	})}
}

// microseconds writes times with six decimals. It lays a date out only when the second changes.
func microseconds() zapcore.TimeEncoder {
	var second int64
	var stamp []byte
	return func(t time.Time, enc zapcore.PrimitiveArrayEncoder) {
		if stamp == nil || t.Unix() != second {
			second, stamp = t.Unix(), append(t.UTC().AppendFormat(stamp[:0], "2006-01-02T15:04:05"), ".000000Z"...)
		}
		for i, micros := len(stamp)-2, t.Nanosecond()/1000; stamp[i] != '.'; i, micros = i-1, micros/10 {
			stamp[i] = '0' + byte(micros%10)
		}
		enc.AppendByteString(stamp)
	}
}

func (f *jsonFormat) Append(dst []byte, e *annotator.Event) []byte {
	encoder := f.plain
	f.fields.Event, f.fields.slug, f.fields.fix = e, e.Slug, e.Fix
	if e.Record != nil {
		shared := f.encoderFor(e)
		encoder, f.fields.slug = shared.Encoder, ""
		if shared.fix != "" {
			f.fields.fix = ""
		}
	}
	f.fields.inline[0] = zap.Inline(&f.fields)
	entry := zapcore.Entry{Time: e.Time, LoggerName: e.Level.String(), Message: e.Message}
	line, _ := encoder.EncodeEntry(entry, f.fields.inline[:]) // it writes to memory, and cannot fail
	dst = text.AppendPrintableJSON(dst, line.Bytes())
	line.Free()
	return dst
}

func (f *jsonFormat) encoderFor(e *annotator.Event) *recordEncoder {
	fix := e.Fix
	if known := f.bySlug[e.Slug]; known != nil && known.record == *e.Record {
		if known.fix == "" || known.fix == fix {
			return known
		}
		fix = ""
	}
	if len(f.bySlug) > 10_000 {
		clear(f.bySlug)
	}
	shared := &recordEncoder{f.plain.Clone(), *e.Record, fix}
	// The fix comes last, so that the fields keep their order whether or not it is shared.
	_ = shared.AddObject("record", (*record)(e.Record)) // which returns no error
	addPresent(shared, "slug", e.Slug)
	addPresent(shared, "fix", fix)
	f.bySlug[e.Slug] = shared
	return shared
}

// eventFields encodes what follows an event's message.
type eventFields struct {
	*annotator.Event
	slug, fix string // unless they are encoded already
	inline    [1]zapcore.Field
}

// MarshalLogObject drops the errors of nested values, since none of them returns any.
func (e *eventFields) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	addPresent(enc, "slug", e.slug)
	addPresent(enc, "fix", e.fix)
	addPresent(enc, "upgrade", e.Upgrade)
	addPresent(enc, "severity", e.Severity.String())
	addPresent(enc, "confidence", string(e.Confidence))
	if len(e.Captures) > 0 {
		_ = enc.AddObject("captures", (*captures)(&e.Captures))
	}
	if len(e.Also) > 0 {
		_ = enc.AddArray("also", (*alsoList)(&e.Also))
	}
	addPresent(enc, "fingerprint", e.Fingerprint)
	addPresent(enc, "fault", e.Fault)
	addPresent(enc, "title", e.Title)
	addPresent(enc, "group", e.Group)
	if e.Evidence != nil {
		_ = enc.AddObject("evidence", (*evidence)(e.Evidence))
	}
	addPresent(enc, "milestone", string(e.Milestone))
	if e.Truncated {
		enc.AddBool("truncated", true)
	}
	if e.Origin.File != "" {
		_ = enc.AddObject("origin", (*origin)(&e.Origin))
	}
	addPresent(enc, "function", e.Function)
	if len(e.Trace) > 0 {
		zap.Strings("trace", e.Trace).AddTo(enc)
	}
	addPresent(enc, "replica", e.Replica)
	addPresent(enc, "database", e.Database)
	addPresent(enc, "database_name", e.DatabaseName)
	_ = enc.AddObject("source", (*place)(&e.Source))
	addPresent(enc, "host", e.Host)
	if len(e.Labels) > 0 {
		_ = enc.AddObject("labels", labels(e.Labels))
	}
	enc.AddString("id", e.ID)
	return nil
}

func addPresent(enc zapcore.ObjectEncoder, key, value string) {
	if value != "" {
		enc.AddString(key, value)
	}
}

type (
	captures annotator.Captures
	alsoList []annotator.Also
	also     annotator.Also
	origin   annotator.Origin
	evidence annotator.Evidence
	record   annotator.RecordRef
	place    annotator.Place
	labels   map[string]string
)

func (c *captures) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, capture := range *c {
		enc.AddString(capture.Name, capture.Value)
	}
	return nil
}

func (l *alsoList) MarshalLogArray(enc zapcore.ArrayEncoder) error {
	for i := range *l {
		_ = enc.AppendObject((*also)(&(*l)[i]))
	}
	return nil
}

func (a *also) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("slug", a.Slug)
	addPresent(enc, "template", a.Template)
	addPresent(enc, "fix", a.Fix)
	if len(a.Captures) == 0 {
		return nil
	}
	return enc.AddObject("captures", (*captures)(&a.Captures))
}

func (r *record) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	addPresent(enc, "id", r.ID)
	addPresent(enc, "repo", r.Repo)
	addPresent(enc, "template", r.Template)
	addPresent(enc, "url", r.URL)
	addPresent(enc, "advice", r.Advice)
	return nil
}

func (e *evidence) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("state", string(e.State))
	enc.AddString("detail", e.Detail)
	return nil
}

func (o *origin) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("file", o.File)
	if o.Line > 0 {
		enc.AddInt("line", o.Line)
	}
	return nil
}

func (p *place) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	enc.AddString("kind", string(p.Kind))
	addPresent(enc, "path", p.Path)
	if p.Kind == annotator.FromFile || p.Kind == annotator.FromStdin {
		enc.AddInt64("offset", p.Offset)
	}
	addPresent(enc, "unit", p.Unit)
	addPresent(enc, "cursor", p.Cursor)
	return nil
}

func (l labels) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		enc.AddString(key, l[key])
	}
	return nil
}
