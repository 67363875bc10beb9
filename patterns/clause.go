package patterns

import (
	"slices"
	"strings"
)

// fillsClause reports whether a match is a whole statement, rather than some
// words from the middle of another.
func (m *Match) fillsClause(text string) bool {
	shape := m.rule.shape
	return !m.straddles(text, "\n") && (shape.OpenStart || opensClause(text[:m.start()])) && (shape.OpenEnd || closesClause(text[m.end():]))
}

// straddles reports whether a one-line message has been found across this break.
func (m *Match) straddles(text, lineBreak string) bool {
	return strings.Contains(text[m.start():m.end()], lineBreak) &&
		!slices.ContainsFunc(m.rule.shape.Fixed, func(piece string) bool { return strings.Contains(piece, "\n") })
}

func opensClause(before string) bool {
	trimmed := strings.TrimRight(before, " \t")
	if trimmed == "" {
		return true
	}
	last := trimmed[len(trimmed)-1]
	if len(trimmed) < len(before) {
		return strings.IndexByte("\n:].;", last) >= 0 || strings.HasSuffix(trimmed, "Uncaught")
	}
	return strings.IndexByte("\n:([=\"'`", last) >= 0
}

func closesClause(after string) bool {
	if after == "" || strings.IndexByte("\n:.,;!)]\"'`", after[0]) >= 0 {
		return true
	}
	// What may follow a message: a remark in brackets, an identity or a field.
	rest, spaced := strings.CutPrefix(after[:min(len(after), 40)], " ")
	key, _, isField := strings.Cut(rest, "=")
	return spaced && (strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "@") || isField && isName(key))
}

// errorNames are the captures that hold an error even when they are quoted.
var errorNames = []string{"e", "err", "error", "source", "cause", "reason", "msg", "message", "1"}

// quotes reports whether inner is only part of a quoted value, such as a table's name.
func (m *Match) quotes(text string, inner *Match) bool {
	if m.Record.Role == Wrapper || m.class < plausible {
		return false
	}
	for i, value := range m.Captures {
		if value.Start > 0 && value.Start <= inner.start() && inner.end() <= value.End && value.End < len(text) {
			mark := text[value.Start-1]
			return mark == text[value.End] && strings.IndexByte("\"'`", mark) >= 0 && !slices.Contains(errorNames, m.Names[i])
		}
	}
	return false
}

// trimOpenStart moves a leading capture's start past the wrappers on its line.
func (m *Match) trimOpenStart(text string, before []Match) {
	if !m.rule.shape.OpenStart {
		return
	}
	value := &m.Captures[0]
	start := value.Start
	for i := range before {
		for _, span := range before[i].Fixed {
			if span.End < value.End {
				start = max(start, span.End)
			}
		}
	}
	rest := strings.TrimLeft(text[start:value.End], ": \t")
	if label, after, ok := strings.Cut(rest, ": "); ok && (strings.EqualFold(label, "error") || strings.Trim(label, "0123456789") == "") {
		rest = after // `Error: ` on stderr, or the number of a cause
	}
	if rest != "" {
		value.Start = value.End - len(rest)
	}
}
