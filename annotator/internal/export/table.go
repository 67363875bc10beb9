package export

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// maxColumns bounds the cells of a row, because each cell takes memory however short it is.
const maxColumns = 4096

// A table reads an export in CSV. Package encoding/csv cannot be given a line at a time, and allocates for each row.
type table struct {
	separator string
	columns   []role // nil unless the stream is a table

	// row is the start of a row that has a line end in a quoted cell.
	row   []byte
	rowAt Position
}

// split appends a row's cells. It gives none if the row is broken or too wide, or has an unclosed quote.
func (t *table) split(cells []string, row string) (_ []string, unclosed bool) {
	for more := true; more; {
		var cell string
		end := quotedSize(row)
		if end < 0 {
			return nil, true
		}
		if after, ok := strings.CutPrefix(row[end:], t.separator); end > 0 && (ok || after == "") {
			cell, row, more = strings.ReplaceAll(row[1:end-1], `""`, `"`), after, ok
		} else if cell, row, more = strings.Cut(row, t.separator); strings.Contains(cell, "\n") {
			// Some tools never quote a cell, so quotes that break the rules of CSV are the message's own.
			// But such a tool cannot write a row of several lines.
			return nil, false
		}
		if cells = append(cells, cell); len(cells) > maxColumns {
			return nil, false
		}
	}
	return cells, false
}

// quotedSize gives the length of the quoted cell that text starts with: 0 if there is none, and -1 if it is unclosed.
func quotedSize(text string) (size int) {
	for strings.HasPrefix(text[size:], `"`) { // a doubled quote closes the cell and opens it again
		length := strings.IndexByte(text[size+1:], '"')
		if length < 0 {
			return -1
		}
		size += length + 2
	}
	return size
}

// learn reports whether a line shows that the stream is a table: the line names a
// column for the message, or one of its cells starts with a known header.
func (t *table) learn(text string) bool {
	for _, t.separator = range []string{",", ";", "\t"} {
		cells, _ := t.split(nil, text)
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
		if len(name) > 2*maxUsualName || strings.ContainsAny(name, ":,;\t") {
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

// tableLine reports whether a line is a row, or a part of a row.
func (r *Reader) tableLine(line *Record) bool {
	t := &r.table
	if len(t.row) == 0 {
		if isRow, unclosed := r.readRow(line, line.Stored); !unclosed {
			return isRow
		}
		t.row, t.rowAt = append(t.row, line.Stored...), line.At
	} else {
		t.row = append(append(t.row, '\n'), line.Stored...)
		if strings.Count(line.Stored, `"`)%2 == 1 {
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
	row := Record{Text: dialect.View(t.row), At: t.rowAt, Truncated: truncated}
	if isRow, _ := r.readRow(&row, row.Text); !isRow {
		r.Emit(row)
	}
	t.row = dialect.Emptied(t.row)
}

func (r *Reader) readRow(stored *Record, text string) (isRow, unclosed bool) {
	cells, unclosed := r.table.split(make([]string, 0, 16), text)
	if len(cells) != len(r.table.columns) {
		return false, unclosed
	}
	d := r.newDraft(stored)
	for i, cell := range cells {
		d.add(r.table.columns[i], cell)
	}
	if hasNames := d.Time.IsZero() && len(d.Text) <= maxUsualName && roleOf(d.Text) >= textRole; !hasNames {
		r.Emit(*d.finish())
	}
	return true, false
}
