package annotator

import (
	"slices"
	"strings"

	"sidenote/patterns"
)

// Emit selects the entries that become events.
type Emit string

// The selections.
const (
	// Problems are the matched entries, and unmatched warnings, errors and panics.
	Problems Emit = "problems"
	// Matched are the entries with a slug.
	Matched Emit = "matched"
	// All is every entry. A muted one passes without its annotation.
	All Emit = "all"
)

// A Selector says what the user wants to hear of. The zero value selects every problem.
type Selector struct {
	Emit Emit
	Min  patterns.Severity
	// Mute lists the slugs, faults, groups and fingerprints that are no problem here.
	Mute []string
	// Databases, if there are any, are the only ones of interest. Each is an identity, or the start of one.
	Databases []string
}

// Selects reports whether an event is a problem of interest, whichever database it is about.
func (s *Selector) Selects(e *Event) bool { return e.Severity != 0 && s.admits(e) && !s.Mutes(e) }

// Mutes reports whether any of an event's names is muted.
func (s *Selector) Mutes(e *Event) bool {
	return len(s.Mute) > 0 && s.mutesAny(e.Slug, e.Fault, e.Group, e.Fingerprint)
}

func (s *Selector) mutesAny(names ...string) bool {
	return slices.ContainsFunc(s.Mute, func(muted string) bool { return muted != "" && slices.Contains(names, muted) })
}

// Excludes reports whether an identity is that of a database which is of no interest. "" is no identity.
func (s *Selector) Excludes(identity string) bool {
	return len(s.Databases) > 0 && identity != "" &&
		!slices.ContainsFunc(s.Databases, func(start string) bool { return strings.HasPrefix(identity, start) })
}

// admits applies Emit and Min, which need no more of an event than its severity and its slug.
func (s *Selector) admits(e *Event) bool {
	switch {
	case e.Severity < s.Min:
		return false
	case s.Emit == Matched:
		return e.Slug != ""
	default:
		return e.Severity != 0 || s.Emit == All
	}
}

// keep reports whether the sink gets an event. Beside one database's events, it gets the node's critical ones.
func (s *Selector) keep(e *Event) bool {
	if e.Severity != 0 && s.Mutes(e) {
		if s.Emit != All {
			return false
		}
		e.dropAnnotation()
	}
	if len(s.Databases) > 0 && e.Database == "" {
		return e.Severity == patterns.Critical && (!e.InModule || e.Replica == "") && s.admits(e)
	}
	return s.admits(e) && !s.Excludes(e.Database)
}

// dropMuted removes an entry's muted errors, unless all are muted, which it reports.
// A chain of causes is one error. In a list, each line is an error of its own.
func (s *Selector) dropMuted(e *entry) (all bool) {
	if len(s.Mute) == 0 || len(e.matches) == 0 {
		return false
	}
	isMuted := func(m *patterns.Match) bool { return s.mutesAny(m.Record.Slug, m.Record.Fault) }
	message := e.parsed.Message
	list := patterns.ListStart(message)
	if e.matches[0].Fixed[0].Start < list {
		return isMuted(&e.matches[0])
	}
	// A line's first match is its root cause, and decides for the line.
	mutedLines, muted := map[int]bool{}, 0
	rest := slices.DeleteFunc(slices.Clone(e.matches), func(m patterns.Match) bool {
		line := strings.LastIndexByte(message[:m.Fixed[0].Start], '\n') + 1
		if _, decided := mutedLines[line]; !decided && line >= list {
			mutedLines[line] = isMuted(&m)
			if mutedLines[line] {
				muted++
			}
		}
		return mutedLines[line]
	})
	all = muted == len(strings.FieldsFunc(message[list:], func(r rune) bool { return r == '\n' }))
	if !all {
		e.matches = rest
	}
	return all
}

// dropAnnotation leaves the entry as one that is no problem.
func (e *Event) dropAnnotation() {
	e.Slug, e.Fault, e.Title, e.Fix, e.Upgrade, e.Cause, e.Confidence = "", "", "", "", "", "", ""
	e.Fingerprint, e.Template, e.Group, e.Severity = "", "", "", 0
	e.Record, e.Matched, e.Captures, e.Also, e.Highlight, e.Evidence = nil, nil, nil, nil, nil, nil
}
