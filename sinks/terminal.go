package sinks

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"sidenote/patterns"
)

// A Terminal says how text for people is laid out.
type Terminal struct {
	Colour bool
	// Width is where prose is wrapped. Zero leaves it unwrapped.
	Width int
}

// The styles, as parameters of a colour code.
const (
	bold = "1"
	dim  = "2"
	help = "1;32"
)

// SeverityStyle is the style in which [Terminal.Paint] shows a severity.
func SeverityStyle(severity patterns.Severity) string {
	return [...]string{dim, "1;36", "1;33", "1;31", "1;35"}[severity]
}

// Paint gives text in a style, with its control characters made visible.
func (t Terminal) Paint(style, text string) string {
	if text = Printable(text); t.Colour && text != "" {
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	return text
}

// Wrap gives prose as printable lines that fit after indent columns. All but
// the first are indented. A code span is never broken, so that it can be copied.
func (t Terminal) Wrap(text string, indent int) string {
	var out strings.Builder
	newline := "\n" + strings.Repeat(" ", indent)
	for i, paragraph := range strings.Split(Printable(text), "\n") {
		if i > 0 {
			out.WriteString(newline)
		}
		column, words := indent, strings.Split(paragraph, " ")
		for first := true; len(words) > 0; first = false {
			n, ticks := 1, strings.Count(words[0], "`")
			for ; ticks%2 == 1 && n < len(words); n++ {
				ticks += strings.Count(words[n], "`")
			}
			word := strings.Join(words[:n], " ")
			width := uniseg.StringWidth(word)
			if !first && t.Width > 0 && column+1+width > t.Width {
				out.WriteString(newline)
				column = indent
			} else if !first {
				out.WriteByte(' ')
				column++
			}
			out.WriteString(word)
			column, words = column+width, words[n:]
		}
	}
	return out.String()
}

// Printable spells out the characters that could steer a terminal or reorder
// its text. Newlines and tabs stay.
func Printable(text string) string {
	steers := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x600 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, steers) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !steers(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}
