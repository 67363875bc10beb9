package incident

import (
	"cmp"
	"strings"
	"time"
)

const (
	// echoSpan is how far apart two entries about one event may be.
	echoSpan = 250 * time.Millisecond
	// neighbours bounds the search for the other one, on each side.
	neighbours = 16
)

// findEchoes marks, among entries in order of time, those that tell of an event
// again: the trap of a panic, the failed call of a trap, an error that is passed on.
func findEchoes(entries []*entry) {
	for i, e := range entries {
		if e.severity == 0 || e.milestone != "" || !e.timed {
			continue
		}
		for distance := 1; distance <= neighbours && e.echoOf == nil; distance++ {
			if i >= distance {
				e.tryEcho(entries[i-distance], true)
			}
			if i+distance < len(entries) && e.echoOf == nil {
				e.tryEcho(entries[i+distance], false)
			}
		}
	}
}

func (e *entry) tryEcho(other *entry, earlier bool) {
	if other.wording == e.wording || other.echoed || other.severity == 0 || other.milestone != "" || !other.timed ||
		e.at.Sub(other.at).Abs() > echoSpan || !e.log.sameNode(other.log) || !agree(e.database, other.database) {
		return
	}
	trapOfPanic := earlier && e.isTrap && other.isModulePanic && agree(e.reducer, other.reducer)
	callOfTrap := earlier && other.isTrap && !e.isTrap && !e.isModulePanic && e.key == other.key
	if trapOfPanic || callOfTrap || !e.isTrap && e.severity <= other.severity && passesOn(e.firstLine, other.firstLine) {
		e.echo(other)
	}
}

// echo lets other count for both entries.
func (e *entry) echo(other *entry) {
	if original := other.original(); original != e {
		e.echoOf, other.echoed = other, true
		original.database, original.reducer = cmp.Or(original.database, e.database), cmp.Or(original.reducer, e.reducer)
	}
}

// original is the entry that counts for e.
func (e *entry) original() *entry {
	for e.echoOf != nil {
		e = e.echoOf
	}
	return e
}

// passesOn reports whether outer is `context: inner` or `inner @ database`.
func passesOn(outer, inner string) bool {
	if len(outer) <= len(inner) || inner == "" {
		return false
	}
	if context, ok := strings.CutSuffix(outer, inner); ok {
		return strings.HasSuffix(context, ": ")
	}
	rest, ok := strings.CutPrefix(outer, inner)
	return ok && strings.HasPrefix(rest, " @ ")
}
