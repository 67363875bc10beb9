package export

import (
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

const (
	// maxNesting is how deep in a record's objects its fields are looked for.
	maxNesting = 3
	// maxFieldName bounds the name that is remembered for the message.
	maxFieldName = 512
)

// readJSON reports whether a JSON value is a record, and passes the record on. An error's body has a message too,
// so the stream's first record must stand in an array, or have a time, a stream or a known header.
func (r *Reader) readJSON(span Span, inArray bool) bool {
	value, pruned, err := r.parser.Parse(span.Text)
	if err != nil {
		return false
	}
	if r.Claim(span, value, pruned) {
		return true
	}
	record := &r.record
	if value.Type() == fastjson.TypeArray {
		r.addCells(value.GetArray())
	} else if !value.Exists("field") || !value.Exists("value") { // with both, the object is only a cell of a row
		r.addField("", value, 0)
	}
	isLog := inArray || r.hasRecords || !record.Time.IsZero() || value.Exists("stream") ||
		dialect.HeaderOf(record.Message) >= dialect.ShortHeader
	if record.messageRole == noRole || !isLog {
		record.reset()
		return false
	}
	record.FromDocker = dialect.IsContainerRecord(span.Text) && value.Exists("stream")
	r.emit(span)
	return true
}

// readStrings reports whether an array holds the lines of a log as strings, and passes each on as a record.
func (r *Reader) readStrings(array Span) bool {
	if !strings.HasPrefix(strings.TrimLeft(array.Text, "[ \t\r\n"), `"`) {
		return false
	}
	value, _, _ := r.parser.Parse(array.Text) // after an error there are no elements
	if !slices.ContainsFunc(value.GetArray(), func(line *fastjson.Value) bool { return hasHeader(stringOf(line)) }) {
		return false
	}
	for i, line := range value.GetArray() {
		r.record.add(messageRole, stringOf(line))
		r.emit(Span{Offset: array.Offset + int64(i)})
	}
	return true
}

// addField adds a value, and all that is nested in it, to the record.
func (r *Reader) addField(name string, value *fastjson.Value, depth int) {
	switch field := roleOf(name); {
	case value.Type() == fastjson.TypeObject:
		r.addObject(name, value, depth)
	case value.Type() == fastjson.TypeNumber && field == timeRole:
		r.record.add(field, dialect.View(value.MarshalTo(r.number[:0])))
	case value.Type() == fastjson.TypeString:
		if field == noRole && r.holdsMessage(name, stringOf(value)) {
			field = textRole
		}
		r.record.add(field, stringOf(value))
	}
}

// holdsMessage reports whether a field with an unknown name holds a known header, or did in an earlier record.
func (r *Reader) holdsMessage(name, text string) bool {
	if name != r.messageName && r.record.messageRole == noRole && dialect.HeaderOf(text) >= dialect.ShortHeader {
		r.messageName = strings.Clone(name[:min(len(name), maxFieldName)])
	}
	return name != "" && name == r.messageName
}

func (r *Reader) addObject(name string, object *fastjson.Value, depth int) {
	if kind, _ := dialect.ClassifyJSON(object); kind != dialect.Plain { // the store has parsed a line of JSON
		line := object.MarshalTo(r.marshalled)
		r.record.Message, r.record.messageRole, r.marshalled = dialect.View(line), messageRole, emptied(line)
		return
	}
	if depth == maxNesting {
		return
	}
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		inner := dialect.View(key)
		if inner == "name" || inner == "stringValue" { // as in "host": {"name": ...}
			inner = name
		}
		r.addField(inner, value, depth+1)
	})
}

// addCells reads a record that is an array. Its cells are either objects with a field and a value,
// or a time and then strings, of which the longest is the message.
func (r *Reader) addCells(cells []*fastjson.Value) {
	longest := ""
	for _, cell := range cells {
		switch name, text := cell.GetStringBytes("field"), stringOf(cell); {
		case name != nil && cell.Exists("value"):
			r.addField(dialect.View(name), cell.Get("value"), 0)
		case r.record.Time.IsZero() && len(text) <= len(time.RFC3339Nano):
			r.addField("time", cell, maxNesting)
		case r.record.Time.IsZero():
			return
		case len(text) >= len(longest):
			longest = text
		}
	}
	if !r.record.Time.IsZero() && len(cells) > 1 {
		r.record.add(textRole, longest)
	}
}

func stringOf(value *fastjson.Value) string { return dialect.View(value.GetStringBytes()) }
