package frame

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

// ownIdentifier is sidenote's name in the journal.
const ownIdentifier = "sidenote"

// wholeRecords is the substream of records that are each a whole entry. No writer has this name.
const wholeRecords = "\x00whole"

// A JournalRecord holds the fields of a journal record that framing needs.
type JournalRecord struct {
	Cursor     string // __CURSOR
	Time       time.Time
	Message    string // MESSAGE
	Priority   string // PRIORITY
	Identifier string // SYSLOG_IDENTIFIER
	Unit       string // the unit that the record is about, or else the unit that wrote the record
	StreamID   string // _STREAM_ID: set for a line of stdout or stderr
	LineBreak  string // _LINE_BREAK

	// Container names the container whose line Docker's or Podman's journald driver
	// wrote. Partial is set if that line goes on in the next record.
	Container string
	Partial   bool

	withheld bool // journalctl left the message out
}

// NewJournalRecord reads a record's fields, where field gives "" for an absent one.
func NewJournalRecord(field func(name string) string) JournalRecord {
	r := JournalRecord{
		Cursor: field("__CURSOR"), Message: field("MESSAGE"), Priority: field("PRIORITY"),
		Identifier: field("SYSLOG_IDENTIFIER"), StreamID: field("_STREAM_ID"),
	}
	if stamp := field("__REALTIME_TIMESTAMP"); stamp != "" {
		micros, _ := strconv.ParseInt(stamp, 10, 64) // after an error, FromMicros gives zero
		r.Time = dialect.FromMicros(micros)
	}
	// Most records are lines of stdout, which have none of the other fields.
	if r.StreamID != "" {
		r.Unit, r.LineBreak = field("_SYSTEMD_UNIT"), field("_LINE_BREAK")
		return r
	}
	r.Unit = cmp.Or(field("UNIT"), field("OBJECT_SYSTEMD_UNIT"), field("COREDUMP_UNIT"), field("_SYSTEMD_UNIT"))
	r.Container = cmp.Or(field("CONTAINER_NAME"), field("CONTAINER_ID"))
	r.Partial = r.Container != "" && field("CONTAINER_PARTIAL_MESSAGE") == "true"
	return r
}

// Record takes the next record of a stream that is a journal.
func (f *Framer) Record(r *JournalRecord) {
	f.Lines++
	f.order.Settled = true // a journal is read oldest first
	f.journal(r, line{at: Position{f.offset, f.lastCursor}})
	f.offset, f.lastCursor = f.offset+1, r.Cursor
}

func (f *Framer) journal(r *JournalRecord, l line) {
	if r.Identifier == ownIdentifier {
		return
	}
	for _, name := range [...]*string{&r.Cursor, &r.Identifier, &r.Unit, &r.StreamID, &r.Container, &r.Priority} {
		*name = (*name)[:min(len(*name), maxSource)]
	}
	l.text, l.substream, l.inExport = r.Message, r.StreamID, true
	l.Envelope = Envelope{r.Time.UTC(), r.Unit, r.Cursor, cmp.Or(r.Container, r.Unit, r.Identifier)}
	switch {
	case r.withheld:
		l.kind, l.ownLevel, l.starts = dialect.Withheld, dialect.Warn, true
		f.inOrder(&l)
	case r.Container != "":
		// The priority only tells stdout from stderr. Podman keeps a line's newline.
		f.containerSubstream = append(append(f.containerSubstream[:0], r.Priority...), r.Container...)
		l.text, l.substream = strings.TrimSuffix(l.text, "\n"), dialect.View(f.containerSubstream)
		f.rejoin(&l, r.Partial)
	case r.StreamID != "" || r.Priority == "6" || r.Priority == "":
		// A process's output: its priority means nothing, and its entries span records.
		l.substream = cmp.Or(r.StreamID, r.Unit, r.Identifier)
		f.rejoin(&l, r.LineBreak == "line-max")
	default:
		l.substream, l.level, l.endsEntry = wholeRecords, levelOfPriority(r.Priority), true
		f.unwrapped(&l)
	}
}

func levelOfPriority(priority string) dialect.Level {
	switch priority {
	case "0", "1", "2", "3":
		return dialect.Error
	case "4":
		return dialect.Warn
	default:
		return 0
	}
}

// journalJSON reads a line of `journalctl -o json`.
func (f *Framer) journalJSON(object *fastjson.Value, l *line) {
	r := NewJournalRecord(func(name string) string { return dialect.View(object.GetStringBytes(name)) })
	message := object.Get("MESSAGE")
	if values := message.GetArray(); len(values) > 0 && values[0].Type() != fastjson.TypeNumber {
		message = values[0] // the field was given twice
		r.Message = dialect.View(message.GetStringBytes())
	}
	r.withheld = message != nil && message.Type() == fastjson.TypeNull
	if values := message.GetArray(); values != nil { // text with control characters comes as numbers
		f.uncoloured = f.uncoloured[:0]
		for _, value := range values {
			f.uncoloured = append(f.uncoloured, byte(value.GetUint()))
		}
		r.Message = dialect.View(f.uncoloured)
	}
	f.journal(&r, *l)
}
