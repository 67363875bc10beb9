package annotator

import (
	"slices"
	"strings"

	"sidenote/internal/ascii"
	"sidenote/internal/cues"
)

// A template covers at most so much of a message.
const (
	maxTemplateLines = 8
	maxTemplateLine  = 512
)

// appendTemplate guesses the format string behind a message, in the syntax of
// [patterns.PatternOf]: quoted text, the values of fields, paths and words with
// a digit become `{}`, and a backtrace is left out. Its pattern matches the
// message, and messages with equal templates have equal fingerprints.
func appendTemplate(dst []byte, message string) []byte {
	lines := 0
	for line := range strings.Lines(message) {
		line = ascii.White.TrimLeft(ascii.White.TrimRight(line))
		if line == "" {
			continue
		}
		if lines > 0 && startsBacktrace(line) || lines == maxTemplateLines {
			break
		}
		lines++
		if lines > 1 {
			dst = append(dst, '\n')
		}
		var whole bool
		dst, whole = appendLineTemplate(dst, line)
		if !whole {
			break
		}
	}
	return dst
}

var backtraceOpening = slices.Concat(cues.Frame, cues.Cue{"at ", "in ", "note: ", "stack backtrace", "Stack backtrace"})

func startsBacktrace(line string) bool {
	return backtraceOpening.Starts(line) ||
		strings.HasPrefix(strings.TrimLeft(line, "0123456789: "), "x") && strings.Contains(line, " 0x")
}

func appendLineTemplate(dst []byte, line string) (_ []byte, whole bool) {
	start := len(dst)
	for at := 0; at < len(line); {
		c, end := line[at], at+1
		switch {
		case len(dst)-start > maxTemplateLine:
			return dst, false
		case isWordByte(c) || c == '-' && end < len(line) && isWordByte(line[end]):
			for continuesWord(line[end:]) {
				end++
			}
			word := line[at:end]
			if isValue(word) || at > 0 && line[at-1] == '=' {
				word = "{}"
			}
			dst = append(dst, word...)
		default:
			dst = append(dst, c)
			if c == '{' || c == '}' {
				dst = append(dst, c)
			}
			if length := quotedLength(line, at); length > 0 {
				dst, end = append(dst, '{', '}', c), end+length+1
			}
		}
		at = end
	}
	return dst, true
}

// quotedLength is the length of the quoted text that opens at this position, or 0.
func quotedLength(line string, at int) int {
	quote := line[at]
	if quote != '"' && quote != '`' && quote != '\'' || at > 0 && isWordByte(line[at-1]) {
		return 0
	}
	return max(0, ascii.ClosingQuote(line, at)-at-1)
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '/' || c == '\\' || c >= 0x80
}

// continuesWord also takes a dot, a hyphen or an @ that stands inside a word.
func continuesWord(rest string) bool {
	return rest != "" && isWordByte(rest[0]) ||
		len(rest) > 1 && (rest[0] == '.' || rest[0] == '-' || rest[0] == '@') && isWordByte(rest[1])
}

func isValue(word string) bool {
	return strings.ContainsAny(word, `0123456789/\@`) || len(word) >= 8 && strings.Trim(word, "abcdef") == ""
}
