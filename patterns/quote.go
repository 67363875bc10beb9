package patterns

import "sidenote/internal/text"

// Quote fills each `{{name}}` of a piece of advice with value(name), or with `<name>` if there is no value.
// It also writes `<name>` in a code span that holds anything else, because text from a log must never become
// part of a command to be pasted.
func Quote(advice string, value func(name string) string) string {
	return string(text.ParseAdvice(advice).Append(nil, value))
}
