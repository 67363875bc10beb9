package frame

import (
	"bytes"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// maxDepth bounds the nesting of a JSON document.
const maxDepth = 32

// A document finds the records in JSON that is not one record a line: in arrays
// at any depth, or pretty-printed one after another. It only follows brackets and
// strings, and forgets each record once that is read, so an export may have any size.
type document struct {
	active bool
	// text is what has been read from offset on, less the records.
	text   []byte
	offset int64
	open   []container
	// afterRecord is the offset at which the last record ended, or 0 before the first.
	afterRecord int64

	inString, escaped bool
	previous          byte // the last one outside strings that is no space
}

// A container is an object or an array that has not been closed yet.
type container struct {
	start      int // in the document's text
	offset     int64
	hasRecords bool
}

// opensDocument reports whether a line may be the first of a JSON document.
func opensDocument(text string) bool {
	text = strings.TrimLeft(text, " \t,")
	if text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	rest := strings.TrimLeft(text[1:], " \t\r")
	return rest == "" || rest[0] == '"' || text[0] == '[' && (rest[0] == '{' || strings.HasPrefix(rest, `["`))
}

// opensList reports whether a line that is too long to hold starts like many records, not like one.
func opensList(text string) bool {
	start := strings.ReplaceAll(text[:min(len(text), 4<<10)], " ", "")
	return opensDocument(start) && dialect.GlanceAtModuleJSON(start) == 0 &&
		(strings.Contains(start, `[{"`) || strings.Contains(start, `[["`))
}

func (f *Framer) beginDocument(offset int64) {
	f.document = document{active: true, offset: offset, text: f.document.text, open: f.document.open[:0]}
}

// scanDocument takes the document's next bytes. If they show that it is not
// JSON after all, it ends there, and the rest of the text is returned.
func (f *Framer) scanDocument(text string, offset int64) (rest string) {
	d := &f.document
	for i := range len(text) {
		c := text[i]
		if !d.allows(c) || len(d.text) == MaxLine {
			return text[i:]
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
			f.closeContainer(offset + int64(i) + 1)
		}
		d.previous = c
	}
	return ""
}

// allows checks just enough to notice a record that was torn, or text that only began like JSON.
func (d *document) allows(c byte) bool {
	switch {
	case d.inString:
		return c != '\n' && c != 0
	case c == '{' || c == '[':
		return len(d.open) == 0 || len(d.open) < maxDepth && (d.previous == ':' || d.inArray())
	default:
		return strings.IndexByte(" \t\r\n\",:]}0123456789+-.Etruefalsn", c) >= 0
	}
}

func (d *document) inArray() bool {
	return len(d.open) > 0 && d.text[d.open[len(d.open)-1].start] == '['
}

func (f *Framer) closeContainer(end int64) {
	d := &f.document
	closed := d.open[len(d.open)-1]
	d.open = d.open[:len(d.open)-1]
	isElement := len(d.open) == 0 || d.inArray()
	l := line{text: dialect.View(d.text[closed.start:]), position: position{offset: closed.offset}}
	closed.hasRecords = closed.hasRecords || isElement && f.readJSON(&l, len(d.open) > 0) ||
		l.text[0] == '[' && f.readStrings(&l)
	if !closed.hasRecords {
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

// documentLine takes a line of the document, or the end of one.
func (f *Framer) documentLine(text string, offset int64) {
	d := &f.document
	rest := f.scanDocument(text, offset)
	if rest == "" && len(d.open) > 0 && f.scanDocument("\n", offset+int64(len(text))) == "" {
		return
	}
	if d.afterRecord == 0 {
		d.text = append(d.text, rest...)
		rest = ""
	}
	f.endDocument()
	if rest != "" {
		f.readText(&line{text: rest, position: position{offset: offset + int64(len(text)-len(rest))}})
	}
}

// endDocument frames what was no record: as text, or as the sign of an export that is broken.
func (f *Framer) endDocument() {
	d := &f.document
	if !d.active {
		return
	}
	d.active = false
	text := strings.TrimSuffix(dialect.View(d.text), "\n")
	switch {
	case d.afterRecord == 0:
		offset := d.offset
		for text := range strings.SplitSeq(text, "\n") {
			l := line{text: trimEnd(text), stored: trimEnd(text), position: position{offset: offset}}
			if len(text) > MaxEntry || !strings.HasPrefix(text, `{"`) || !f.readJSON(&l, false) {
				f.readText(&l)
			}
			offset += int64(len(text)) + 1
		}
	case len(d.open) > 0:
		const message = "the JSON breaks off, or has a record of over 12 MiB: that record was not read"
		f.inOrder(&line{
			text: message, position: position{offset: d.afterRecord},
			kind: dialect.SpreadJSON, ownLevel: dialect.Warn, starts: true,
		})
	}
	d.text = d.text[:0]
	if cap(d.text) > smallBuffer {
		d.text = nil
	}
}
