package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxMarks bounds the marks and joiners on one letter. No script needs as many.
const maxMarks = 8

// Printable spells out the characters that could steer a terminal or reorder its text, and clips a stack of marks,
// which would cover other lines. Newlines, tabs and the joiners that Persian and emoji need stay.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, func(r rune) bool { return steers(r) || isMark(r) }) {
		return text
	}
	var out strings.Builder
	marks := 0
	for _, r := range text {
		if marks++; !isMark(r) {
			marks = 0
		}
		switch {
		case steers(r) && r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case steers(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		case marks <= maxMarks:
			out.WriteRune(r)
		case marks == maxMarks+1:
			out.WriteString(ellipsis)
		}
	}
	return out.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' ||
		r >= 0x600 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func isMark(r rune) bool { return r >= 0x300 && unicode.In(r, unicode.M, unicode.Cf) }

// AppendPrintableJSON appends JSON with DEL and the C1 controls escaped. JSON allows
// them raw, and a terminal would obey them.
func AppendPrintableJSON(dst, line []byte) []byte {
	if bytes.IndexByte(line, 0xc2) < 0 && bytes.IndexByte(line, 0x7f) < 0 {
		return append(dst, line...)
	}
	for _, r := range string(line) {
		if 0x7f <= r && r <= 0x9f {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}
