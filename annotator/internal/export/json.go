package export

import (
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

// maxNesting is how deep in a record's objects its fields are looked for.
const maxNesting = 3

// readJSON reports whether a JSON value is a record, and passes the record on. An error's body has a message too,
// so the stream's first record must stand in an array, or have a time, a stream or a known header.
func (r *Reader) readJSON(stored *Record, inArray bool) bool {
	value, pruned, err := r.parser.Parse(stored.Text)
	if err != nil {
		return false
	}
	d := r.newDraft(stored)
	if value.Exists("MESSAGE") || value.Exists("__CURSOR") {
		d.Truncated = d.Truncated || pruned
		r.journalJSON(value, &d.Record)
		return true
	}
	if d.Kind, d.Level = dialect.ClassifyJSON(value); d.Kind != dialect.Plain {
		r.Emit(d.Record)
		return true
	}
	if value.Type() == fastjson.TypeArray {
		r.addCells(&d, value.GetArray())
	} else if !value.Exists("field") || !value.Exists("value") { // with both, the object is only a cell of a row
		r.addFields(&d, "", value, 0)
	}
	isLog := inArray || r.hasJSON || !d.Time.IsZero() || value.Exists("stream") ||
		dialect.HeaderOf(d.Text) >= dialect.ShortHeader
	if d.role == noRole || !isLog {
		return false
	}
	r.hasJSON = true
	if dialect.IsContainerRecord(stored.Text) && value.Exists("stream") {
		r.readDocker(d.finish())
	} else {
		r.rejoin(d.finish(), false)
	}
	return true
}

// readStrings reports whether a value is an array with the lines of a log as strings, and passes each on as a record.
func (r *Reader) readStrings(array *Record) bool {
	if !strings.HasPrefix(strings.TrimLeft(array.Text, "[ \t\r\n"), `"`) {
		return false
	}
	value, _, _ := r.parser.Parse(array.Text) // after an error there are no elements
	if !slices.ContainsFunc(value.GetArray(), func(line *fastjson.Value) bool { return hasHeader(stringOf(line)) }) {
		return false
	}
	for i, line := range value.GetArray() {
		d := r.newDraft(&Record{Text: stringOf(line), At: Position{Offset: array.At.Offset + int64(i)}})
		r.Emit(*d.finish())
	}
	r.hasJSON = true
	return true
}

// addField adds a value, and all that is nested in it, to the record.
func (r *Reader) addField(d *draft, name string, value *fastjson.Value, depth int) {
	switch field := roleOf(name); {
	case value.Type() == fastjson.TypeString:
		if field == noRole && r.holdsMessage(d, name, stringOf(value)) {
			field = textRole
		}
		d.add(field, stringOf(value))
	case value.Type() == fastjson.TypeNumber && field == timeRole:
		d.add(field, dialect.View(value.MarshalTo(r.number[:0])))
	case value.Type() == fastjson.TypeObject:
		if kind, _ := dialect.ClassifyJSON(value); kind != dialect.Plain { // the store has parsed a line of JSON
			line := value.MarshalTo(r.message[:0])
			d.Text, d.role, r.message = dialect.View(line), messageRole, dialect.Emptied(line)
		} else if depth < maxNesting {
			r.addFields(d, name, value, depth)
		}
	}
}

func (r *Reader) addFields(d *draft, name string, object *fastjson.Value, depth int) {
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		inner := dialect.View(key)
		if inner == "name" || inner == "stringValue" { // as in "host": {"name": ...}
			inner = name
		}
		r.addField(d, inner, value, depth+1)
	})
}

// holdsMessage reports whether a field with an unknown name holds a known header, or did in an earlier record.
func (r *Reader) holdsMessage(d *draft, name, text string) bool {
	if name != r.messageName && d.role == noRole && dialect.HeaderOf(text) >= dialect.ShortHeader {
		r.messageName = strings.Clone(name[:min(len(name), maxName)])
	}
	return name != "" && name == r.messageName
}

// addCells reads a record that is an array. Its cells are either objects with a field and a value,
// or a time and then strings, of which the longest is the message.
func (r *Reader) addCells(d *draft, cells []*fastjson.Value) {
	longest := ""
	for _, cell := range cells {
		switch name, text := cell.GetStringBytes("field"), stringOf(cell); {
		case name != nil && cell.Exists("value"):
			r.addField(d, dialect.View(name), cell.Get("value"), 0)
		case d.Time.IsZero() && len(text) <= len(time.RFC3339Nano):
			r.addField(d, "time", cell, maxNesting)
		case d.Time.IsZero():
			return
		case len(text) >= len(longest):
			longest = text
		}
	}
	if !d.Time.IsZero() && len(cells) > 1 {
		d.add(textRole, longest)
	}
}

func stringOf(value *fastjson.Value) string { return dialect.View(value.GetStringBytes()) }
