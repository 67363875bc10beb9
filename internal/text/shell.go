package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[\w/][\w/.-]*$`)

// ShellWord makes a path one word of POSIX shell. A character that a terminal would act on is written as an escape.
func ShellWord(path string) string {
	switch {
	case plainWord.MatchString(path):
		return path
	case !utf8.ValidString(path) || Printable(path) != path || strings.ContainsAny(path, "\n\t"):
		if strings.HasSuffix(path, "\n") { // which the shell would strip
			path += "/."
		}
		return `"$(printf '` + Octal([]byte(path)) + `')"`
	default:
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
}

// Octal writes bytes as printf's escapes.
func Octal(data []byte) string {
	var escapes strings.Builder
	for _, b := range data {
		fmt.Fprintf(&escapes, `\%03o`, b)
	}
	return escapes.String()
}
