package patterns

import (
	"slices"
	"strings"

	"sidenote/patterns/internal/template"
)

// maxRepeats bounds how often one record is found in one text.
const maxRepeats = 50

// A Span is a range of bytes in a text.
type Span = template.Span

// A Context is what is known about a text besides its words.
type Context struct {
	// Module is set for a module's log, and for a panic in a module's source.
	Module bool
	// Logged is set when a logging call wrote the text, rather than a panic or an unknown writer.
	Logged bool
	// BelowWarn is set when that call's level was below warn.
	BelowWarn bool
	// File, from `crates/` on, and Line are where the text was written.
	File string
	Line int
}

// A Match is one record found in a text.
type Match struct {
	Record *Record
	// Fixed is where the record's fixed text is.
	Fixed []Span
	// Captures is where its values are, and Names has a name for each.
	Captures []Span
	Names    []string
	// Doubtful means low confidence: the record is a wrapper, or its words are
	// generic and nothing else in the entry supports them.
	Doubtful bool

	rule *rule
	tier tier
	// apart is set for a pair with words between its parts.
	apart bool
	// listItem is where the match's line starts if the match is in a list of errors, and else notListed.
	listItem int
}

// A Matcher holds the working memory of one goroutine.
type Matcher struct {
	// Scan is the first half of [Matcher.MatchText]. It appends the hits in text, in no order. No hit spans lines.
	Scan       func(hits []Hit, text []byte) []Hit
	index      *Index
	nominated  []bool // by a rule's order, while the candidates are gathered
	candidates []*rule
	fixed      []Span
	captures   []Span
	matches    []Match
}

// NewMatcher returns a matcher for one goroutine.
func (x *Index) NewMatcher() *Matcher {
	m := &Matcher{index: x, Scan: x.goEngine.Scan, nominated: make([]bool, x.lastOrder+1)}
	if x.database != nil {
		m.Scan = x.database.NewScanner().Scan
	}
	return m
}

// Match is the second half of [Matcher.MatchText]. It tries the records that the hits point to on one entry's text, and
// ranks them.
func (m *Matcher) Match(text string, hits []Hit, context Context) []Match {
	m.confirm(text, hits, context)
	if len(m.matches) == 0 {
		return nil
	}
	r := ranking{text, context, notListed}
	if strings.IndexByte(text, '\n') >= 0 {
		m.confirmWrapped(text, context)
		r.listStart = ListStart(text)
	}
	return r.rank(m.matches)
}

// MatchText finds the records in one text, root cause first. The result is valid until the next call.
func (m *Matcher) MatchText(text string, context Context) []Match {
	return m.Match(text, m.Scan(nil, []byte(text)), context)
}

// confirm runs each candidate's whole pattern, and fills m.matches.
func (m *Matcher) confirm(text string, hits []Hit, context Context) {
	m.fixed, m.captures, m.matches = m.fixed[:0], m.captures[:0], m.matches[:0]
	candidates, repeated := m.findCandidates(hits)
	tries := 1 // each match has a hit of its own
	if repeated || m.index.Exhaustive() {
		tries = maxRepeats
	}
	for _, r := range candidates {
		if !r.appliesIn(context) {
			continue
		}
		for from, n := 0, 0; n < tries; n++ {
			firstFixed, firstCapture := len(m.fixed), len(m.captures)
			m.fixed, m.captures = r.prepare().pattern.Find(text, from, m.fixed, m.captures)
			if len(m.fixed) == firstFixed {
				if n == 0 && r.loose != nil {
					m.findApart(r, text)
				}
				break
			}
			m.matches = append(m.matches, r.matchAt(m.fixed[firstFixed:], m.captures[firstCapture:]))
			from = max(m.fixed[len(m.fixed)-1].End, from+1)
		}
	}
}

// findCandidates lists each rule that the hits point to once, in the order of loading. It reports whether several hits
// point to the same rule.
func (m *Matcher) findCandidates(hits []Hit) (_ []*rule, repeated bool) {
	m.candidates = append(m.candidates[:0], m.index.withoutLiteral...)
	for _, hit := range hits {
		for _, r := range m.index.byLiteral[hit.Literal] {
			if repeated = repeated || m.nominated[r.order]; !m.nominated[r.order] {
				m.candidates, m.nominated[r.order] = append(m.candidates, r), true
			}
		}
	}
	for _, r := range m.candidates {
		m.nominated[r.order] = false
	}
	slices.SortFunc(m.candidates, func(a, b *rule) int { return a.order - b.order })
	return m.candidates, repeated
}

func (m *Match) start() int { return m.Fixed[0].Start }
func (m *Match) end() int   { return m.Fixed[len(m.Fixed)-1].End }
