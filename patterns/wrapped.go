package patterns

import (
	"regexp"
	"slices"
	"strings"
)

// maxWrapped bounds a message that is tried again on one line, in bytes.
const maxWrapped = 16 << 10

var lineWrap = regexp.MustCompile(`[ \t\r]*\n[ \t]*`)

// confirmWrapped keeps a line break from handing a message to a sibling record. A placeholder may span lines and fixed
// text may not, so "from {a} to {b} failed" finds a wrapped "from a to b,\n  with a loss, failed" where its longer
// sibling does not. So the lines are joined, and longer records that start at the same place are tried again.
func (m *Matcher) confirmWrapped(text string, context Context) {
	i := slices.IndexFunc(m.matches, func(found Match) bool {
		return found.rule.pattern.Template && !found.rule.generic && found.crosses(text, "\n")
	})
	if i < 0 {
		return
	}
	wrapped := m.matches[i]
	lineStart := strings.LastIndexByte(text[:wrapped.start()], '\n') + 1
	joined, offsets := joinLines(text[:min(len(text), lineStart+maxWrapped)], lineStart)
	candidates, _ := m.findCandidates(m.Scan(nil, []byte(joined)))
	for _, r := range candidates {
		if r.prepare().fixedBytes <= wrapped.rule.fixedBytes || !r.appliesIn(context) {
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
		m.matches = append(m.matches, r.matchAt(fixed, captures))
	}
}

// joinLines gives the paragraph from a position on as one line, and for each position in that line the position in
// text.
func joinLines(text string, from int) (joined string, offsets []int) {
	paragraph, _, _ := strings.Cut(text[from:], "\n\n")
	at := 0
	for _, wrap := range append(lineWrap.FindAllStringIndex(paragraph, -1), []int{len(paragraph), len(paragraph)}) {
		for ; at <= wrap[0]; at++ { // a line break becomes one space, at the position of its start
			offsets = append(offsets, from+at)
		}
		at = wrap[1]
	}
	return lineWrap.ReplaceAllString(paragraph, " "), offsets
}
