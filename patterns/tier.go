package patterns

import (
	"slices"
	"strings"

	"sidenote/internal/ascii"
	"sidenote/internal/text"
)

// A tier says how well a match explains its entry. A higher tier ranks first, wherever it stands in the text.
type tier uint8

const (
	tierDropped     tier = iota
	tierDetail           // follows a record with the role Final
	tierWrapper          // only passes another error on
	tierUnsupported      // generic words, which anyone may have written
	tierVague            // says less than the specific advice of its context
	tierCertain
)

// judge gives a match's tier, and whether its confidence is low. The earlier matches have their tiers already.
func (r *ranking) judge(m *Match, earlier []Match) (_ tier, doubtful bool) {
	var isDetail, afterKnownError bool
	var context *Match // the nearest with specific advice
	for i := range earlier {
		outer := &earlier[i]
		if outer.tier == tierDropped || m.overridesFinal(outer) {
			continue
		}
		if m.isQuotedBy(outer, r.text) {
			return tierDropped, false
		}
		isDetail = isDetail || m.isDetailOf(outer)
		afterKnownError = afterKnownError || outer.supportsWhatFollows()
		if outer.tier == tierCertain && outer.Record.Advice == "specific" {
			context = outer
		}
	}
	// Generic words need support: some sign that the record's own program wrote them.
	generic := r.isGeneric(m)
	supported := !generic || r.isFromItsFile(m) || r.isWholeMessage(m) || afterKnownError && m.fillsClause(r.text)
	doubtful = !supported || m.Record.Role == Wrapper
	switch {
	case isDetail && generic: // may be a client's words
		return tierDropped, doubtful
	case !supported && r.context.BelowWarn && m.Record.Builtin: // a healthy line must not become a problem
		return tierDropped, doubtful
	case isDetail:
		return tierDetail, doubtful
	case m.Record.Role == Wrapper:
		return tierWrapper, doubtful
	case !supported:
		return tierUnsupported, doubtful
	case context != nil && m.yieldsTo(context, generic):
		return tierVague, doubtful
	default:
		return tierCertain, doubtful
	}
}

// yieldsTo reports whether a match says less than a context with specific advice. Generic words say less if they have
// family advice or are another subsystem's: after "failed to initialize control db", "Unsupported: {}" is not about
// SQL. Family advice says less if the context is the same fault, or is a harmless record of the same subsystem.
func (m *Match) yieldsTo(context *Match, generic bool) bool {
	inner, outer := m.Record, context.Record
	sameSubsystem := inner.Subsystem == outer.Subsystem
	if inner.Advice != "family" {
		return generic && inner.Builtin && outer.Builtin && !sameSubsystem
	}
	return generic || inner.IsSameFault(outer) || sameSubsystem && outer.Severity == Info && inner.Severity < Critical
}

// overridesFinal reports whether a user's record follows a built-in final record. The user's record then does not count
// as its detail. The node's "reducer failed: {text}" is final, but the user knows better what the game's "name taken"
// means there.
func (m *Match) overridesFinal(outer *Match) bool {
	return !m.Record.Builtin && outer.Record.Builtin && outer.Record.Role == Final
}

// errorCaptures are the names of captures that hold an error even when they are in quotes.
var errorCaptures = []string{"e", "err", "error", "source", "cause", "reason", "msg", "message", "1"}

// isQuotedBy reports whether a match lies in a quoted value of another. In "no table named `disk full`", "disk full"
// is a name, and no cause.
func (m *Match) isQuotedBy(outer *Match, text string) bool {
	if outer.Record.Role == Wrapper || outer.tier < tierVague {
		return false
	}
	for i, value := range outer.Captures {
		if value.Start > 0 && value.Start <= m.start() && m.end() <= value.End && value.End < len(text) {
			opening, closing := text[value.Start-1], text[value.End]
			inQuotes := opening == closing && strings.IndexByte("\"'`", opening) >= 0
			return inQuotes && !slices.Contains(errorCaptures, outer.Names[i])
		}
	}
	return false
}

// isDetailOf reports whether a match follows a final record in the same error, as "connection reset" does in "the
// client went away: connection reset". If both are harmless, the later match may still lead.
func (m *Match) isDetailOf(outer *Match) bool {
	sameError := outer.listItem == notListed || outer.listItem == m.listItem
	bothHarmless := outer.Record.Severity == Info && m.Record.Severity == Info
	return outer.Record.Role == Final && outer.tier >= tierUnsupported && sameError && !bothHarmless
}

// supportsWhatFollows reports whether the text after this match is likely to be from the same program, as
// "Table is full" is in "could not insert the row: Table is full". A wrapper that is marked generic, such as
// "internal error: {e}", passes on anyone's text.
func (m *Match) supportsWhatFollows() bool {
	if m.tier == tierWrapper {
		return m.Record.Generic == nil || !*m.Record.Generic
	}
	return m.tier >= tierVague
}

// isWholeMessage reports whether generic words are all that a known writer had to say: "Table is full" at the start of
// a warning or an error of the node, or a user's record as a whole clause of a log.
func (r *ranking) isWholeMessage(m *Match) bool {
	switch {
	case m.rule.pattern.OpenStart:
		return false
	case m.Record.Builtin:
		return m.start() == 0 && r.context.Logged && !r.context.BelowWarn
	default:
		return m.fillsClause(r.text) && (r.context.Logged || r.context.Module)
	}
}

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
