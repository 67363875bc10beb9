package frame

import (
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

// This file reads one record of an export: a message, and perhaps a time and a writer.

// A role is what a field or a column holds. Of two that could be the message, the higher one is.
type role uint8

const (
	noRole role = iota
	timeRole
	writerRole
	textRole
	messageRole
)

var roles = func() map[string]role {
	byName := map[string]role{}
	for role, names := range map[role]string{
		messageRole: "message log line textpayload logline logmessage logentry logs",
		textRole:    "msg text body raw content output shortmessage resultdescription",
		timeRole:    "time timestamp ts tsns date datetime dt timeunixnano timegenerated",
		writerRole: `stream container containername containerid pod podname service servicename app appname unit
			host hostname instance logstream logstreamname`,
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = role
		}
	}
	return byName
}()

func roleOf(name string) role {
	var buffer [maxName]byte
	name = strings.TrimSuffix(name, ".name")
	return roles[string(appendFolded(buffer[:0], name[strings.LastIndexByte(name, '.')+1:]))]
}

// maxNesting is how deep in a record's objects its fields are looked for.
const maxNesting = 3

// A record collects the fields of one record after another.
type record struct {
	source
	message   string
	rank      role // of the message's field; noRole while there is none
	time      time.Time
	localTime bool

	// learntName is that of a field which held a known header, in an export with names of its own.
	learntName string
	scratch    []byte
	number     [32]byte
}

func (r *record) begin() {
	r.reset(&line{})
	r.message, r.rank, r.time = "", noRole, time.Time{}
}

func (r *record) add(field role, value string) {
	switch {
	case field == timeRole && r.time.IsZero():
		r.time, r.localTime = dialect.ParseTime(value)
	case field == writerRole:
		r.addName(value)
	case field >= textRole && field > r.rank:
		r.message, r.rank = value, field
	}
}

// addJSON takes in a value and all that is nested in it.
func (r *record) addJSON(name string, value *fastjson.Value, depth int) {
	field := roleOf(name)
	switch value.Type() {
	case fastjson.TypeString:
		text := dialect.View(value.GetStringBytes())
		isUnknown := field == noRole && r.rank == noRole && name != r.learntName
		if isUnknown && dialect.HeaderOf(text) >= dialect.ShortHeader {
			r.learntName = strings.Clone(name[:min(len(name), maxSource)])
		}
		if field == noRole && name != "" && name == r.learntName {
			field = textRole
		}
		r.add(field, text)
	case fastjson.TypeNumber:
		if field == timeRole {
			r.add(field, dialect.View(value.MarshalTo(r.number[:0])))
		}
	case fastjson.TypeObject:
		r.addObject(name, value, depth)
	default:
	}
}

func (r *record) addObject(name string, object *fastjson.Value, depth int) {
	if kind, _ := dialect.ClassifyJSON(object); kind != dialect.Plain { // the store has parsed the line
		r.scratch = object.MarshalTo(r.scratch[:0])
		r.message, r.rank = dialect.View(r.scratch), messageRole
		return
	}
	if depth == maxNesting {
		return
	}
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		inner := dialect.View(key)
		if inner == "name" || inner == "stringValue" { // these say what the object is
			inner = name
		}
		r.addJSON(inner, value, depth+1)
	})
}

// addRow takes in a record that is an array: of a time and other values, or of fields and their values.
func (r *record) addRow(cells []*fastjson.Value) {
	longest := ""
	for _, cell := range cells {
		if name := cell.GetStringBytes("field"); name != nil && cell.Exists("value") {
			r.addJSON(dialect.View(name), cell.Get("value"), 0)
			continue
		}
		switch text := dialect.View(cell.GetStringBytes()); {
		case r.time.IsZero() && len(text) <= len(time.RFC3339Nano):
			r.addJSON("time", cell, maxNesting)
		case r.time.IsZero():
			return
		case len(text) >= len(longest):
			longest = text
		}
	}
	if !r.time.IsZero() && len(cells) > 1 {
		r.add(textRole, longest)
	}
}

// readJSON frames a JSON value if it is a record of any sort. One that is not
// listed in an array must be like a log's, since an error's body has a message too.
func (f *Framer) readJSON(l *line, listed bool) bool {
	value, cut, err := f.parser.Parse(l.text)
	if err != nil {
		return false
	}
	if value.Exists("MESSAGE") || value.Exists("__CURSOR") {
		l.truncated = l.truncated || cut
		f.journalJSON(value, l)
		return true
	}
	if kind, level := dialect.ClassifyJSON(value); kind != dialect.Plain {
		l.kind, l.ownLevel, l.starts = kind, level, true
		f.inOrder(l)
		return true
	}
	r := &f.record
	r.begin()
	if value.Type() == fastjson.TypeArray {
		r.addRow(value.GetArray())
	} else if !value.Exists("field") || !value.Exists("value") { // or it is only a cell of a row
		r.addJSON("", value, 0)
	}
	isLog := listed || f.isExport || !r.time.IsZero() || value.Exists("stream") ||
		dialect.HeaderOf(r.message) >= dialect.ShortHeader
	if r.rank == noRole || !isLog {
		return false
	}
	f.frameRecord(l, dialect.IsContainerRecord(l.text) && value.Exists("stream"))
	return true
}

// readStrings frames an array of strings, if they are the lines of a log.
func (f *Framer) readStrings(l *line) bool {
	if !strings.HasPrefix(strings.TrimLeft(l.text, "[ \t\r\n"), `"`) {
		return false
	}
	value, _, _ := f.parser.Parse(l.text) // on an error it has no elements
	hasHeader := func(element *fastjson.Value) bool {
		return dialect.HeaderOf(uncolour(&f.decoded, dialect.View(element.GetStringBytes()))) != dialect.NoHeader
	}
	if !slices.ContainsFunc(value.GetArray(), hasHeader) {
		return false
	}
	for i, element := range value.GetArray() {
		f.record.begin()
		f.record.add(messageRole, dialect.View(element.GetStringBytes()))
		f.frameRecord(&line{position: position{offset: l.offset + int64(i)}}, false)
	}
	return true
}

// frameRecord frames the record that has been collected. With keepsNewlines, as
// in Docker's files, a message without one is the first part of a split line.
func (f *Framer) frameRecord(l *line, keepsNewlines bool) {
	r := &f.record
	text, whole := strings.CutSuffix(r.message, "\n")
	l.text, l.Time, l.localTime, l.inExport = text, r.time, r.localTime, true
	r.giveTo(l)
	f.isExport = true
	if keepsNewlines {
		f.endFalseSplit(l)
	}
	f.rejoin(l, keepsNewlines && !whole)
}
