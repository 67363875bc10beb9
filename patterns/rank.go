package patterns

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"sidenote/internal/cues"
	"sidenote/internal/order"
)

// Several records can match one entry. Ranking picks the one that names the root cause, in four stages:
//
//  1. dropAccidental drops matches whose words are in the text by chance.
//  2. dropOverlapped keeps one match of each stretch of words.
//  3. assignTiers judges each match by the matches that start before it. Its rules are in tier.go.
//  4. rootCauseFirst orders the rest.
//
// Each rule is a function with an example, and has a test of its name in rank_test.go. After a change, also run the
// tests of ./builtin, which list the records that lose their own message, and keep docs/reference/records.md true.

// maxMatches bounds the matches of one text, since they are compared in pairs.
const maxMatches = 200

// ListStart gives the offset of the first error in a message's list of errors, which has one a line.
// Without a list, it gives the message's length.
func ListStart(message string) int {
	if _, list, _ := cues.List.Cut(message); strings.HasPrefix(list, "\n") {
		return len(message) - len(list) + 1
	}
	return len(message)
}

// notListed is the list item of a match that is in no such list.
const notListed = math.MaxInt

// A ranking is the text whose matches are being ranked.
type ranking struct {
	text    string
	context Context
	// listStart is where the first error of a list starts, or notListed.
	listStart int
}

// rank drops the matches that do not hold up and orders the rest, in place.
func (r *ranking) rank(matches []Match) []Match {
	matches = r.dropAccidental(matches)
	matches = r.dropOverlapped(matches)
	matches = r.assignTiers(matches)
	slices.SortStableFunc(matches, rootCauseFirst)
	return matches
}

// dropAccidental is stage 1.
func (r *ranking) dropAccidental(matches []Match) []Match {
	return slices.DeleteFunc(matches, func(m Match) bool {
		return r.isCoincidence(&m) || r.spansListItems(&m) || m.apart && slices.ContainsFunc(matches, m.isPartedBy)
	})
}

// isGeneric reports whether other programs could use a match's words too. That holds for a short pattern, such as
// "Table is full", and for the text of a built-in panic in an entry that is no panic.
func (r *ranking) isGeneric(m *Match) bool {
	record := m.Record
	return m.rule.generic || record.Builtin && record.Generic == nil && record.ErrorType == "panic" && r.context.Logged
}

// isCoincidence reports whether a built-in record's generic words are someone else's: they are in a module's log, or
// in the middle of a sentence, as "Table is full" is in "the poker Table is full of players".
func (r *ranking) isCoincidence(m *Match) bool {
	return m.Record.Builtin && r.isGeneric(m) && (r.context.Module || !m.fillsClause(r.text))
}

// spansListItems reports whether a match starts in one error of a list and ends in another, as
// "column {c} was removed" does in "column a was renamed\n\nindex b was removed".
func (r *ranking) spansListItems(m *Match) bool {
	return m.start() >= r.listStart && m.crosses(r.text, "\n\n")
}

// dropOverlapped is stage 2. It takes the matches strongest first, and keeps each that is not mostly covered.
func (r *ranking) dropOverlapped(matches []Match) []Match {
	slices.SortFunc(matches, func(a, b Match) int { return r.compareStrength(&b, &a) })
	kept := matches[:0]
	for _, m := range matches {
		if len(kept) < maxMatches && !m.isMostlyCovered(kept) {
			kept = append(kept, m)
		}
	}
	return kept
}

// compareStrength is positive if a should keep words that b matches too. More fixed text wins, so
// "open failed: permission denied" beats "permission denied". Ties are broken in the order given here.
func (r *ranking) compareStrength(a, b *Match) int {
	if a.rule.fixedBytes != b.rule.fixedBytes {
		return a.rule.fixedBytes - b.rule.fixedBytes
	}
	return cmp.Or(
		order.Bools(!a.Record.Builtin, !b.Record.Builtin),
		order.Bools(r.isFromItsFile(a), r.isFromItsFile(b)),
		order.Bools(r.isFromItsLine(a), r.isFromItsLine(b)),
		order.Bools(a.Record.Only != "", b.Record.Only != ""),
		a.rule.order-b.rule.order, // the record that was loaded later
		b.start()-a.start(),       // the earlier match of one record
	)
}

// isFromItsFile reports whether a source file that holds the record's message wrote the entry.
func (r *ranking) isFromItsFile(m *Match) bool {
	file := r.context.File
	return file != "" && (m.Record.FilePath == file || slices.Contains(m.Record.OtherFiles, file))
}

func (r *ranking) isFromItsLine(m *Match) bool {
	return r.isFromItsFile(m) && m.Record.LineNumber == r.context.Line
}

// isMostlyCovered reports whether stronger matches cover half of this match's fixed text or more. Less is allowed,
// since neighbours can share a word: "could not open the segment" and "segment has a bad checksum".
func (m *Match) isMostlyCovered(stronger []Match) bool {
	size, covered := 0, 0
	for _, span := range m.Fixed {
		size += span.End - span.Start
		for i := range stronger {
			for _, other := range stronger[i].Fixed {
				covered += max(0, min(span.End, other.End)-max(span.Start, other.Start))
			}
		}
	}
	return covered > 0 && 2*covered >= size
}

// assignTiers is stage 3. It goes from left to right, because an error's context comes before it.
func (r *ranking) assignTiers(matches []Match) []Match {
	slices.SortStableFunc(matches, func(a, b Match) int { return a.start() - b.start() })
	for i := range matches {
		m, earlier := &matches[i], matches[:i]
		m.listItem = notListed
		if m.start() >= r.listStart {
			m.listItem = strings.LastIndexByte(r.text[:m.start()], '\n')
		}
		m.trimContexts(r.text)
		m.trimLeadingCapture(r.text, earlier)
		m.tier, m.Doubtful = r.judge(m, earlier)
	}
	for i := range matches {
		r.trimTrailingCapture(&matches[i], matches[i+1:])
	}
	return slices.DeleteFunc(matches, func(m Match) bool { return m.tier == tierDropped })
}

// rootCauseFirst is stage 4. The higher tier leads. Within a tier the first error of a list leads, and then the last
// match, because a chain ends with its cause: in "could not open the segment: disk full", "disk full" leads.
func rootCauseFirst(a, b Match) int {
	return cmp.Or(cmp.Compare(b.tier, a.tier), cmp.Compare(a.listItem, b.listItem), b.start()-a.start())
}
