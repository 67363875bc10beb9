// Package scrub takes out of a log's text what should not be passed on or matched.
package scrub

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// Escape starts a terminal's control sequence.
const Escape = '\x1b'

// Colour appends text to dst without its colour codes, and the erase-line code
// that Compose puts before them. Other sequences stay, since no logger writes them.
func Colour(dst []byte, text string) []byte {
	for {
		at := 0
		if text != "" && text[0] != Escape {
			if at = strings.IndexByte(text, Escape); at < 0 {
				return append(dst, text...)
			}
			dst = append(dst, text[:at]...)
		}
		if text == "" {
			return dst
		}
		end := at + 2
		for end < len(text) && text[end]-'0' <= ';'-'0' {
			end++
		}
		if end < len(text) && text[at+1] == '[' && (text[end] == 'm' || text[end] == 'K') {
			text = text[end+1:]
		} else {
			dst, text = append(dst, Escape), text[at+1:]
		}
	}
}

// Uncoloured gives a line without its colour codes. Only a line that has some is copied, into the buffer.
func Uncoloured(buffer *[]byte, line string) string {
	if strings.IndexByte(line, Escape) < 0 {
		return line
	}
	*buffer = Colour((*buffer)[:0], line)
	return dialect.TrimEnd(dialect.View(*buffer))
}

// escapeSpellings are how syslog, pagers, consoles and JSON show the escape character. Others drop the character.
var escapeSpellings = []string{"#033", "^[", "←", "␛", "\ufffd", "ESC", `\u001b`, `\x1b`, `\033`, `\e`}

// SpeltColour appends text to dst without the colour codes whose escape character is spelt out or missing.
func SpeltColour(dst []byte, text string) []byte {
	for from := 0; ; {
		at := strings.IndexByte(text[from:], '[')
		if at < 0 {
			return append(dst, text...)
		}
		at += from
		rest := strings.TrimLeft(text[at+1:], "0123456789;")
		if len(rest) == len(text[at+1:]) || !strings.HasPrefix(rest, "m") {
			from = at + 1
			continue
		}
		before := text[:at]
		for _, spelling := range escapeSpellings {
			before = strings.TrimSuffix(before, spelling)
		}
		dst, text, from = append(dst, before...), rest[1:], 0
	}
}
