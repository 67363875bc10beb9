package syntax

import (
	"bytes"
	"regexp"
)

var (
	definition  = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define\b(?:.*\\\n)+.*`)
	macroSyntax = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")|#|\\(\n)`)
	directive   = regexp.MustCompile(`^\s*#\s*(if|el|endif)`)
)

// exposeMacros makes plain code of each #define of several lines. The grammar
// would take the body as one token, and misread what follows a comment in it.
func exposeMacros(source []byte) []byte {
	return definition.ReplaceAllFunc(source, func(macro []byte) []byte {
		_, body, _ := bytes.Cut(macro, []byte("define"))
		return macroSyntax.ReplaceAll(body, []byte("$1$2 ")) // strings stay; # and line joins go
	})
}

// firstBranches empties the lines of conditional directives, and of every
// branch but the first.
func firstBranches(source []byte) []byte {
	lines := bytes.Split(source, []byte("\n"))
	depth, hiddenAt := 0, 0
	for i, line := range lines {
		match := directive.FindSubmatch(line)
		if match != nil || hiddenAt > 0 {
			lines[i] = nil
		}
		switch {
		case match == nil:
		case string(match[1]) == "if":
			depth++
		case string(match[1]) == "endif":
			depth--
			if depth < hiddenAt {
				hiddenAt = 0
			}
		case hiddenAt == 0:
			hiddenAt = depth
		}
	}
	return bytes.Join(lines, []byte("\n"))
}
