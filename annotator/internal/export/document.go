package export

import (
	"bytes"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/ascii"
)

// maxDepth bounds the nesting of a JSON document.
const maxDepth = 32

// A document finds the records in JSON that is not one record a line: in arrays at any depth, or pretty-printed.
// It follows only brackets and strings, and drops each record once read, so an export may have any size.
//
// A json.Decoder cannot do this job. It cannot start inside an array, where a checkpoint resumes,
// and it takes quadratic time over white space that arrives a line at a time.
type document struct {
	active bool
	// text is what has been read from offset on, without the records.
	text   []byte
	offset int64
	open   []container
	// afterRecord is the offset at which the last record ended, or 0 before the first record.
	afterRecord int64

	inString, escaped bool
	previous          byte // the last byte outside strings that is not white space
}

// A container is an object or an array that has not been closed yet.
type container struct {
	start      int   // in the document's text
	offset     int64 // in the stream
	hasRecords bool
}

// The bytes that may stand between records, and those that JSON has outside its strings and opening brackets.
var separators, syntax = ascii.SetOf(" \t,"), ascii.SetOf(" \t\r\n\",:]}0123456789+-.Etruefalsn")

// opensDocument reports whether a line may start a JSON document, or resume one after a record.
func opensDocument(text string) bool {
	text = separators.TrimLeft(text)
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	rest := strings.TrimLeft(text[1:], " \t\r")
	return rest == "" || rest[0] == '"' || text[0] == '[' && (rest[0] == '{' || strings.HasPrefix(rest, `["`))
}

// ListsRecords reports whether a line that is too long to hold starts like many records, and not like a huge one.
func ListsRecords(text string) bool {
	start := strings.ReplaceAll(text[:min(len(text), 4<<10)], " ", "")
	return opensDocument(start) && dialect.ModuleJSONLevel(start) == 0 &&
		(strings.Contains(start, `[{"`) || strings.Contains(start, `[["`))
}

// ContinueDocument reads a line of a document, or the end of a line that [Reader.ReadPart] has begun.
func (r *Reader) ContinueDocument(text string, offset int64) {
	d := &r.document
	n := r.scan(text, offset)
	if n == len(text) && len(d.open) > 0 && r.scan("\n", offset+int64(n)) > 0 {
		return
	}
	if d.afterRecord == 0 {
		d.text, n = append(d.text, text[n:]...), len(text)
	}
	r.endDocument()
	if n < len(text) {
		r.Emit(Record{Text: text[n:], At: Position{Offset: offset + int64(n)}})
	}
}

// ReadPart reads a part of a document's line that is too long to hold, and gives the number of bytes that were JSON.
// If that is not all of them, the document has ended.
func (r *Reader) ReadPart(text string, offset int64) int {
	n := r.scan(text, offset)
	if n < len(text) {
		r.endDocument()
	}
	return n
}

// scan opens a document if there is none, and gives the number of bytes that fit it.
func (r *Reader) scan(text string, offset int64) int {
	d := &r.document
	if !d.active {
		*d = document{active: true, offset: offset, text: d.text, open: d.open[:0]}
	}
	for i := range len(text) {
		c := text[i]
		if !d.allows(c) || len(d.text) == r.MaxRecord {
			return i
		}
		d.text = append(d.text, c)
		switch {
		case d.inString:
			d.inString, d.escaped = c != '"' || d.escaped, c == '\\' && !d.escaped
			continue
		case c <= ' ':
			continue
		case c == '"':
			d.inString = true
		case c == '{' || c == '[':
			d.open = append(d.open, container{start: len(d.text) - 1, offset: offset + int64(i)})
		case (c == '}' || c == ']') && len(d.open) > 0:
			r.closeContainer(offset + int64(i) + 1)
		}
		d.previous = c
	}
	return len(text)
}

// allows checks just enough to notice a torn record, or text that only began like JSON.
func (d *document) allows(c byte) bool {
	switch {
	case d.inString:
		return c != '\n' && c != 0
	case c == '{' || c == '[':
		return len(d.open) == 0 || len(d.open) < maxDepth && (d.previous == ':' || d.inArray())
	default:
		return syntax[c]
	}
}

func (d *document) inArray() bool {
	return len(d.open) > 0 && d.text[d.open[len(d.open)-1].start] == '['
}

// closeContainer tries the innermost container as a record, unless there were records inside it.
func (r *Reader) closeContainer(end int64) {
	d := &r.document
	closed := d.open[len(d.open)-1]
	d.open = d.open[:len(d.open)-1]
	isElement := len(d.open) == 0 || d.inArray()
	value := &Record{Text: dialect.View(d.text[closed.start:]), At: Position{Offset: closed.offset}}
	hasRecords := closed.hasRecords || isElement && r.readJSON(value, d.inArray()) || r.readStrings(value)
	if !hasRecords {
		return
	}
	d.afterRecord = end
	if isElement {
		d.text = bytes.TrimRight(d.text[:closed.start], ", \t\r\n")
	}
	if len(d.open) > 0 {
		d.open[len(d.open)-1].hasRecords = true
	}
}

// endDocument gives a document without records back line by line, and reports an export that is incomplete.
func (r *Reader) endDocument() {
	d := &r.document
	switch {
	case !d.active:
		return
	case d.afterRecord == 0:
		offset := d.offset
		for text := range strings.Lines(dialect.View(d.text)) {
			line := Record{Text: dialect.TrimEnd(text), Stored: text, At: Position{Offset: offset}}
			if len(text) > r.MaxRow || !strings.HasPrefix(text, `{"`) || !r.readJSON(&line, false) {
				r.Emit(line)
			}
			offset += int64(len(text))
		}
	case len(d.open) > 0:
		const text = "the JSON breaks off, or has a record of over 12 MiB: that record was not read"
		r.Emit(Record{Text: text, At: Position{Offset: d.afterRecord}, Kind: dialect.SpreadJSON, Level: dialect.Warn})
	}
	d.active, d.text = false, dialect.Emptied(d.text)
}
