// Package scrub takes out of a log's text what should not be passed on or matched.
package scrub

import "strings"

// Escape starts a terminal's control sequence.
const Escape = '\x1b'

// Colour appends text to dst without its colour codes, and the erase-line code
// that Compose puts before them. Other control sequences stay, since no logger writes them.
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
