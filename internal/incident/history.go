package incident

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const (
	// batchBytes bounds the entries that wait to be compared. Logs are read one
	// after another, so an entry's copy or echo may come much later.
	batchBytes = 64 << 20
	entryBytes = 200
)

// A History gathers the events of saved logs, in bounded memory. They may come in any order.
type History struct {
	records     map[recordKey]*patterns.Record
	oneDatabase bool

	batch      []*entry
	wordings   map[uint64]*wording
	room, size int

	groups   groups
	timeline timeline
	damages  damages
	from, to time.Time
	summary  Summary
}

// Two repositories may each have a record of one slug.
type recordKey struct{ repo, slug string }

// NewHistory returns a history that takes its advice from catalog. If the events
// are those of one database, it leaves out what it cannot tie to a database,
// unless that is critical.
func NewHistory(catalog *patterns.Catalog, oneDatabase bool) *History {
	h := &History{
		records: map[recordKey]*patterns.Record{}, oneDatabase: oneDatabase,
		wordings: map[uint64]*wording{}, room: batchBytes, groups: groups{byKey: map[groupKey]*group{}},
	}
	for _, record := range catalog.Records() {
		h.records[recordKey{record.Repo, record.Slug}] = record
	}
	return h
}

// Add takes an event. One that is neither a problem nor a milestone is ignored.
func (h *History) Add(e *annotator.Event) {
	if e.Severity == 0 && e.Milestone == "" {
		return
	}
	if h.size >= h.room {
		h.summary.Batched = true
		h.settle()
	}
	key := hash(e.Message, e.Slug, e.Severity.String(), e.Level.String(), string(e.Milestone), e.Upgrade,
		e.Function, e.Origin.File, e.Channel.String(), e.Database, e.DatabaseName, e.Replica, e.Host, e.Source.Path, e.Source.Unit)
	key += uint64(e.Origin.Line)
	w := h.wordings[key]
	if w == nil {
		w = newWording(e, h.recordOf(e))
		h.wordings[key], h.size = w, h.size+w.size()
	}
	next := &entry{wording: w, at: e.Time.UTC(), timed: !e.Time.IsZero(), id: hash(e.ID) + uint64(e.Time.UnixMicro()),
		offset: e.Source.Offset, cursor: text.Clip(e.Source.Cursor, maxName), database: w.databaseName, reducer: w.function}
	if !next.timed {
		// Without a time in it, the same line at the same offset may well be another entry.
		next.at, next.id = e.After.UTC(), hash(e.ID, e.Host, e.Source.Path)
	}
	h.summary.noteStderr(e, next.at)
	h.batch, h.size = append(h.batch, next), h.size+entryBytes+len(next.cursor)
}

func (h *History) recordOf(e *annotator.Event) *patterns.Record {
	if e.Record == nil {
		return nil
	}
	return h.records[recordKey{e.Record.Repo, e.Slug}]
}

// settle puts the waiting entries in order of time, ties them to each other and counts them.
func (h *History) settle() {
	sortByTime(h.batch)
	entries := withoutDuplicates(h.batch)
	h.summary.Duplicates += int64(len(h.batch) - len(entries))
	h.timeline.add(entries)
	findEchoes(entries)
	h.damages.date(entries, &h.timeline)
	h.timeline.blamePublishes(entries)
	for _, e := range entries {
		switch {
		case e.severity == 0:
		case e.echoOf != nil:
			continue
		case h.oneDatabase && e.database == "" && e.severity < patterns.Critical:
			if e.severity > patterns.Info {
				h.summary.Unplaced++
			}
			continue
		default:
			h.groups.add(e)
		}
		h.cover(e.at)
	}
	for _, e := range entries {
		h.groups.addEcho(e)
	}
	h.timeline.trim()
	h.batch, h.size = nil, 0
	clear(h.wordings)
}

func (h *History) cover(at time.Time) {
	if at.IsZero() {
		return
	}
	if h.from.IsZero() || at.Before(h.from) {
		h.from = at
	}
	if at.After(h.to) {
		h.to = at
	}
}

// Summary ends the history.
func (h *History) Summary() *Summary {
	h.settle()
	s := &h.summary
	s.Axis = axisOver(h.from, h.to)
	ranked := h.groups.ranked(&h.timeline)
	for _, g := range ranked {
		s.Problems = append(s.Problems, g.problem(s.Axis))
	}
	s.EndsInFailure = len(ranked) > 0 && ranked[0].keepsNodeDown
	s.Timeline, s.DroppedMoments, s.LastStart = h.timeline.folded(), h.timeline.dropped, h.timeline.lastStart()
	s.Unlisted = h.groups.unlisted
	return s
}

func hash(parts ...string) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, part := range parts {
		_, _ = digest.WriteString(part) // a hash takes everything
		_, _ = digest.WriteString("\x00")
	}
	return digest.Sum64()
}

func sortByTime(entries []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.at.Compare(b.at) })
}
