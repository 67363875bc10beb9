package dialect

import (
	"strings"
)

// Escape starts a terminal's control sequence.
const Escape = '\x1b'

// Uncoloured gives a text without its colour codes, and the erase-line code that Compose puts before them. Other
// sequences stay, since no logger writes them. Only a text that has an escape is copied, into the buffer.
func Uncoloured(buffer *[]byte, text string) string {
	if strings.IndexByte(text, Escape) < 0 {
		return text
	}
	plain := (*buffer)[:0]
	for text != "" {
		if text[0] != Escape {
			at := strings.IndexByte(text, Escape)
			if at < 0 {
				break
			}
			plain, text = append(plain, text[:at]...), text[at:]
		}
		end := 2
		for end < len(text) && text[end]-'0' <= ';'-'0' {
			end++
		}
		if end < len(text) && text[1] == '[' && (text[end] == 'm' || text[end] == 'K') {
			text = text[end+1:]
		} else {
			plain, text = append(plain, Escape), text[1:]
		}
	}
	*buffer = append(plain, text...)
	return TrimEnd(View(*buffer))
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
