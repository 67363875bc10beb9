package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator"
	"sidenote/patterns"
)

const (
	// batchBytes bounds the entries that wait to be compared. Logs are read one
	// after another, so an entry's twin or echo may come much later.
	batchBytes = 64 << 20
	entryBytes = 200
)

// A Collector is the sink that gathers a report, in bounded memory. Its pipeline
// needs [annotator.Options.Milestones], and OwnEvents to read sidenote's JSON lines.
type Collector struct {
	records  map[string]*patterns.Record
	database string // the only one to report on, or ""
	named    bool   // some entry named a database

	batch      []*entry
	wordings   map[uint64]*wording
	room, size int

	groups   groups
	timeline timeline
	damages  damages
	from, to time.Time

	duplicates, unplaced int64
	split                bool // the entries did not fit into one batch
	stderr               stderrSigns
}

// NewCollector returns a collector that takes its advice from catalog. Given
// the pipeline's [annotator.Options.Database], it leaves out what it cannot tie to a
// database, unless that is critical, and says so if no event names one.
func NewCollector(catalog *patterns.Catalog, database string) *Collector {
	c := &Collector{records: map[string]*patterns.Record{}, database: database,
		wordings: map[uint64]*wording{}, room: batchBytes, groups: groups{byKey: map[groupKey]*group{}}}
	for _, record := range catalog.Records() {
		c.records[record.Slug] = record
	}
	return c
}

// Write implements [annotator.Sink].
func (c *Collector) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		e := &events[i]
		c.named = c.named || e.Database != "" || e.DatabaseName != ""
		if e.Severity != 0 || e.Milestone != "" {
			c.add(e)
		}
	}
	return nil
}

// Flush implements [annotator.Sink].
func (*Collector) Flush(context.Context) error { return nil }

func (c *Collector) add(e *annotator.Event) {
	if c.size >= c.room {
		c.split = true
		c.settle()
	}
	key := hash(e.Message, e.Slug, e.Severity.String(), e.Level.String(), string(e.Milestone), e.Upgrade, e.Function, e.Origin.File,
		e.Database, e.DatabaseName, e.Replica, e.Host, e.Source.Path, e.Source.Unit) + uint64(e.Origin.Line)
	w := c.wordings[key]
	if w == nil {
		w = newWording(e)
		c.wordings[key], c.size = w, c.size+w.size()
	}
	next := &entry{wording: w, at: e.Time.UTC(), timed: !e.Time.IsZero(), id: hash(e.ID),
		offset: e.Source.Offset, cursor: clip(e.Source.Cursor, maxName), database: w.databaseName, reducer: w.function}
	if !next.timed {
		// Without a time in it, the same line at the same offset may well be another entry.
		next.at, next.id = e.After.UTC(), hash(e.ID, e.Host, e.Source.Path)
	}
	c.stderr.note(next)
	c.batch, c.size = append(c.batch, next), c.size+entryBytes+len(next.cursor)
}

// settle puts the waiting entries in order of time, ties them to each other and counts them.
func (c *Collector) settle() {
	sortByTime(c.batch)
	entries := withoutDuplicates(c.batch)
	c.duplicates += int64(len(c.batch) - len(entries))
	c.timeline.add(entries)
	findEchoes(entries)
	c.damages.date(entries, &c.timeline)
	c.timeline.blamePublishes(entries)
	for _, e := range entries {
		switch {
		case e.severity == 0:
		case e.echoOf != nil:
			continue
		case c.database != "" && e.database == "" && e.severity < patterns.Critical:
			if e.severity > patterns.Info {
				c.unplaced++
			}
			continue
		default:
			c.groups.add(e)
		}
		c.cover(e.at)
	}
	for _, e := range entries {
		c.groups.addEcho(e)
	}
	c.timeline.trim()
	c.batch, c.size = nil, 0
	clear(c.wordings)
}

func (c *Collector) cover(at time.Time) {
	if at.IsZero() {
		return
	}
	if c.from.IsZero() || at.Before(c.from) {
		c.from = at
	}
	if at.After(c.to) {
		c.to = at
	}
}

// Report ends the collection.
func (c *Collector) Report(reading Reading) *Report {
	c.settle()
	r := &Report{FormatVersion: FormatVersion, Reading: reading, Axis: axisOver(c.from, c.to),
		Problems: []*Problem{}, Noise: []*Problem{}, Duplicates: c.duplicates}
	r.Sources = append([]string{}, r.Sources...)
	ranked := c.groups.ranked(&c.timeline)
	for _, g := range ranked {
		p := g.problem(r.Axis, c.records[g.example.key.slug])
		if r.Severity = max(r.Severity, p.Severity); p.Severity == patterns.Info {
			r.Noise = append(r.Noise, p)
		} else {
			r.Problems = append(r.Problems, p)
		}
	}
	r.Timeline, r.Unlisted = c.timeline.folded(), c.groups.unlisted
	c.stderr.noteJournal(reading.JournalUntil)
	r.Stderr = c.stderr.coverage(r.Sources, c.timeline.lastStart())
	r.BlindSpots = append(c.blindSpots(r), r.BlindSpots...)
	r.conclude(len(ranked) > 0 && ranked[0].standing, c.absence(r))
	return r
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

// fingerprintOf serves an event that lost its fingerprint on the way here.
func fingerprintOf(template string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(template)) }

func sortByTime(entries []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.at.Compare(b.at) })
}
