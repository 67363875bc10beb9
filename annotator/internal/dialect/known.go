package dialect

import (
	"strings"

	"sidenote/internal/ascii"
)

// A Header says how surely a text starts an entry, even in the middle of a line.
type Header uint8

// The headers, least sure first.
const (
	NoHeader Header = iota
	// wordHeader is `Error:`, which sentences have too.
	wordHeader
	// ShortHeader is the header of a crash, the banner's box, or a header without a time.
	ShortHeader
	// FullHeader has a time, a level and a place as SpacetimeDB writes them, or the node's name.
	FullHeader
)

// HeaderOf tells what header a text starts with.
func HeaderOf(text string) Header {
	if strings.HasPrefix(text, `{"`) {
		return headerOfJSON(text)
	}
	if NodeLevel(text) != 0 {
		return FullHeader
	}
	text = text[:min(len(text), 1024)]
	kind, _, starts := Classify(text)
	switch {
	case !starts:
		return NoHeader
	case kind == Node:
		e := parseNode(text)
		if e.File == "" {
			return NoHeader
		}
		if e.Stamp != "" {
			return FullHeader
		}
	case kind == ModuleText && !HasLoggerStamp(text):
		if parseModuleText(text).File == "" {
			return NoHeader
		}
	case kind == ModuleText, kind == Banner && !OpensBanner(text):
		return FullHeader
	case kind == Failure, kind == Plain:
		return wordHeader
	}
	return ShortHeader
}

// MaxPrefix bounds what may stand before an entry on its line.
const MaxPrefix = 512

// FindHeader gives the offset of the first header after a line's start, or 0.
func FindHeader(text string) (at int, header Header) {
	if strings.HasPrefix(text, `{"`) {
		return 0, NoHeader
	}
	for at = 1; at < min(len(text), MaxPrefix); at++ {
		if ascii.Alphanumeric[text[at-1]] || text[at] == ' ' {
			continue
		}
		if header = HeaderOf(text[at:]); header != NoHeader {
			return at, header
		}
	}
	return 0, NoHeader
}

func headerOfJSON(text string) Header {
	switch {
	case ModuleJSONLevel(text) != 0:
		return FullHeader
	case IsContainerRecord(text):
		return ShortHeader
	case strings.Contains(text, `"message"`) &&
		(strings.Contains(text, `"source":{"kind"`) || strings.Contains(text, `"line_number"`)):
		return ShortHeader
	default:
		return NoHeader
	}
}

// IsContainerRecord reports whether JSON starts as Docker stores a line.
func IsContainerRecord(text string) bool {
	return strings.HasPrefix(text, `{"log":"`) || strings.HasPrefix(text, `{"log": "`)
}

// MayBePrefix reports whether what looks like a line's header may be another
// program's time and level, or an indentation, before the real header.
func MayBePrefix(kind Kind, line string) bool {
	switch kind {
	case Node:
		return NodeLevel(line) == 0
	case ModuleText:
		return line[0] == ' ' || !HasLoggerStamp(line)
	default:
		return kind == Crash && line[0] == ' '
	}
}

// IsRecognised reports whether an entry's shape alone shows that SpacetimeDB or sidenote wrote it.
func IsRecognised(kind Kind, text string) bool {
	switch kind {
	case Plain, SpreadJSON, Withheld:
		unit, _ := CutUnit(text)
		return unit == UsualUnit
	case Node, ModuleText:
		return HeaderOf(text) != NoHeader
	case Banner:
		return !OpensBanner(text) // other programs draw boxes too
	default:
		return true
	}
}
