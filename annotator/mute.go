package annotator

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

// mutes reports whether any of an error's names is muted.
func (o *Options) mutes(names ...string) bool {
	return slices.ContainsFunc(o.Mute, func(muted string) bool { return muted != "" && slices.Contains(names, muted) })
}

// dropMuted removes an entry's muted errors, and reports whether that was all of it.
// A chain of causes is one error. In a list, each line is an error of its own.
func (o *Options) dropMuted(e *entry) (all bool) {
	if len(o.Mute) == 0 || len(e.matches) == 0 {
		return false
	}
	isMuted := func(m *patterns.Match) bool { return o.mutes(m.Record.Slug, m.Record.Fault) }
	message := e.parsed.Message
	list := dialect.ListStart(message)
	if e.matches[0].Fixed[0].Start < list {
		return isMuted(&e.matches[0])
	}
	// A line's first match is its root cause, and decides for the line.
	mutedLines, muted := map[int]bool{}, 0
	e.matches = slices.DeleteFunc(e.matches, func(m patterns.Match) bool {
		line := strings.LastIndexByte(message[:m.Fixed[0].Start], '\n') + 1
		if _, decided := mutedLines[line]; !decided && line >= list {
			mutedLines[line] = isMuted(&m)
			if mutedLines[line] {
				muted++
			}
		}
		return mutedLines[line]
	})
	return muted == len(strings.FieldsFunc(message[list:], func(r rune) bool { return r == '\n' }))
}

// dropAnnotation leaves the entry as one that is no problem.
func (e *Event) dropAnnotation() {
	e.Slug, e.Fault, e.Title, e.Fix, e.Upgrade, e.Cause, e.Confidence = "", "", "", "", "", "", ""
	e.Fingerprint, e.Template, e.Group, e.Severity = "", "", "", 0
	e.Record, e.Matched, e.Captures, e.Also, e.Highlight, e.Evidence = nil, nil, nil, nil, nil, nil
}
