package incident

import (
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
)

// transportDelay is how far apart two transports, such as Docker and the journal, may date one line.
const transportDelay = time.Second

// withoutDuplicates drops, of entries in order of time, those that were read
// before: with the same id, or in another log that may be the same node's.
func withoutDuplicates(entries []*entry) []*entry {
	kept := make([]*entry, 0, len(entries))
	ids := map[uint64]bool{}
	byWords := map[uint64]*originals{}
	var lastStart time.Time
	oneLog := !slices.ContainsFunc(entries, func(e *entry) bool { return e.log.name != entries[0].log.name })
	for i, e := range entries {
		if mayShareID(entries, i) {
			if ids[e.id] {
				continue
			}
			ids[e.id] = true
		}
		if oneLog { // which holds no copies of its own entries
			kept = append(kept, e)
			continue
		}
		key := text.Hash(e.firstLine(), e.Slug, e.Replica)
		if byWords[key] == nil {
			byWords[key] = new(originals)
		}
		oldest := e.at.Add(-annotator.CopyDelay)
		if IsFatal(e.Milestone) { // it may have no time of its own, but a run has only one end
			oldest = lastStart
		}
		if original := byWords[key].match(e, oldest); original != nil {
			original.merge(e)
			continue
		}
		kept = append(kept, e)
		if e.Milestone == annotator.Start {
			lastStart = e.at
		}
	}
	sortByTime(kept)
	return kept
}

// mayShareID spares most entries the search for their id: one with a time can share it only within its microsecond.
func mayShareID(entries []*entry, i int) bool {
	atOnce := func(j int) bool {
		return j >= 0 && j < len(entries) && entries[j].at.UnixMicro() == entries[i].at.UnixMicro()
	}
	return !entries[i].timed || atOnce(i-1) || atOnce(i+1)
}

// merge takes from a copy of an entry what the entry lacks.
func (e *entry) merge(duplicate *entry) {
	if e.database() == "" && duplicate.database() != "" || e.Evidence == nil && duplicate.Evidence != nil {
		// The copy is from the data directory, so it has the right group too.
		e.content, e.words, e.offset, e.cursor = duplicate.content, duplicate.words, duplicate.offset, duplicate.cursor
		e.takeGroup(duplicate)
	}
	if duplicate.timed && !e.timed {
		e.content, e.words, e.offset, e.cursor = duplicate.content, duplicate.words, duplicate.offset, duplicate.cursor
		e.at, e.timed = duplicate.at, true
	}
}

// originals are the entries with the same words that are no copies, in order of time.
type originals struct {
	entries []*entry
	// expired counts those that are too old to have a further copy.
	expired int
	// matched counts, for each log, those that its entries have been compared with.
	matched map[logKey]int
}

// match gives the entry of which e is a copy, or else notes e as an original. A
// log is matched with each original once, so that a storm keeps its size.
func (o *originals) match(e *entry, oldest time.Time) *entry {
	for o.expired < len(o.entries) && o.entries[o.expired].at.Before(oldest) {
		o.expired++
	}
	for i := max(o.expired, o.matched[e.log]); i < len(o.entries); i++ {
		if o.matched == nil {
			o.matched = map[logKey]int{}
		}
		o.matched[e.log] = i + 1
		if e.mayCopy(o.entries[i]) {
			return o.entries[i]
		}
	}
	o.entries = append(o.entries, e)
	return nil
}

// mayCopy reports whether e may be an earlier entry with the same words, seen in another log.
func (e *entry) mayCopy(earlier *entry) bool {
	if e.log.name == earlier.log.name || !e.log.sameNode(earlier.log) || !agree(e.database(), earlier.database()) {
		return false
	}
	switch apart := e.at.Sub(earlier.at); {
	case earlier.at.IsZero(): // without any time, equal words prove nothing about a crash loop
		return !IsFatal(e.Milestone)
	case e.timed && !earlier.timed: // it came some time after the line before it
		return true
	case e.timed:
		return apart <= transportDelay
	default: // both follow the same line
		return apart <= annotator.CopyDelay
	}
}
