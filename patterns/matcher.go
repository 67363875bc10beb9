package patterns

import (
	"cmp"
	"slices"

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
	// Routine is set when that call's level was below warn.
	Routine bool
	// File, from `crates/` on, and Line are where the text was written.
	File string
	Line int
}

// A Match is one record found in a text.
type Match struct {
	Record *Record
	// Fixed is where the record's own words stand.
	Fixed []Span
	// Captures is where its values stand, and Names has a name for each.
	Captures []Span
	Names    []string
	// Doubtful is set when the words are common and nothing supports them, or
	// when a wrapper's cause is unknown.
	Doubtful bool

	rule  *rule
	class class
	item  int // which error of a list it belongs to
}

// A Matcher holds the working memory of one goroutine.
type Matcher struct {
	index    *Index
	scanner  scanner
	nominees []*rule
	fixed    []Span
	captures []Span
	matches  []Match
}

// NewMatcher returns a matcher for one goroutine.
func (x *Index) NewMatcher() *Matcher {
	return &Matcher{index: x, scanner: x.newScanner()}
}

// Scan replaces the contents of hits with those in text, which may be a block
// of many entries, in the order of their ends. No hit spans lines.
func (m *Matcher) Scan(hits []Hit, text []byte) []Hit {
	hits = m.scanner.Scan(hits[:0], text)
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(a.End, b.End) })
	return hits
}

// Match confirms the records that hits nominate for one entry's text, and ranks
// them, root cause first. The result is valid until the next call.
func (m *Matcher) Match(text string, hits []Hit, context Context) []Match {
	m.confirm(text, hits, context)
	if len(m.matches) == 0 {
		return nil
	}
	return rank(m.matches, text, context)
}

// MatchText scans and matches one text.
func (m *Matcher) MatchText(text string, context Context) []Match {
	return m.Match(text, m.Scan(nil, []byte(text)), context)
}

func (m *Matcher) confirm(text string, hits []Hit, context Context) {
	m.fixed, m.captures, m.matches = m.fixed[:0], m.captures[:0], m.matches[:0]
	for _, r := range m.nominate(hits) {
		if r.Only == InModule && !context.Module || r.Only == OutsideModule && context.Module {
			continue
		}
		for from, n := 0, 0; n < maxRepeats; n++ {
			f, c := len(m.fixed), len(m.captures)
			if m.fixed, m.captures = r.pattern.Find(text, from, m.fixed, m.captures); len(m.fixed) == f {
				break
			}
			m.matches = append(m.matches, Match{Record: r.Record, Fixed: m.fixed[f:], Captures: m.captures[c:], Names: r.names, rule: r})
			from = max(m.fixed[len(m.fixed)-1].End, from+1)
		}
	}
}

// nominate lists each candidate once, in the order of loading.
func (m *Matcher) nominate(hits []Hit) []*rule {
	tidy := func() {
		slices.SortFunc(m.nominees, func(a, b *rule) int { return a.order - b.order })
		m.nominees = slices.Compact(m.nominees)
	}
	m.nominees = append(m.nominees[:0], m.index.always...)
	limit := 1024 // keeps a flood of hits from piling up
	for _, hit := range hits {
		if m.nominees = append(m.nominees, m.index.nominees[hit.Literal]...); len(m.nominees) > limit {
			tidy()
			limit = max(limit, 2*len(m.nominees))
		}
	}
	tidy()
	return m.nominees
}

func (m *Match) start() int { return m.Fixed[0].Start }
func (m *Match) end() int   { return m.Fixed[len(m.Fixed)-1].End }
