package report

import (
	"cmp"
	"time"

	"sidenote/annotator"
)

// twinSpan is how far apart the node's log file and its stdout may date one
// entry. Each takes the time for itself.
const twinSpan = 100 * time.Millisecond

// twins are the entries with the same words, and how far each log has claimed them.
type twins struct {
	originals []*entry
	expired   int
	claimed   map[[2]string]int
}

// withoutDuplicates drops, of entries in order of time, those that were read
// before: with the same id, or in another of the same node's logs.
func withoutDuplicates(entries []*entry) []*entry {
	kept := make([]*entry, 0, len(entries))
	ids := make(map[uint64]bool, len(entries))
	byWords := map[uint64]*twins{}
	var lastStart time.Time
	for _, e := range entries {
		if ids[e.id] {
			continue
		}
		ids[e.id] = true
		words := hash(e.firstLine, e.key.slug, e.replica)
		if byWords[words] == nil {
			byWords[words] = &twins{}
		}
		oldest := e.at.Add(-twinSpan)
		if isFatal(e.milestone) { // stderr has no time of its own, so only a start tells two crashes apart
			oldest = lastStart
		}
		if original := byWords[words].claim(e, oldest); original != nil {
			original.database = cmp.Or(original.database, e.database)
			if e.timed && !original.timed {
				original.wording, original.offset, original.cursor = e.wording, e.offset, e.cursor
				original.at, original.timed = e.at, true
			}
			continue
		}
		if kept = append(kept, e); e.milestone == annotator.Start {
			lastStart = e.at
		}
	}
	sortByTime(kept)
	return kept
}

// claim gives the entry that e repeats, or else notes e as an original. A log
// claims each original once, so that a storm keeps its size.
func (t *twins) claim(e *entry, oldest time.Time) *entry {
	for t.expired < len(t.originals) && t.originals[t.expired].at.Before(oldest) {
		t.expired++
	}
	log := [2]string{e.host, e.stream}
	for i := max(t.expired, t.claimed[log]); i < len(t.originals); i++ {
		if t.claimed == nil {
			t.claimed = map[[2]string]int{}
		}
		t.claimed[log] = i + 1
		if other := t.originals[i]; other.stream != e.stream && agree(other.host, e.host) && agree(other.database, e.database) {
			return other
		}
	}
	t.originals = append(t.originals, e)
	return nil
}

// agree reports whether two names may be the same, where "" is unknown.
func agree(a, b string) bool { return a == b || a == "" || b == "" }
