package export

import (
	"strings"
	"time"

	"sidenote/annotator/internal/dialect"
)

// A Position says where to resume a stream: at a byte's offset, or after the journal record with a cursor.
type Position struct {
	Offset int64
	Cursor string
}

// Min gives the earlier of two positions.
func (p Position) Min(other Position) Position {
	if other.Offset < p.Offset {
		return other
	}
	return p
}

// An Envelope is what a transport says about a line.
type Envelope struct {
	Time         time.Time
	Unit, Cursor string
	// Writer names the program, where a transport carries several. Stdout and stderr share the name.
	Writer string
}

// MoveTo appends the envelope's borrowed strings to a buffer. They are then valid until that buffer is reused.
func (e *Envelope) MoveTo(buffer *[]byte) {
	if e.Unit != "" || e.Cursor != "" || e.Writer != "" {
		e.Unit, e.Cursor = dialect.CopyTo(buffer, e.Unit), dialect.CopyTo(buffer, e.Cursor)
		e.Writer = dialect.CopyTo(buffer, e.Writer)
	}
}

// A Record is a writer's own text, of one line or several, whatever transport it came in. Its strings are borrowed.
type Record struct {
	Text string
	// Stored is the text with its transport and its trailing white space, if that was a single line.
	Stored string
	// Substream tells apart the outputs that a transport interleaves, such as
	// a program's stdout and stderr. It is empty outside any transport.
	Substream string
	At        Position
	Envelope
	// Kind and Level describe the text without its context. A [Reader] sets them only for a whole entry.
	Kind      dialect.Kind
	Level     dialect.Level
	Priority  dialect.Level // the transport's level, if any
	LocalTime bool          // the envelope's time came without a zone
	InExport  bool
	EndsEntry bool
	Truncated bool
}

// maxName bounds a name that is kept, and the total length of a source's names.
const maxName = 512

// A Source collects the names in a prefix or a record that say where a line came from.
type Source struct{ substream, writer []byte }

// Reset starts from the transport that a record is already in, if any.
func (s *Source) Reset(r *Record) {
	s.substream, s.writer = append(append(s.substream[:0], r.Substream...), 0), append(s.writer[:0], r.Writer...)
}

// Add adds the name of a host, a container, a stream or the like.
func (s *Source) Add(name string) {
	if len(s.substream)+len(name) > maxName {
		return
	}
	s.substream = append(append(s.substream, name...), ' ')
	switch name {
	case "stdout", "stderr", "STDOUT", "STDERR", "out", "OUT":
		return
	}
	if len(s.writer) > 0 {
		s.writer = append(s.writer, ' ')
	}
	name, _, _ = strings.Cut(name, "[") // a program is the same across restarts
	s.writer = append(s.writer, name...)
}

// GiveTo sets a record's substream and writer.
func (s *Source) GiveTo(r *Record) {
	r.Substream, r.Writer = dialect.View(s.substream), dialect.View(s.writer)
}

// A role is what a field or a column holds. If two fields could be the message, the higher role wins.
type role uint8

const (
	noRole role = iota
	timeRole
	writerRole
	textRole
	messageRole
)

// maxUsualName is longer than any name that roleOf knows.
const maxUsualName = 32

// roleOf goes by the last part of a dotted name. `host.name` counts as `host`.
func roleOf(name string) role {
	name = strings.TrimSuffix(name, ".name")
	switch string(dialect.Fold(make([]byte, 0, maxUsualName), name[strings.LastIndexByte(name, '.')+1:])) {
	case "message", "log", "line", "textpayload", "logline", "logmessage", "logentry", "logs":
		return messageRole
	case "msg", "text", "body", "raw", "content", "output", "shortmessage", "resultdescription":
		return textRole
	case "time", "timestamp", "ts", "tsns", "date", "datetime", "dt", "timeunixnano", "timegenerated":
		return timeRole
	case "stream", "container", "containername", "containerid", "pod", "podname", "service", "servicename",
		"app", "appname", "unit", "host", "hostname", "instance", "logstream", "logstreamname":
		return writerRole
	}
	return noRole
}

// A draft is a record of CSV or JSON whose fields are being collected.
type draft struct {
	Record
	source *Source
	role   role // of the field that gave the text; noRole until one has
}

func (r *Reader) newDraft(stored *Record) draft {
	r.source.Reset(stored)
	return draft{Record: *stored, source: &r.source}
}

func (d *draft) add(field role, value string) {
	switch {
	case field == timeRole && d.Time.IsZero():
		d.Time, d.LocalTime = dialect.ParseTime(value)
	case field == writerRole:
		d.source.Add(value)
	case field >= textRole && field > d.role:
		d.Text, d.role = value, field
	}
}

func (d *draft) finish() *Record {
	d.InExport = true
	d.source.GiveTo(&d.Record)
	return &d.Record
}
