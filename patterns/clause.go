package patterns

import (
	"slices"
	"strings"
)

// fillsClause reports whether a match is a whole statement, rather than some words from the middle of another.
// "Table is full" fills a clause of "insert: Table is full (id 7)", but not of "the Table is full of players".
func (m *Match) fillsClause(text string) bool {
	shape := m.rule.shape
	return !m.crosses(text, "\n") &&
		(shape.OpenStart || clauseStartsAfter(text[:m.start()])) &&
		(shape.OpenEnd || clauseEndsBefore(text[m.end():]))
}

// crosses reports whether a message of one line has been found with this line break inside it.
func (m *Match) crosses(text, lineBreak string) bool {
	return strings.Contains(text[m.start():m.end()], lineBreak) &&
		!slices.ContainsFunc(m.rule.shape.Fixed, func(piece string) bool { return strings.Contains(piece, "\n") })
}

func clauseStartsAfter(text string) bool {
	trimmed := strings.TrimRight(text, " \t")
	if trimmed == "" {
		return true
	}
	last := trimmed[len(trimmed)-1]
	if len(trimmed) < len(text) { // as in "failed: ", "[db] " or JavaScript's "Uncaught "
		return strings.IndexByte("\n:].;", last) >= 0 || strings.HasSuffix(trimmed, "Uncaught")
	}
	return strings.IndexByte("\n:([=\"'`", last) >= 0 // as in "Err(" or "reason="
}

func clauseEndsBefore(text string) bool {
	if text == "" || strings.IndexByte("\n:.,;!)]\"'`", text[0]) >= 0 {
		return true
	}
	// A remark in brackets, an identity or a field may follow a message: " (id 7)", " @c200", " table=7".
	rest, spaced := strings.CutPrefix(text[:min(len(text), 40)], " ")
	key, _, isField := strings.Cut(rest, "=")
	return spaced && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "@") || isField && isName(key))
}
