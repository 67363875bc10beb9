package patterns

import (
	"regexp"
	"slices"
	"strings"
)

// maxWrapped bounds a message that is tried again on one line, in bytes.
const maxWrapped = 16 << 10

var lineWrap = regexp.MustCompile(`[ \t\r]*\n[ \t]*`)

// confirmWrapped keeps a line break from handing a message to a sibling record. A placeholder may span lines and
// fixed text may not, so "from {a} to {b} failed" finds a wrapped "from a to b,\n  with a loss, failed" where its
// longer sibling does not. The records that open as such a match does are tried again with the lines joined.
func (m *Matcher) confirmWrapped(text string, context Context) {
	i := slices.IndexFunc(m.matches, func(found Match) bool {
		return found.rule.shape.Template && !found.rule.generic && found.crosses(text, "\n")
	})
	if i < 0 {
		return
	}
	wrapped := m.matches[i]
	lineStart := strings.LastIndexByte(text[:wrapped.start()], '\n') + 1
	joined, offsets := joinLines(text[:min(len(text), lineStart+maxWrapped)], lineStart)
	candidates, _ := m.findCandidates(m.Scan(nil, []byte(joined)))
	for _, r := range candidates {
		if r.fixedBytes <= wrapped.rule.fixedBytes || !r.appliesIn(context) {
			continue
		}
		fixed, captures := r.pattern.Find(joined, 0, nil, nil)
		if len(fixed) == 0 || offsets[fixed[0].Start] != wrapped.start() {
			continue
		}
		for _, spans := range [][]Span{fixed, captures} {
			for i, span := range spans {
				spans[i] = Span{Start: offsets[span.Start], End: offsets[span.End]}
			}
		}
		m.matches = append(m.matches, Match{
			Record: r.Record, rule: r, Names: r.names, Fixed: fixed, Captures: captures,
		})
	}
}

// joinLines gives the paragraph from a position on as one line, and for each position in that line the one in text.
func joinLines(text string, from int) (joined string, offsets []int) {
	paragraph, _, _ := strings.Cut(text[from:], "\n\n")
	for at := 0; ; {
		wrap := lineWrap.FindStringIndex(paragraph[at:])
		end := len(paragraph)
		if wrap != nil {
			end = at + wrap[0]
		}
		for i := at; i <= end; i++ {
			offsets = append(offsets, from+i)
		}
		if wrap == nil {
			return lineWrap.ReplaceAllString(paragraph, " "), offsets
		}
		at += wrap[1]
	}
}
