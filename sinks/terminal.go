package sinks

import (
	"strings"

	"github.com/rivo/uniseg"

	"sidenote/internal/text"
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
	Bold  = "1"
	Dim   = "2"
	Green = "1;32"
)

// SeverityStyle is the style in which [Terminal.Paint] shows a severity.
func SeverityStyle(severity patterns.Severity) string {
	return [...]string{Dim, "1;36", "1;33", "1;31", "1;35"}[severity]
}

// Paint gives text in a style, which may be "". It spells out control characters and newlines,
// so that a name from a log cannot pose as further lines.
func (t Terminal) Paint(style, words string) string {
	words = text.Printable(strings.ReplaceAll(words, "\n", `\n`))
	if !t.Colour || style == "" || words == "" {
		return words
	}
	return "\x1b[" + style + "m" + words + "\x1b[0m"
}

// Note gives a labelled line under a message, or nothing if there is nothing to say.
func (t Terminal) Note(style, label, prose string) string {
	if prose == "" {
		return ""
	}
	return t.Paint(Dim, "   = ") + t.Paint(style, label+": ") + t.Wrap(prose, len("   = : ")+len(label)) + "\n"
}

// Wrap gives prose as printable lines that fit after indent columns. All but
// the first are indented. A code span is never broken, so that it can be copied.
func (t Terminal) Wrap(prose string, indent int) string {
	var out strings.Builder
	newline := "\n" + strings.Repeat(" ", indent)
	for i, paragraph := range strings.Split(text.Printable(prose), "\n") {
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
