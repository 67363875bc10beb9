package patterns

import (
	"regexp"

	"sidenote/patterns/internal/template"
)

// formatToken matches a doubled brace, a row of placeholders, a lone brace or other text.
var formatToken = regexp.MustCompile(`\{\{|\}\}|(?:\{(?:[^{}][^}]*)?\})+|[{}]|[^{}]+`)

// PatternOf turns a message written like a Rust format string into its messagePattern: `{...}` is a placeholder, `{{`
// and `}}` are braces. Adjacent placeholders are merged, since nothing tells where the first ends.
func PatternOf(message string) string {
	return formatToken.ReplaceAllStringFunc(message, func(token string) string {
		switch {
		case token == "{{" || token == "}}":
			return regexp.QuoteMeta(token[:1])
		case token[0] == '{' && len(token) > 1:
			return template.Placeholder
		default:
			return regexp.QuoteMeta(token)
		}
	})
}
