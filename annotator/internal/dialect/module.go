package dialect

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"
	"github.com/valyala/fastjson/fastfloat"
)

// hostMarker stands for the file and the function in records that the host writes.
const hostMarker = "__spacetimedb__"

// ModuleJSONLevel gives the level of a line that starts as a node writes a module's records.
func ModuleJSONLevel(line string) Level {
	rest, ok := strings.CutPrefix(line, `{"level":"`)
	if level, rest := moduleLevels.cut(rest); ok && strings.HasPrefix(rest, `","ts":`) {
		return level
	}
	return 0
}

// ClassifyJSON tells a module's record, in any order of keys, and one of
// sidenote's own events from other JSON.
func ClassifyJSON(object *fastjson.Value) (Kind, Level) {
	level := levelNamed(View(object.GetStringBytes("level")))
	switch {
	case !object.Exists("message"):
	case object.Exists("id") && object.Exists("source", "kind"):
		return Own, level
	case level != 0 && isModuleRecord(object, level):
		return ModuleJSON, level
	}
	return Plain, 0
}

// isModuleRecord tells a module's record from a log store's record, which has a level and a message too.
// Any two of three signs will do, since tools add fields, drop them and change their case.
func isModuleRecord(object *fastjson.Value, level Level) bool {
	hasOwnFieldsOnly := true
	object.GetObject().Visit(func(key []byte, _ *fastjson.Value) {
		switch string(key) {
		case "level", "ts", "target", "filename", "line_number", "function", "message", "trace":
		default:
			hasOwnFieldsOnly = false
		}
	})
	hasOwnLevel := string(object.GetStringBytes("level")) == moduleLevels[level]
	hasOwnField := object.Exists("ts") || object.Exists("line_number")
	return hasOwnLevel && hasOwnField || hasOwnFieldsOnly && (hasOwnLevel || hasOwnField)
}

// IsSpreadJSON reports whether unread text looks like JSON records, pretty-printed or in an array.
func IsSpreadJSON(text string) bool {
	has := func(key string) bool { return strings.Contains(text, `"`+key+`"`) }
	return (strings.HasPrefix(text, "{\n") || strings.HasPrefix(text, "[\n") || strings.HasPrefix(text, "[{")) &&
		(has("MESSAGE") || has("level") && has("message"))
}

// A ModuleDecoder reads a module's JSON records. A result is valid until the next call.
type ModuleDecoder struct {
	parser Parser
	record *fastjson.Value
}

// Decode takes a record apart. A broken record becomes the message, so that it is not lost.
func (d *ModuleDecoder) Decode(line string) Entry {
	var err error
	d.record, _, err = d.parser.parse(line, maxModuleValues)
	if err != nil || d.record.GetStringBytes("message") == nil {
		d.record = nil
		return Entry{Message: line}
	}
	text := func(key string) string { return View(d.record.GetStringBytes(key)) }
	// Other tools turn whole numbers into floats or strings on the way.
	number := func(key string) int64 {
		return int64(cmp.Or(d.record.GetFloat64(key), fastfloat.ParseBestEffort(text(key))))
	}
	e := Entry{
		Function: text("function"), File: text("filename"), Line: int(number("line_number")),
		micros: number("ts"), Message: text("message"),
	}
	if e.File == "" && e.Function == "" {
		e.Function = text("target") // a reducer's error before 1.5
	}
	if e.Function == hostMarker {
		e.Function = ""
	}
	if e.File == hostMarker || isPlaceholder(e.File) {
		e.File = ""
	}
	return e
}

// Trace gives the frames of the last record, in new strings.
func (d *ModuleDecoder) Trace() (frames []string) {
	for _, frame := range d.record.GetArray("trace") {
		place, name := string(frame.GetStringBytes("module_name")), string(frame.GetStringBytes("func_name"))
		if place != "" && name != "" {
			place += " :: "
		}
		frames = append(frames, place+name)
	}
	return frames
}
