package export

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

// OwnIdentifier is sidenote's name in the journal.
const OwnIdentifier = "sidenote"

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

// ReadJournal reads a record of the journal. Out says where the record was stored.
func (r *Reader) ReadJournal(j *JournalRecord, out *Record) {
	if j.Identifier == OwnIdentifier {
		return
	}
	for _, name := range [...]*string{&j.Cursor, &j.Identifier, &j.Unit, &j.StreamID, &j.Container, &j.Priority} {
		*name = (*name)[:min(len(*name), maxName)]
	}
	out.Text, out.Substream, out.InExport = j.Message, j.StreamID, true
	out.Envelope = Envelope{j.Time.UTC(), j.Unit, j.Cursor, cmp.Or(j.Container, j.Unit, j.Identifier)}
	switch {
	case out.Kind == dialect.Withheld:
		r.Emit(*out)
	case j.Container != "":
		// The priority only tells stdout from stderr.
		r.source.substream = append(append(r.source.substream[:0], j.Priority...), j.Container...)
		out.Substream = dialect.View(r.source.substream)
		r.rejoin(out, j.Partial)
	case j.StreamID != "" || j.Priority == "6" || j.Priority == "":
		// A process's output: its priority means nothing, and its entries span records.
		out.Substream = cmp.Or(j.StreamID, j.Unit, j.Identifier)
		r.rejoin(out, j.LineBreak == "line-max")
	default:
		out.Substream, out.Priority, out.EndsEntry = wholeRecords, priorities[j.Priority], true
		r.Emit(*out)
	}
}

var priorities = map[string]dialect.Level{
	"0": dialect.Error, "1": dialect.Error, "2": dialect.Error, "3": dialect.Error, "4": dialect.Warn,
}

// journalJSON reads a record of `journalctl -o json`.
func (r *Reader) journalJSON(object *fastjson.Value, out *Record) {
	j := NewJournalRecord(func(name string) string { return dialect.View(object.GetStringBytes(name)) })
	message := object.Get("MESSAGE")
	if values := message.GetArray(); len(values) > 0 && values[0].Type() != fastjson.TypeNumber {
		message, j.Message = values[0], stringOf(values[0]) // the field was given twice
	}
	if message != nil && message.Type() == fastjson.TypeNull { // journalctl left the message out
		out.Kind, out.Level = dialect.Withheld, dialect.Warn
	}
	if values := message.GetArray(); values != nil { // text with control characters comes as numbers
		r.message = r.message[:0]
		for _, value := range values {
			r.message = append(r.message, byte(value.GetUint()))
		}
		j.Message = dialect.View(r.message)
	}
	r.ReadJournal(&j, out)
}

// journalFields are the fields that [NewJournalRecord] asks for.
var journalFields = [...]string{"MESSAGE", "__CURSOR", "__REALTIME_TIMESTAMP", "PRIORITY", "SYSLOG_IDENTIFIER",
	"UNIT", "OBJECT_SYSTEMD_UNIT", "COREDUMP_UNIT", "_SYSTEMD_UNIT", "_STREAM_ID", "_LINE_BREAK",
	"CONTAINER_NAME", "CONTAINER_ID", "CONTAINER_PARTIAL_MESSAGE"}

// A journalExport reads a record of `journalctl -o export`: lines of NAME=VALUE
// up to a blank line. A value with control characters comes as NAME, a newline,
// the value's length in eight bytes, the value and a newline.
type journalExport struct {
	active bool
	at     Position
	values [len(journalFields)]dialect.Clip

	inBinary   bool
	target     *dialect.Clip // nil for a field of no interest
	lengthSize int           // how many bytes of the length have arrived
	missing    uint64        // bytes of the value
}

// JournalLine reports whether it took a line as part of `journalctl -o export`.
func (r *Reader) JournalLine(text string, offset int64) bool {
	e := &r.journal
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "__CURSOR=") || !e.active && strings.HasPrefix(text, "__REALTIME_TIMESTAMP=") {
		r.endJournalRecord()
		e.active, e.at.Offset = true, offset
	}
	if !e.active {
		return false
	}
	name, value, isText := strings.Cut(strings.TrimSuffix(text, "\r"), "=")
	if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" {
		r.endJournalRecord()
		return name == "" && !isText
	}
	e.inBinary, e.target, e.lengthSize, e.missing = !isText, nil, 0, 0
	if i := slices.Index(journalFields[:], name); i >= 0 && len(e.values[i].Bytes) == 0 {
		e.target = &e.values[i]
		e.target.Append(value, dialect.MaxEntry)
	}
	return true
}

// TakeBinary gives the number of bytes at the start of text that belong to a binary value, and so to no line.
func (r *Reader) TakeBinary(text string) int {
	e := &r.journal
	switch {
	case !e.inBinary:
		return 0
	case e.lengthSize == 8 && e.missing == 0: // the newline
		e.inBinary = false
		return 1
	case e.lengthSize == 8:
		n := min(uint64(len(text)), e.missing)
		if e.target != nil {
			e.target.Append(text[:n], dialect.MaxEntry)
		}
		e.missing -= n
		return int(n)
	case e.lengthSize >= 4 && text[0] != 0: // no length is so great: the file has been edited, and this is text
		e.inBinary = false
		return 0
	}
	e.missing |= uint64(text[0]) << (8 * e.lengthSize)
	e.lengthSize++
	return 1
}

func (r *Reader) endJournalRecord() {
	e := &r.journal
	if !e.active {
		return
	}
	j := NewJournalRecord(func(name string) string {
		return e.values[slices.Index(journalFields[:], name)].Finish(dialect.MaxEntry)
	})
	r.ReadJournal(&j, &Record{At: e.at, Truncated: e.values[0].Cut})
	e.active, e.inBinary = false, false
	for i := range e.values {
		e.values[i].Reset()
	}
}
