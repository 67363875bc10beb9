package patterns

import (
	"strings"
	"unicode"
)

// maxQuoted bounds a value that advice quotes, in characters.
const maxQuoted = 80

// Quote fills each `{{name}}` of a piece of advice with value(name), or with `<name>` if there is no value.
// It also writes `<name>` in a code span that holds anything else, because text from a log must never become
// part of a command to be pasted.
func Quote(advice string, value func(name string) string) string {
	if !strings.Contains(advice, "{{") {
		return advice
	}
	var out strings.Builder
	out.Grow(len(advice) + maxQuoted/2)
	for inCode := false; ; {
		before, after, opened := strings.Cut(advice, "{{")
		name, rest, closed := strings.Cut(after, "}}")
		if !opened || !closed {
			return out.String() + advice
		}
		inCode = inCode != (strings.Count(before, "`")%2 == 1)
		out.WriteString(before)
		alone := strings.HasSuffix(before, "`") && strings.HasPrefix(rest, "`")
		if !isName(name) {
			out.WriteString("{{")
			rest = after
		} else if text := value(name); text != "" && (alone || !inCode) {
			writeQuoted(&out, text)
		} else {
			out.WriteString("<" + name + ">")
		}
		advice = rest
	}
}

// isQuotable reports whether a value is short, printable ASCII and without a backtick.
func isQuotable(text string) bool {
	for i := range len(text) {
		if c := text[i]; i == maxQuoted || c < ' ' || c > '~' || c == '`' {
			return false
		}
	}
	return true
}

// writeQuoted keeps a value short, on one line and unable to open a code span.
func writeQuoted(out *strings.Builder, text string) {
	if isQuotable(text) {
		out.WriteString(text)
		return
	}
	count := 0
	for _, r := range text {
		count++
		if count > maxQuoted {
			out.WriteRune('…')
			return
		}
		if r == '`' {
			r = '\''
		} else if unicode.IsControl(r) {
			r = ' '
		}
		out.WriteRune(r)
	}
}
