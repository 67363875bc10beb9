package patterns

import (
	"slices"
	"strings"

	"sidenote/patterns/internal/template"
)

// A pair is a built-in record that joins a context to its cause, as "error reading next commit: checksum mismatch"
// does. The two come from different places in the source, so a later release may put words between them.

const (
	// maxBetween bounds those words, in bytes.
	maxBetween = 512
	// shortCause is the length below which a cause may be a word of some other sentence.
	shortCause = 12
)

// isPair leaves out the messages that are one string in the source.
func (r *Record) isPair() bool {
	return r.Builtin && r.FilePath == "" && strings.Contains(r.MessagePattern, ": ")
}

// A joint is a placeholder that stands for a pair's colon and the words around it.
type joint struct {
	capture    int
	afterValue bool // the placeholder also holds the value that ends the context
}

// loosen puts a joint in place of each colon that fixed text follows.
func loosen(pattern string) (loose string, joints []joint) {
	clauses := strings.Split(pattern, ": ")
	loose = clauses[0]
	for _, clause := range clauses[1:] {
		if strings.HasPrefix(clause, template.Placeholder) {
			loose += ": " + clause
			continue
		}
		context, afterValue := strings.CutSuffix(loose, template.Placeholder)
		joints = append(joints, joint{strings.Count(context, template.Placeholder), afterValue})
		loose = context + template.Placeholder + " " + clause
	}
	return loose, joints
}

// findApart looks for a pair with words between its parts. They must be on one line, and hold the pair's colon.
func (m *Matcher) findApart(r *rule, text string) {
	fixed, captures := r.loose.Find(text, 0, m.fixed, m.captures)
	found, values := fixed[len(m.fixed):], captures[len(m.captures):]
	if len(found) == 0 {
		return
	}
	for _, j := range slices.Backward(r.joints) {
		between := values[j.capture]
		words := text[between.Start : between.End+1]
		cause := found[slices.IndexFunc(found, func(s Span) bool { return s.Start == between.End })]
		colon := strings.Index(words, ": ")
		if colon < 0 || len(words) > maxBetween || strings.Contains(words, "\n") ||
			cause.End-cause.Start < shortCause && !clauseStartsAfter(words) {
			return
		}
		if values[j.capture].End = between.Start + colon; !j.afterValue {
			values = slices.Delete(values, j.capture, j.capture+1)
		}
	}
	m.fixed, m.captures = fixed, captures[:len(m.captures)+len(values)]
	m.matches = append(m.matches, r.matchAt(found, values))
	m.matches[len(m.matches)-1].apart = true
}

// isPartedBy reports whether the words between a pair's parts are an error with advice of its own. The cause then
// belongs to that error: "SnapshotWorker: File exists" is not in "SnapshotWorker: failed to compress x: File exists".
// A harmless pair stays whole, since its cause alone would raise a false alarm.
func (m *Match) isPartedBy(other Match) bool {
	isHarmless := m.Record.Severity == Info || m.Record.Severity == Warning
	if isHarmless || other.Record.Advice == "family" || other.Record.Role == Wrapper || other.rule.generic {
		return false
	}
	next := slices.IndexFunc(m.Fixed, func(s Span) bool { return s.End > other.start() })
	return next > 0 && other.end() <= m.Fixed[next].Start+len(" ")
}

// trimContexts keeps such words out of a value that ends a context. In "segment 7: at byte 90: checksum mismatch", the
// capture of "segment {n}: checksum mismatch" becomes "7".
func (m *Match) trimContexts(text string) {
	for i := range m.Captures {
		if value := &m.Captures[i]; m.rule.loose != nil && strings.HasPrefix(text[value.End:], ": ") {
			own, _, _ := strings.Cut(text[value.Start:value.End], ": ")
			value.End = value.Start + len(own)
		}
	}
}
