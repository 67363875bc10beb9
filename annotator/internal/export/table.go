package export

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// A table reads an export in CSV.
type table struct {
	splitter
	columns []role // nil unless the stream is a table

	// row is the start of a row that has a line end in a quoted cell.
	row       []byte
	rowOffset int64
}

// learn reports whether a line shows that the stream is a table: the line names a
// column for the message, or one of its cells starts with a known header.
func (t *table) learn(text string) bool {
	for _, t.separator = range []string{",", ";", "\t"} {
		cells, _ := t.split(text)
		if t.columns = columnsByName(cells); t.columns == nil {
			t.columns = t.columnsByHeader(cells, text)
		}
		if t.columns != nil {
			return true
		}
	}
	return false
}

func columnsByName(names []string) (columns []role) {
	for _, name := range names {
		if len(name) > 2*dialect.MaxName || strings.ContainsAny(name, ":,;\t") {
			return nil
		}
		columns = append(columns, roleOf(name))
	}
	isTitle := len(names) == 1 && !strings.EqualFold(names[0], "message")
	if columns == nil || isTitle || slices.Max(columns) < textRole {
		return nil
	}
	return columns
}

func (t *table) columnsByHeader(cells []string, text string) []role {
	message := slices.IndexFunc(cells, hasHeader)
	if message < 0 || message == 0 && text[0] != '"' {
		return nil
	}
	// A prefix may end in a tab too, so tabs make a table only if the message is quoted.
	if t.separator == "\t" && !strings.Contains(text, "\t\""+cells[message][:1]) {
		return nil
	}
	// If a header follows a prefix in the first cell, the separator is part of that entry's message.
	if at, _ := dialect.FindHeader(cells[0]); message > 0 && at > 0 {
		return nil
	}
	columns := slices.Repeat([]role{timeRole}, len(cells)) // the first cell that holds a time counts
	columns[message] = messageRole
	return columns
}

// readTableLine reports whether a line is a row, or a part of a row. Untrimmed keeps the last cell's white space.
func (r *Reader) readTableLine(line Span, untrimmed string) bool {
	t := &r.table
	if len(t.row) == 0 {
		if cells, unclosed := t.split(untrimmed); !unclosed {
			return r.readRow(line, cells)
		}
		t.row, t.rowOffset = append(t.row, untrimmed...), line.Offset
	} else {
		t.row = append(append(t.row, '\n'), untrimmed...)
		if hasOddQuotes(untrimmed) {
			r.endRow(false)
		}
	}
	if len(t.row) > r.MaxRow {
		r.endRow(true)
	}
	return true
}

// endRow reads the row of several lines. A broken row is given back as text, so that nothing is lost.
func (r *Reader) endRow(truncated bool) {
	t := &r.table
	if len(t.row) == 0 {
		return
	}
	span := Span{Text: dialect.View(t.row), Offset: t.rowOffset, Truncated: truncated}
	if cells, _ := t.split(span.Text); !r.readRow(span, cells) {
		r.Text(span)
	}
	t.row = emptied(t.row)
}

func (r *Reader) readRow(span Span, cells []string) bool {
	if len(cells) != len(r.table.columns) {
		return false
	}
	record := &r.record
	for i, cell := range cells {
		record.add(r.table.columns[i], cell)
	}
	if record.Time.IsZero() && len(record.Message) <= dialect.MaxName && roleOf(record.Message) >= textRole {
		record.reset() // the row has the columns' names
	} else {
		r.emit(span)
	}
	return true
}
