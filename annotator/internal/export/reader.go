// Package export reads a log as a log store gives it back: as CSV or JSON, perhaps newest first, perhaps in
// local time. Start with [Reader].
package export

import (
	"strings"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/scrub"
)

// maxKeptBuffer is the size up to which a buffer is kept for the next record.
const maxKeptBuffer = 64 << 10

// A Span is a piece of the stream.
type Span struct {
	Text      string
	Offset    int64
	IsLine    bool // Text is one whole line of the stream
	Truncated bool
}

// Config has a reader's limits, and the functions that receive what it reads. Their arguments are borrowed.
type Config struct {
	// MaxRow bounds a row of several lines, and MaxRecord a record in a JSON document.
	MaxRow, MaxRecord int

	// Claim is offered each JSON value first, and reports whether the caller has read the value itself.
	// With pruned, the value is too large to be complete.
	Claim  func(span Span, value *fastjson.Value, pruned bool) bool
	Record func(Span, *Record)
	// Text gets back what looked like the start of an export, but held no record.
	Text func(Span)
	// BrokenOff says that a JSON document cannot be read past the record that ends at this offset.
	BrokenOff func(offset int64)
	// InEntry reports whether a plain entry is open. JSON of several lines then belongs to the entry's message.
	InEntry func() bool
}

// A Reader finds the records among the lines of one stream.
type Reader struct {
	Config
	table    table
	document document
	parser   dialect.Parser
	record   Record

	hasRecords bool
	// messageName is the JSON field that held a known header, in an export with unusual field names.
	messageName string
	// These hold a nested entry and a numeric time, turned back into text.
	marshalled []byte
	number     [32]byte
}

// Detect reports whether a line may start an export. Only Detect learns a table's columns.
func (r *Reader) Detect(text string) bool {
	return opensDocument(text) || len(text) <= r.MaxRow && r.table.learn(text)
}

// Read reports whether it took a line as part of an export.
// While [Reader.InDocument], lines go to [Reader.ContinueDocument] instead.
func (r *Reader) Read(text string, offset int64, truncated bool) bool {
	if !r.InTable() && (text == "" || dialect.IsAlphanumeric(text[0])) { // most plain lines leave here
		return false
	}
	line := Span{Text: dialect.TrimEnd(text), Offset: offset, IsLine: true, Truncated: truncated}
	switch {
	case r.InTable() && r.readTableLine(line, text):
		return true
	case !opensDocument(line.Text) || dialect.ModuleJSONLevel(text) != 0:
		return false
	case text[0] == '{' && r.readJSON(line, false):
		return true
	case truncated || r.InEntry():
		return false
	}
	r.ContinueDocument(line.Text, offset)
	return true
}

// InTable reports whether the stream is CSV.
func (r *Reader) InTable() bool { return r.table.columns != nil }

// InDocument reports whether a JSON document is open.
func (r *Reader) InDocument() bool { return r.document.active }

// Held gives the size of the text that waits for the end of its record.
func (r *Reader) Held() int { return len(r.document.text) + len(r.table.row) }

// Safe gives the offset from which to read again what is held, or else end.
func (r *Reader) Safe(end int64) int64 {
	if r.document.active {
		end = min(end, max(r.document.offset, r.document.afterRecord))
	}
	if len(r.table.row) > 0 {
		end = min(end, r.table.rowOffset)
	}
	return end
}

// Idle gives up a document that has had no record, because it may be plain text that should not wait.
func (r *Reader) Idle() {
	if r.document.afterRecord == 0 {
		r.endDocument()
	}
}

// Flush ends the open document or row.
func (r *Reader) Flush() {
	r.endDocument()
	r.endRow(false)
}

func (r *Reader) emit(span Span) {
	r.hasRecords = true
	r.Record(span, &r.record)
	r.record.reset()
}

// hasHeader reports whether a cell or a string starts like an entry of a log.
func hasHeader(text string) bool {
	if strings.IndexByte(text, scrub.Escape) >= 0 {
		text = dialect.View(scrub.Colour(nil, text))
	}
	return dialect.HeaderOf(text) != dialect.NoHeader
}

// emptied gives a buffer for reuse, unless a huge record has grown it.
func emptied(buffer []byte) []byte {
	if cap(buffer) > maxKeptBuffer {
		return nil
	}
	return buffer[:0]
}
