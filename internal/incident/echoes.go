package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sidenote/internal/order"
)

// A node often logs one failure several times, in other words. All but the most
// telling of those entries are its echoes, and are not counted again.

const (
	// echoSpan is how far apart two entries about one failure may be.
	echoSpan = 250 * time.Millisecond
	// neighbours bounds the search for the other one, on each side.
	neighbours = 16
)

// findEchoes marks the echoes among entries in order of time.
func findEchoes(entries []*entry) {
	for i := range entries {
		findOriginal(entries, i)
	}
}

// findOriginal makes an entry the echo of the nearest one that it repeats, if there is one.
func findOriginal(entries []*entry, i int) {
	e := entries[i]
	if !e.mayEcho() {
		return
	}
	for distance := 1; distance <= neighbours && e.echoOf == nil; distance++ {
		if i >= distance && e.repeats(entries[i-distance], true) {
			e.echo(entries[i-distance])
		}
		if i+distance < len(entries) && e.echoOf == nil && e.repeats(entries[i+distance], false) {
			e.echo(entries[i+distance])
		}
	}
}

func (e *entry) mayEcho() bool { return e.Severity != 0 && e.Milestone == "" && e.timed && !e.isOwn() }

// repeats reports whether e tells of the same failure as another entry, which came earlier or later.
func (e *entry) repeats(other *entry, earlier bool) bool {
	if other.content == e.content || !e.resembles(other) || e.at.Sub(other.at).Abs() > echoSpan || !other.mayEcho() ||
		!e.log.sameNode(other.log) || !agree(e.database, other.database) || !agree(e.Replica, other.Replica) ||
		slices.Contains(other.echoes, e.name()) { // one panic explains one trap
		return false
	}
	if e.Trap {
		return earlier && other.isModulePanic() && agree(e.reducer, other.reducer)
	}
	if other.Trap && earlier && !e.isModulePanic() && e.Slug == other.Slug {
		return true // the failed call, which quotes the trap
	}
	return e.Severity <= other.Severity && passesOn(e.firstLine, other.firstLine) || e.rewords(other)
}

// resembles is a quick test that every pair of repeats passes, and few other pairs do.
func (e *entry) resembles(other *entry) bool {
	a, b := &e.likeness, &other.likeness
	return a.trap || b.trap || a.head == b.head || a.tail == b.tail ||
		a.fault != 0 && a.fault == b.fault || a.damage && b.damage || b.short
}

// A likeness has what resembles compares. Head and tail are the first line's first and last bytes.
type likeness struct {
	head, tail          [8]byte
	fault               uint64
	short, trap, damage bool
}

func likenessOf(c *content) likeness {
	l := likeness{trap: c.Trap, damage: c.ClaimsDamage()}
	l.short = copy(l.head[:], c.firstLine) < len(l.head)
	copy(l.tail[:], c.firstLine[max(0, len(c.firstLine)-len(l.tail)):])
	if c.Fault != "" {
		l.fault = hash(c.Fault)
	}
	return l
}

// rewords reports whether two entries are different lines about one fault, and the other tells more.
func (e *entry) rewords(other *entry) bool {
	if e.Slug == other.Slug || e.InModule && other.InModule && e.Origin != other.Origin ||
		!agree(e.reducer, other.reducer) {
		return false
	}
	sameFault := e.Fault != "" && e.Fault == other.Fault
	sameDamage := e.ClaimsDamage() && other.ClaimsDamage()
	return (sameFault || sameDamage) && cmp.Or(
		cmp.Compare(other.Severity, e.Severity),
		order.Bools(other.InModule, e.InModule),
		order.Bools(other.Database+other.Replica != "", e.Database+e.Replica != ""),
		other.at.Compare(e.at), // the last line has the outcome
	) > 0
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

// echo lets other count for both entries.
func (e *entry) echo(other *entry) {
	original := other.original()
	if original == e {
		return
	}
	e.echoOf, other.echoes = other, append(other.echoes, e.name())
	if original.database == "" {
		original.database, original.otherDatabase = e.database, e.otherDatabase && e.database != ""
	}
	original.reducer = cmp.Or(original.reducer, e.reducer)
}

// original is the entry that counts for e.
func (e *entry) original() *entry {
	for e.echoOf != nil {
		e = e.echoOf
	}
	return e
}
