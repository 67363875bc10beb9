package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator"
	"sidenote/internal/order"
)

// A node often logs one failure several times, in other words. All but the most
// telling of those entries are its echoes, and are not counted again.

const (
	// echoSpan is how far apart two entries about one failure may be.
	echoSpan = 250 * time.Millisecond
	// neighbours bounds the search for the other one, on each side.
	neighbours = 16

	energyExhausted = "energy-exhausted"
)

// findEchoes makes each entry, of those in order of time, the echo of the nearest one that it repeats.
// That may be one of the recent entries, which were counted before. It gives those for the next time.
func findEchoes(entries, recent []*entry) []*entry {
	if len(recent) > 0 {
		entries = slices.Concat(recent, entries)
		sortByTime(entries)
	}
	for i, e := range entries {
		if !e.mayEcho() || e.settled {
			continue
		}
		for distance := 1; distance <= neighbours && e.echoOf == nil; distance++ {
			for _, j := range [...]int{i - distance, i + distance} {
				if j >= 0 && j < len(entries) && e.signature.mayMatch(entries[j].signature) &&
					e.echoOf == nil && e.repeats(entries[j], j < i) {
					e.echo(entries[j])
				}
			}
		}
	}
	recent = nil
	for _, e := range entries[max(0, len(entries)-4*neighbours):] {
		recent = append(recent, e.detached())
	}
	return recent
}

func (e *entry) mayEcho() bool { return e.Severity != 0 && e.Milestone == "" && e.timed && !e.isOwn() }

// repeats reports whether e tells of the same failure as another entry, which came earlier or later.
func (e *entry) repeats(other *entry, earlier bool) bool {
	if other.words == e.words || e.at.Sub(other.at).Abs() > echoSpan || !other.mayEcho() ||
		!e.log.sameNode(other.log) || !agree(e.database(), other.database()) || !agree(e.Replica, other.Replica) {
		return false
	}
	// One panic explains one trap.
	return e.tellsOfTheSame(other, earlier) && (other.echoes == nil || !slices.Contains(*other.echoes, e.name()))
}

func (e *entry) tellsOfTheSame(other *entry, earlier bool) bool {
	if e.Trap && other.Fault == energyExhausted { // the node logs that after the trap
		return !earlier && agree(e.reducer, other.captures.Get("reducer"))
	} else if e.Trap {
		return earlier && other.isModulePanic() && agree(e.reducer, other.reducer)
	}
	if other.Trap && earlier && !e.isModulePanic() && e.Slug == other.Slug {
		return true // the failed call, which quotes the trap
	}
	return e.Severity <= other.Severity && passesOn(e.firstLine(), other.firstLine()) || e.rewords(other) ||
		(e.Severity < other.Severity || e.Severity == other.Severity && earlier) && e.hasCauseOf(other)
}

// hasCauseOf reports whether two places in the node's source log one cause for one database, in other contexts.
func (e *entry) hasCauseOf(other *entry) bool {
	if e.InModule || other.InModule || e.Database == "" || e.Database != other.Database || e.Origin == other.Origin {
		return false
	}
	_, cause, _ := strings.Cut(withoutFields(e.firstLine()), ": ")
	_, otherCause, _ := strings.Cut(withoutFields(other.firstLine()), ": ")
	return cause != "" && cause == otherCause
}

// withoutFields drops each `key=value` at the end of a line.
func withoutFields(line string) string {
	for {
		space := strings.LastIndexByte(line, ' ')
		if space < 0 || !strings.Contains(line[space:], "=") {
			return line
		}
		line = line[:space]
	}
}

// A signature rules out most pairs of entries before their words are compared.
// Entries that repeat each other agree in at least one of its hashes.
type signature struct {
	// These are hashes of the start of the entry's first line, of that line's end, and of its fault or else its group.
	head, tail, fault uint16
	// Any two claims of damage may repeat each other. A trap or a very short line may repeat anything.
	claimsDamage, fitsAny bool
}

func (s signature) mayMatch(other signature) bool {
	return s.head == other.head || s.tail == other.tail || s.fault == other.fault ||
		s.claimsDamage && other.claimsDamage || s.fitsAny || other.fitsAny
}

func signatureOf(e *annotator.Event, line string) signature {
	const affix = 8 // how many bytes of the line's start and end count
	if line = withoutFields(line); e.Trap || len(line) < affix {
		return signature{fitsAny: true}
	}
	hash := func(s string) uint16 { return uint16(xxhash.Sum64String(s)) }
	return signature{
		head: hash(line[:affix]), tail: hash(line[len(line)-affix:]),
		fault: hash(cmp.Or(e.Fault, e.Group)), claimsDamage: e.ClaimsDamage(),
	}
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
	if other.echoes == nil {
		other.echoes = new([]string)
	}
	e.echoOf, *other.echoes = other, append(*other.echoes, e.name())
	original.setSubject(subject{original.group, cmp.Or(original.reducer, e.reducer), cmp.Or(original.owner, e.owner)})
}

// original is the entry that counts for e.
func (e *entry) original() *entry {
	for e.echoOf != nil {
		e = e.echoOf
	}
	return e
}
