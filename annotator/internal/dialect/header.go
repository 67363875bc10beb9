package dialect

import (
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"sidenote/internal/ascii"
	"sidenote/internal/text"
)

// An Entry is the fields of an entry's header, and its message. Its strings
// share the memory of the text that was parsed.
type Entry struct {
	Stamp    string // unparsed, since most entries never need their time
	micros   int64  // the time of a module's JSON record
	Function string
	File     string
	Line     int
	Message  string
	record   *fastjson.Value // a module's JSON record
}

// time gives the entry's own time, or zero.
func (e *Entry) time() time.Time {
	if e.micros != 0 {
		return FromMicros(e.micros)
	}
	return ParseStamp(e.Stamp)
}

// Parse takes an entry of any kind but [ModuleJSON] apart.
func Parse(kind Kind, text string) Entry {
	switch kind {
	case Node, Frame:
		return parseNode(text)
	case ModuleText:
		return parseModuleText(text)
	case Crash:
		return parseCrash(text)
	default:
		return Entry{Message: text}
	}
}

func cutStampAndLevel(text string) (stamp string, level Level, rest string) {
	if level = NodeLevel(text); level != 0 { // as most lines are
		return text[:nodeStampLength], level, text[levelEnd:]
	}
	stamp, rest = CutStamp(trimSpaces(text))
	level, rest = textLevels.cut(trimSpaces(rest))
	return stamp, level, rest
}

// parseNode reads `TIME LEVEL [SPANS: ]FILE:LINE: MESSAGE`.
func parseNode(text string) Entry {
	stamp, _, rest := cutStampAndLevel(text)
	rest = strings.TrimPrefix(rest, " ")
	e := Entry{Stamp: stamp, Message: rest}
	for range 2 {
		field, after := cutField(rest)
		if file, line := cutLine(field); strings.HasSuffix(file, ".rs") && isPath(file) {
			e.File, e.Line, e.Message = file, line, after
			break
		}
		if name, _, _ := strings.Cut(field, "{"); strings.IndexByte(name, ' ') >= 0 {
			break // a sentence, not spans
		}
		rest = after
	}
	return e
}

// isPlaceholder reports whether a name is what release 1.0 logs where there is no file.
func isPlaceholder(file string) bool { return file == "spacetimedb" || file == "external" }

// isPath allows spaces only in an absolute path, to tell a path from a sentence that ends in a path.
func isPath(s string) bool {
	return strings.IndexByte(s, ' ') < 0 || s[0] == '/' || s[1] == ':'
}

// cutField splits at the first colon that a space or the line's end follows.
// Without such a colon the field is empty.
func cutField(s string) (field, rest string) {
	for at := 0; ; at++ {
		i := strings.IndexByte(s[at:], ':')
		if i < 0 {
			return "", s
		}
		at += i
		if at+1 == len(s) || s[at+1] == ' ' || s[at+1] == '\n' {
			if strings.IndexByte(s[:at], '\n') >= 0 {
				return "", s
			}
			return s[:at], s[min(at+2, len(s)):]
		}
	}
}

// cutLine splits `FILE:LINE`. The file is empty if s is something else.
func cutLine(s string) (file string, line int) {
	colon := len(ascii.Digits.TrimRight(s)) - 1
	if digits := len(s) - colon - 1; colon < 1 || s[colon] != ':' || digits == 0 || digits > 9 {
		return "", 0
	}
	return s[:colon], int(leadingNumber(s[colon+1:]))
}

// parseModuleText reads `TIME LEVEL: [FUNCTION ][FILE:LINE]: MESSAGE`.
func parseModuleText(text string) Entry {
	stamp, level, rest := cutStampAndLevel(text)
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " ")
	e := Entry{Stamp: stamp, Message: rest}
	field, message := cutField(rest)
	function, location, both := strings.Cut(field, " ")
	if !both || !isFunction(function) {
		function, location = "", field
	}
	file, line := cutLine(location)
	isErrorType := strings.HasSuffix(field, "Error") || strings.HasSuffix(field, "Exception")
	switch {
	case file != "" && isPath(file):
		e.Function, e.File, e.Line, e.Message = function, file, line, message
	case field == "" || isPlaceholder(field):
		e.Message = message
	case level == Error && isFunction(field) && !isErrorType:
		e.Function, e.Message = field, message // the host, reporting what a function returned
	}
	return e
}

// isFunction allows the dots of a function in a namespace.
func isFunction(name string) bool {
	return text.IsName(strings.ReplaceAll(name, ".", "_")) && !strings.Contains("."+name+".", "..")
}

// parseCrash finds the place in `thread 'NAME' panicked at FILE:LINE:COLUMN:`.
func parseCrash(text string) Entry {
	e := Entry{Message: strings.TrimLeft(text, " ")}
	if _, rest, ok := strings.Cut(text, " panicked at"); ok {
		field, _ := cutField(strings.TrimLeft(rest, " \n"))
		fileAndLine, _ := cutLine(field)
		e.File, e.Line = cutLine(fileAndLine)
	}
	return e
}

// FromCrates drops what a build machine put before `crates/` in a path.
func FromCrates(path string) string {
	slashed := strings.ReplaceAll(path, `\`, "/")
	if strings.HasPrefix(slashed, "crates/") {
		return slashed
	}
	if i := strings.Index(slashed, "/crates/"); i >= 0 {
		return slashed[i+1:]
	}
	return path
}
