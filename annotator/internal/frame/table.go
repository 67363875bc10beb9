package frame

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
)

// maxColumns bounds the columns of a table.
const maxColumns = 512

// A table reads an export in CSV. Package encoding/csv cannot be handed a line at
// a time, allocates for each row, and would hold a row of any size.
type table struct {
	separator byte
	columns   []role // nil unless the stream is a table

	// row is the start of a row with a line end in a quoted cell.
	row      clip
	rowStart position

	cells    []string
	unquoted []byte
}

// learn reports whether a line shows that the stream is a table: it names a
// column for the message, or one of its cells starts with a known header.
func (t *table) learn(text string) bool {
	if opensDocument(text) || len(text) > MaxEntry {
		return false
	}
	for _, t.separator = range []byte(",;\t") {
		if t.split(text) && (t.learnFromNames() || t.learnFromHeader(text)) {
			return true
		}
	}
	t.columns = nil
	return false
}

func (t *table) learnFromNames() bool {
	t.columns = t.columns[:0]
	for _, name := range t.cells {
		if len(name) > 2*maxName || strings.ContainsAny(name, ":,;\t") {
			return false
		}
		t.columns = append(t.columns, roleOf(name))
	}
	// A single word is as likely to be a title.
	return slices.Max(t.columns) >= textRole && (len(t.cells) > 1 || strings.EqualFold(t.cells[0], "message"))
}

func (t *table) learnFromHeader(text string) bool {
	hasHeader := func(cell string) bool { return dialect.HeaderOf(uncolour(new([]byte), cell)) != dialect.NoHeader }
	message := slices.IndexFunc(t.cells, hasHeader)
	if message < 0 || message == 0 && text[0] != '"' {
		return false
	}
	// A prefix may end in a tab as well, and then the message may hold more of them.
	if t.separator == '\t' && !strings.Contains(text, "\t\""+t.cells[message][:1]) {
		return false
	}
	// The separator may be a message's own, in a line that has a prefix.
	if at, _ := findHeader(t.cells[0]); message > 0 && at > 0 {
		return false
	}
	t.columns = slices.Repeat([]role{timeRole}, len(t.cells)) // the first cell that holds a time counts
	t.columns[message] = messageRole
	return true
}

// split fills cells. It reports false if the text ends within quotes.
func (t *table) split(text string) (whole bool) {
	t.cells, t.unquoted = t.cells[:0], t.unquoted[:0]
	for len(t.cells) < maxColumns {
		start, quoted := len(t.unquoted), strings.HasPrefix(text, `"`)
		for strings.HasPrefix(text, `"`) {
			part, rest, closed := strings.Cut(text[1:], `"`)
			t.unquoted, text = append(t.unquoted, part...), rest
			if !closed {
				return false
			}
			if strings.HasPrefix(text, `"`) {
				t.unquoted = append(t.unquoted, '"')
			}
		}
		end := strings.IndexByte(text, t.separator)
		cell := text
		if end >= 0 {
			cell = text[:end]
		}
		if quoted {
			cell = dialect.View(t.unquoted[start:])
		}
		t.cells = append(t.cells, cell)
		if end < 0 {
			break
		}
		text = text[end+1:]
	}
	return true
}

// unquoteCell takes the quotes off a table's last cell, if they are there for a reason.
func unquoteCell(text string) string {
	if len(text) < 3 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	if inner := text[1 : len(text)-1]; inner[0] == ' ' || strings.Contains(inner, `""`) {
		return strings.ReplaceAll(inner, `""`, `"`)
	}
	return text
}

// tableLine reports whether a line is a row of the table, or a part of one.
func (f *Framer) tableLine(l *line) bool {
	t := &f.table
	if t.columns == nil {
		return false
	}
	text := l.untrimmed
	if len(t.row.bytes) > 0 {
		t.row.append("\n", MaxEntry)
		t.row.append(text, MaxEntry)
		if strings.Count(text, `"`)%2 == 1 || t.row.cut {
			f.endRow()
		}
		return true
	}
	if !t.split(text) {
		t.rowStart = l.position
		t.row.append(text, MaxEntry)
		return true
	}
	return f.frameRow(l)
}

// endRow frames the row of several lines. One that is broken is framed as text, so that nothing is lost.
func (f *Framer) endRow() {
	t := &f.table
	if len(t.row.bytes) == 0 {
		return
	}
	l := line{text: dialect.View(t.row.finish(MaxEntry)), position: t.rowStart, truncated: t.row.cut}
	if !t.split(l.text) || !f.frameRow(&l) {
		f.unwrapped(&l)
	}
	t.row.reset()
}

func (f *Framer) frameRow(l *line) bool {
	t := &f.table
	if len(t.cells) != len(t.columns) {
		return false
	}
	f.record.begin()
	for i, cell := range t.cells {
		f.record.add(t.columns[i], cell)
	}
	isNames := f.record.time.IsZero() && len(f.record.message) <= maxName && roleOf(f.record.message) >= textRole
	if !isNames {
		f.frameRecord(l, false)
	}
	return true
}
