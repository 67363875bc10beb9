// Package export takes a log's text out of the records in which it was stored: a log store's CSV or JSON,
// the journal's forms, and Docker's and Kubernetes' files. Each form gives a [Record]. Start with [Reader].
package export

import (
	"sidenote/annotator/internal/dialect"
)

// A Reader finds the records among the lines of one stream.
type Reader struct {
	// MaxRow bounds a row of several lines, and MaxRecord a record in a JSON document.
	MaxRow, MaxRecord int
	// Emit receives each record. It also gets back, as it was, what looked like an export but held no record.
	Emit func(Record)

	table    table
	document document
	journal  journalExport
	partials []*partial

	parser  dialect.Parser
	source  Source
	hasJSON bool // there has been a record in JSON
	// messageName is the JSON field that held a known header, in an export with unusual field names.
	messageName string
	// These hold a message and a time that were not JSON strings, turned into text.
	message []byte
	number  [32]byte
}

// Detect reports whether a line may start an export. Only Detect learns a table's columns.
func (r *Reader) Detect(text string) bool {
	return opensDocument(text) || len(text) <= r.MaxRow && r.table.learn(text)
}

// Read reports whether it took a stored line as a record, or as a part of one.
// While [Reader.InDocument], lines go to [Reader.ContinueDocument] instead.
// With inEntry a plain entry is open, and JSON of several lines belongs to that entry's message.
func (r *Reader) Read(line *Record, inEntry bool) bool {
	switch {
	case r.table.columns != nil && r.tableLine(line):
		return true
	case !opensDocument(line.Text):
		return r.readCRI(line)
	case dialect.ModuleJSONLevel(line.Text) != 0:
		return false
	case line.Text[0] == '{' && r.readJSON(line, false):
		return true
	case line.Truncated || inEntry:
		return false
	}
	r.ContinueDocument(line.Text, line.At.Offset)
	return true
}

// InDocument reports whether a JSON document is open.
func (r *Reader) InDocument() bool { return r.document.active }

// WantsEveryLine reports whether even a line that starts like a node's may be part of a record.
func (r *Reader) WantsEveryLine() bool {
	return r.document.active || r.journal.active || r.table.columns != nil
}

// Held gives the size of the text that waits for the end of its record.
func (r *Reader) Held() int { return len(r.document.text) + len(r.table.row) + r.partialBytes() }

// Safe moves a position back to where what is held can be read again.
func (r *Reader) Safe(safe Position) Position {
	if r.document.active {
		safe = safe.Min(Position{Offset: max(r.document.offset, r.document.afterRecord)})
	}
	if r.journal.active {
		safe = safe.Min(r.journal.at)
	}
	if len(r.table.row) > 0 {
		safe = safe.Min(r.table.rowAt)
	}
	for _, p := range r.partials {
		safe = safe.Min(p.At)
	}
	return safe
}

// Idle ends the split lines. Between lines, it also gives up a document that has had no record,
// because that may be plain text which should not wait.
func (r *Reader) Idle(betweenLines bool) {
	if betweenLines && r.document.afterRecord == 0 {
		r.endDocument()
	}
	for len(r.partials) > 0 {
		r.releasePartial(0, false)
	}
}

// Flush ends what is held: early, to free its memory, or else because the stream has ended.
func (r *Reader) Flush(early bool) {
	if !early {
		r.endJournalRecord()
	}
	r.endDocument()
	r.endRow(false)
	for len(r.partials) > 0 {
		r.releasePartial(0, early)
	}
}

// hasHeader reports whether a cell or a string starts like an entry of a log.
func hasHeader(text string) bool {
	return dialect.HeaderOf(dialect.Uncoloured(new([]byte), text)) != dialect.NoHeader
}
