package incident

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator"
	"sidenote/internal/slab"
	"sidenote/internal/text"
)

// batchBytes bounds the entries that wait to be compared. Logs are read one
// after another, so an entry's copy or echo may come much later.
const batchBytes = 40 << 20

// A batch holds the entries that wait to be compared. Its memory is used again
// for the next, so whatever outlasts it must be [entry.detached].
type batch struct {
	entries  []*entry
	contents map[uint64]*content
	size     int // in bytes, roughly

	entrySlab   slab.Slab[entry]
	wordsSlab   slab.Slab[words]
	captureSlab slab.Slab[annotator.Capture]
	textSlab    slab.Slab[byte]
}

// add keeps nothing of the event's memory. It has newContent make a content if no earlier entry's fits.
func (b *batch) add(e *annotator.Event, newContent func(*annotator.Event) *content) *entry {
	key := contentKey(e)
	c := b.contents[key]
	if c == nil {
		c = newContent(e)
		b.contents[key], b.size = c, b.size+c.size()
	}
	next := &b.entrySlab.Copy(entry{})[0]
	next.fill(e, c)
	if e.Message != c.Message {
		next.words = &b.wordsSlab.Copy(wordsOf(e, c, &b.textSlab, &b.captureSlab))[0]
		b.size += next.words.size()
	}
	next.cursor = keepShort(&b.textSlab, e.Source.Cursor)
	const overhead = 3 * 8 // its places in the lists
	b.entries, b.size = append(b.entries, next), b.size+int(unsafe.Sizeof(*next))+overhead+len(next.cursor)
	b.trim()
	return next
}

// trim lets go of what an earlier batch needed and this one does not, as when short messages follow long ones.
func (b *batch) trim() {
	spare := b.entrySlab.Spare() + b.wordsSlab.Spare() + b.captureSlab.Spare() + b.textSlab.Spare()
	if b.size+spare > batchBytes+batchBytes/10 {
		b.entrySlab.Trim()
		b.wordsSlab.Trim()
		b.captureSlab.Trim()
		b.textSlab.Trim()
	}
}

// contentKey is the same for events that differ only in their place, their time and their message's values.
func contentKey(e *annotator.Event) uint64 {
	key := text.Hash(e.Slug, e.Group, e.Fingerprint, e.Upgrade, string(e.Milestone), e.Function, e.Origin.File,
		e.Database, e.DatabaseName, e.Replica, e.Host, e.Source.Path, e.Source.Unit)
	key += uint64(e.Origin.Line)<<24 | uint64(e.Severity)<<16 | uint64(e.Level)<<8 | uint64(e.Channel)
	mix := func(parts ...string) { key = key*31 + text.Hash(parts...) }
	if e.Record != nil { // two repositories may each have a record of one slug
		key += xxhash.Sum64String(e.Record.Repo)
	}
	for i := range e.Also {
		mix(e.Also[i].Slug)
	}
	if e.Evidence != nil {
		mix(e.Fix, string(e.Evidence.State), e.Evidence.Detail)
	} else if e.Matched == nil && e.Fix != "" { // or else the record and the captures give it
		mix(e.Fix)
	}
	return key
}

func (b *batch) reset() {
	clear(b.entries)
	b.entries, b.size = b.entries[:0], 0
	clear(b.contents)
	b.entrySlab.Reset()
	b.wordsSlab.Reset()
	b.captureSlab.Reset()
	b.textSlab.Reset()
}
