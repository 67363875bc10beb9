package patterns

import (
	"regexp"
	"strings"
	"unicode"

	"sidenote/internal/text"
	"sidenote/patterns/internal/template"
)

// PatternOf turns a message written like a Rust format string into its messagePattern: `{...}` is a placeholder, `{{`
// and `}}` are braces. Adjacent placeholders are merged, since nothing tells where the first ends.
func PatternOf(message string) string {
	fixed, _ := splitFormat(message)
	for i, piece := range fixed {
		fixed[i] = regexp.QuoteMeta(strings.ReplaceAll(strings.ReplaceAll(piece, "{{", "{"), "}}", "}"))
	}
	return strings.Join(fixed, template.Placeholder)
}

// splitFormat gives the text around such a message's placeholders, and their names. It reads `{table}`, `{row:?}` and
// `${this.name}`. A placeholder without a name gives "".
func splitFormat(message string) (fixed, names []string) {
	for at := 0; ; {
		_, after, _ := strings.Cut(message[at:], "{")
		start := len(message) - len(after) - 1
		if strings.HasPrefix(after, "{") {
			at = start + len("{{")
			continue
		}
		inside, rest, closed := strings.Cut(after, "}")
		if !closed {
			return append(fixed, message), names
		}
		name, _, _ := strings.Cut(inside, ":")
		name = name[strings.LastIndexByte(name, '.')+1:]
		if !text.IsName(name) || unicode.IsDigit(rune(name[0])) {
			name = ""
		}
		if start > 0 || names == nil { // else it touches the placeholder before it
			fixed, names = append(fixed, message[:start]), append(names, name)
		}
		message, at = rest, 0
	}
}

// Quote fills each `{{name}}` of a piece of advice with value(name), or with `<name>` if there is no value.
// It also writes `<name>` in a code span that holds anything else, because text from a log must never become
// part of a command to be pasted.
func Quote(advice string, value func(name string) string) string {
	return string(text.ParseAdvice(advice).Append(nil, value))
}
