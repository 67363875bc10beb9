package patterns

import (
	"regexp"
	"strings"

	"sidenote/patterns/internal/template"
)

// PatternOf turns a message written like a Rust format string into its messagePattern: `{...}` is a placeholder, `{{`
// and `}}` are braces. Adjacent placeholders are merged, since nothing tells where the first ends.
func PatternOf(message string) string {
	if !strings.Contains(message, "{") && !strings.Contains(message, "}") {
		return regexp.QuoteMeta(message)
	}
	var pattern strings.Builder
	pattern.Grow(len(message) + len(template.Placeholder))
	inPlaceholder := false
	for message != "" {
		fixed, size := message, len(message)
		switch brace := strings.IndexAny(message, "{}"); {
		case brace > 0:
			fixed, size = message[:brace], brace
		case strings.HasPrefix(message, "{{"), strings.HasPrefix(message, "}}"):
			fixed, size = message[:1], 2
		case message[0] == '{' && strings.Contains(message, "}"):
			fixed, size = "", strings.IndexByte(message, '}')+1
		case brace == 0:
			fixed, size = message[:1], 1
		}
		if fixed == "" && !inPlaceholder {
			pattern.WriteString(template.Placeholder)
		}
		pattern.WriteString(regexp.QuoteMeta(fixed))
		inPlaceholder, message = fixed == "", message[size:]
	}
	return pattern.String()
}
