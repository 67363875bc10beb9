package dialect

import (
	"cmp"
	"strings"

	"github.com/valyala/fastjson"
	"github.com/valyala/fastjson/fastfloat"

	"sidenote/internal/ascii"
	"sidenote/internal/text"
)

// The most values that are parsed of one line. Each value takes up to 400 bytes, however short its text.
const (
	maxValues       = 1 << 16 // the journal gives a coloured line as numbers, one for each byte
	maxModuleValues = 1 << 12 // a few for each frame of a trace
	smallJSON       = 16 << 10
)

// A Parser parses JSON in bounded memory. A result is valid until the next call.
type Parser struct{ small fastjson.Parser }

// Parse sets cut if the text has more than maxValues values, and the later nested values were left out.
func (p *Parser) Parse(text string) (value *fastjson.Value, cut bool, err error) {
	return p.parse(text, maxValues)
}

func (p *Parser) parse(text string, maxValues int) (value *fastjson.Value, cut bool, err error) {
	if len(text) <= smallJSON {
		value, err = p.small.Parse(text)
		return value, false, err
	}
	text, cut = prune(text, maxValues)
	value, err = new(fastjson.Parser).Parse(text) // a new parser, so that a huge line's memory is not kept
	return value, cut, err
}

// prune drops nested values once there are too many. The outermost object keeps its own fields.
func prune(text string, maxValues int) (pruned string, cut bool) {
	var kept, closers []byte
	from, values := 0, 0 // from is where the text to keep starts, or -1 while values are dropped
	for i := 0; i < len(text) && values < 2*maxValues; i++ {
		switch c := text[i]; c {
		case '"':
			if i = ascii.ClosingQuote(text, i); i < 0 {
				i = len(text)
			}
		case '{', '[':
			closers = append(closers, c+2) // in ASCII, the closing bracket
			if from >= 0 || len(closers) > fastjson.MaxDepth {
				values++
			}
		case '}', ']':
			closers = closers[:max(0, len(closers)-1)]
			if from < 0 && len(closers) == 1 {
				from = i + 1
			}
		case ',':
			if from < 0 {
				continue
			}
			values++
			if values > maxValues && len(closers) > 1 {
				kept, from = append(kept, text[from:i]...), -1
				for depth := len(closers) - 1; depth > 0; depth-- {
					kept = append(kept, closers[depth])
				}
			}
		}
	}
	switch {
	case values >= 2*maxValues || from < 0:
		return "", true
	case kept == nil:
		return text, false
	default:
		return View(append(kept, text[from:]...)), true
	}
}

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

// ParseModule takes a module's record apart. A broken record becomes the message, so that it is not lost.
func (p *Parser) ParseModule(line string) Entry {
	record, _, err := p.parse(line, maxModuleValues)
	if err != nil || record.GetStringBytes("message") == nil {
		return Entry{Message: line}
	}
	text := func(key string) string { return View(record.GetStringBytes(key)) }
	// Other tools turn whole numbers into floats or strings on the way.
	number := func(key string) int64 {
		return int64(cmp.Or(record.GetFloat64(key), fastfloat.ParseBestEffort(text(key))))
	}
	e := Entry{
		Function: text("function"), File: text("filename"), Line: int(number("line_number")),
		micros: number("ts"), Message: text("message"), record: record,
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

// Trace gives the frames of a module's record, in new strings.
func (e *Entry) Trace() (frames []string) {
	for _, frame := range e.record.GetArray("trace") {
		place, name := string(frame.GetStringBytes("module_name")), string(frame.GetStringBytes("func_name"))
		frames = append(frames, text.Join(" :: ", place, name))
	}
	return frames
}
