package sinks

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"sidenote/annotator"
)

type jsonFormat struct {
	plain  zapcore.Encoder
	bySlug map[string]*recordEncoder
	fields eventFields
}

// A recordEncoder has what a record's events share already encoded.
type recordEncoder struct {
	zapcore.Encoder
	record annotator.RecordRef
	fix    string // empty once it has differed between events, because it quotes captures
}

// JSON is the format of one JSON object a line, as docs/events.md gives it.
func JSON() Format {
	return &jsonFormat{bySlug: map[string]*recordEncoder{}, plain: zapcore.NewJSONEncoder(zapcore.EncoderConfig{
		TimeKey:    "time",
		EncodeTime: microseconds(),
		NameKey:    "level", // unlike zap's level, its name may be absent
		MessageKey: "message",
	})}
}

// microseconds writes times with six decimals. It lays a date out only when the second changes.
func microseconds() zapcore.TimeEncoder {
	var second int64
	var text []byte
	return func(t time.Time, enc zapcore.PrimitiveArrayEncoder) {
		if text == nil || t.Unix() != second {
			second, text = t.Unix(), append(t.UTC().AppendFormat(text[:0], "2006-01-02T15:04:05"), ".000000Z"...)
		}
		for i, micros := len(text)-2, t.Nanosecond()/1000; text[i] != '.'; i, micros = i-1, micros/10 {
			text[i] = '0' + byte(micros%10)
		}
		enc.AppendByteString(text)
	}
}

func (f *jsonFormat) Append(dst []byte, e *annotator.Event) []byte {
	encoder := f.plain
	f.fields.Event, f.fields.slug, f.fields.fix = e, e.Slug, e.Fix
	if e.Record != nil {
		shared := f.encoderFor(e)
		if encoder, f.fields.slug = shared.Encoder, ""; shared.fix != "" {
			f.fields.fix = ""
		}
	}
	f.fields.inline[0] = zap.Inline(&f.fields)
	// The JSON encoder has no failure to report: it writes to memory.
	line, _ := encoder.EncodeEntry(zapcore.Entry{Time: e.Time, LoggerName: e.Level.String(), Message: e.Message}, f.fields.inline[:])
	dst = AppendEscapingControls(dst, line.Bytes())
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
	// The fix is last, so that an event reads the same whether or not it is shared.
	_ = shared.AddObject("record", (*record)(e.Record)) // which returns no error
	addPresent(shared, "slug", e.Slug)
	addPresent(shared, "fix", fix)
	f.bySlug[e.Slug] = shared
	return shared
}

// AppendEscapingControls escapes DEL and the C1 controls, which JSON allows
// raw and a terminal would obey.
func AppendEscapingControls(dst, line []byte) []byte {
	if bytes.IndexByte(line, 0xc2) < 0 && bytes.IndexByte(line, 0x7f) < 0 {
		return append(dst, line...)
	}
	for _, r := range string(line) {
		if 0x7f <= r && r <= 0x9f {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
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
