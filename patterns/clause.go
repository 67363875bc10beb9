package patterns

import (
	"slices"
	"strings"

	"sidenote/internal/ascii"
	"sidenote/internal/text"
)

// fillsClause reports whether a match is a whole statement, rather than some words from the middle of another.
// "Table is full" fills a clause of "insert: Table is full (id 7)", but not of "the Table is full of players".
func (m *Match) fillsClause(message string) bool {
	return !m.crosses(message, "\n") &&
		(m.rule.pattern.OpenStart || clauseStartsAfter(message[:m.start()])) &&
		(m.rule.pattern.OpenEnd || clauseEndsBefore(message[m.end():]))
}

// crosses reports whether the matched text holds this line break, although the record's message is one line.
func (m *Match) crosses(message, lineBreak string) bool {
	return strings.Contains(message[m.start():m.end()], lineBreak) &&
		!slices.ContainsFunc(m.rule.pattern.Fixed, func(piece string) bool { return strings.Contains(piece, "\n") })
}

func clauseStartsAfter(message string) bool {
	trimmed := ascii.Blanks.TrimRight(message)
	if trimmed == "" {
		return true
	}
	last := trimmed[len(trimmed)-1]
	if len(trimmed) < len(message) { // as in "failed: ", "[db] " or JavaScript's "Uncaught "
		return strings.IndexByte("\n:].;", last) >= 0 || strings.HasSuffix(trimmed, "Uncaught")
	}
	return strings.IndexByte("\n:([=\"'`", last) >= 0 // as in "Err(" or "reason="
}

func clauseEndsBefore(message string) bool {
	if message == "" || strings.IndexByte("\n:.,;!)]\"'`", message[0]) >= 0 {
		return true
	}
	// A remark in brackets, an identity or a field may follow a message: " (id 7)", " @c200", " table=7".
	rest, spaced := strings.CutPrefix(message[:min(len(message), 40)], " ")
	key, _, isField := strings.Cut(rest, "=")
	return spaced && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "@") || isField && text.IsName(key))
}
