package patterns

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A class orders matches before their position does.
type class uint8

const (
	rejected  class = iota
	detail          // follows a final record
	wrapping        // passes another error on
	doubtful        // generic, with no support
	plausible       // generic and supported, but with less to say than its context
	certain
)

// maxMatches bounds the matches of one text, since they are compared in pairs.
const maxMatches = 200

// listMarker opens SpacetimeDB's list of several errors, one a line.
const listMarker = "Errors occurred:\n"

const outsideList = math.MaxInt

// rank drops the matches that do not hold up and orders the rest, in place.
func rank(matches []Match, text string, context Context) []Match {
	list := strings.Index(text, listMarker)
	listed := func(m *Match) bool { return list >= 0 && m.start() >= list+len(listMarker) }
	matches = slices.DeleteFunc(matches, func(m Match) bool {
		return m.isCoincidence(text, context) || listed(&m) && m.straddles(text, "\n\n")
	})
	slices.SortFunc(matches, func(a, b Match) int { return compareClaims(&b, &a, context) })
	matches = dropRivals(matches)
	slices.SortStableFunc(matches, func(a, b Match) int { return a.start() - b.start() })

	for i := range matches {
		m := &matches[i]
		m.item = outsideList
		if listed(m) {
			m.item = strings.LastIndexByte(text[:m.start()], '\n')
		}
		m.trimOpenStart(text, matches[:i])
		m.classify(text, context, matches[:i])
	}
	matches = slices.DeleteFunc(matches, func(m Match) bool { return m.class == rejected })
	// A chain of errors ends with its root cause.
	slices.SortStableFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.class, a.class), cmp.Compare(a.item, b.item), b.start()-a.start())
	})
	return matches
}

// isGeneric also holds for the words of a panic where nothing panicked.
func (m *Match) isGeneric(context Context) bool {
	return m.rule.generic || m.Record.Builtin && m.Record.Generic == nil && m.Record.ErrorType == "panic" && context.Logged
}

// isCoincidence reports whether a built-in record's common words are someone else's.
func (m *Match) isCoincidence(text string, context Context) bool {
	return m.Record.Builtin && m.isGeneric(context) && (context.Module || !m.fillsClause(text))
}

// compareClaims says which of two matches has the better claim to the same words.
func compareClaims(a, b *Match, context Context) int {
	if byWeight := a.rule.weight - b.rule.weight; byWeight != 0 {
		return byWeight
	}
	tieBreakers := func(m *Match) (score int) {
		here := m.rule.standsIn(context.File)
		for _, holds := range [...]bool{!m.Record.Builtin, here, here && m.Record.LineNumber == context.Line, m.Record.Only != ""} {
			if score <<= 1; holds {
				score++
			}
		}
		return score
	}
	return cmp.Or(tieBreakers(a)-tieBreakers(b), a.rule.order-b.rule.order, b.start()-a.start())
}

// dropRivals keeps, of matches ordered by claim, those whose words are mostly their own.
func dropRivals(matches []Match) []Match {
	kept := matches[:0]
	for _, m := range matches {
		own, taken := 0, 0
		for _, span := range m.Fixed {
			own += span.End - span.Start
			for i := range kept {
				for _, other := range kept[i].Fixed {
					taken += max(0, min(span.End, other.End)-max(span.Start, other.Start))
				}
			}
		}
		if (taken == 0 || 2*taken < own) && len(kept) < maxMatches {
			kept = append(kept, m)
		}
	}
	return kept
}

// classify judges a match by its context and by the matches that start before it.
func (m *Match) classify(text string, context Context, before []Match) {
	generic := m.isGeneric(context)
	supported := !generic || m.rule.standsIn(context.File) || m.standsAlone(text, context)
	isDetail, advised := false, false
	for i := range before {
		outer := &before[i]
		if outer.class == rejected || !m.Record.Builtin && outer.Record.Builtin && outer.Record.Role == Final {
			continue
		}
		if outer.quotes(text, m) {
			return
		}
		sameError := outer.item == outsideList || outer.item == m.item
		harmless := outer.Record.Severity == Info && m.Record.Severity == Info // either may then speak
		isDetail = isDetail || outer.Record.Role == Final && outer.class >= doubtful && sameError && !harmless
		advised = advised || outer.class == certain && outer.Record.Advice == "specific"
		supported = supported || outer.vouches() && m.fillsClause(text)
	}
	m.Doubtful = !supported || m.Record.Role == Wrapper
	switch {
	case isDetail && generic, !supported && context.Routine && m.Record.Builtin:
		m.class = rejected
	case isDetail:
		m.class = detail
	case m.Record.Role == Wrapper:
		m.class = wrapping
	case !supported:
		m.class = doubtful
	case generic && advised && m.Record.Advice == "family":
		m.class = plausible
	default:
		m.class = certain
	}
}

// vouches reports whether what follows this match is likely to be of the same
// origin. A wrapper that is marked generic relays anyone's text.
func (m *Match) vouches() bool {
	if m.class == wrapping {
		return m.Record.Generic == nil || !*m.Record.Generic
	}
	return m.class >= plausible
}

// standsAlone reports whether common words are all that a known writer had to say.
func (m *Match) standsAlone(text string, context Context) bool {
	if m.rule.shape.OpenStart {
		return false
	}
	if !m.Record.Builtin {
		return m.fillsClause(text) && (context.Logged || context.Module)
	}
	return m.start() == 0 && context.Logged && !context.Routine
}
