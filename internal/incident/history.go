package incident

import (
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

const maxReplicas = 100_000

// A History gathers the events of saved logs, in bounded memory. They may come in any order.
type History struct {
	records     map[recordKey]*patterns.Record
	oneDatabase bool
	replicas    map[[2]string]owner // by node and id

	batch batch
	room  int // for the batch, in bytes

	groups   groups
	timeline timeline
	damages  damages
	from, to time.Time
	summary  Summary
}

// An owner is a replica's database, and whether that is not the one asked for.
type owner struct {
	database string
	other    bool
}

// Two repositories may each have a record of one slug.
type recordKey struct{ repo, slug string }

// NewHistory returns a history that takes its advice from catalog. If the events
// are those of one database, it leaves out what it cannot tie to a database,
// unless that is critical.
func NewHistory(catalog *patterns.Catalog, oneDatabase bool) *History {
	h := &History{
		records: map[recordKey]*patterns.Record{}, oneDatabase: oneDatabase,
		replicas: map[[2]string]owner{},
		batch:    batch{contents: map[uint64]*content{}}, room: batchBytes, groups: groups{byKey: map[string]*group{}},
	}
	for _, record := range catalog.Records() {
		h.records[recordKey{record.Repo, record.Slug}] = record
	}
	return h
}

// Add takes an event. It needs those of [annotator.Options.Milestones], and does better with those of Related.
// It keeps nothing of the event, so [annotator.Options.Borrow] may be set.
func (h *History) Add(e *annotator.Event) {
	if e.Replica != "" && e.Database != "" && len(h.replicas) < maxReplicas &&
		h.replicas[[2]string{e.Node, e.Replica}] != (owner{DatabaseOf(e), e.OtherDatabase}) {
		h.replicas[[2]string{e.Node, strings.Clone(e.Replica)}] = owner{strings.Clone(DatabaseOf(e)), e.OtherDatabase}
	}
	if e.Severity == 0 && e.Milestone == "" {
		return
	}
	if h.batch.size >= h.room {
		h.summary.Batched = true
		h.settle()
	}
	h.summary.noteStderr(e, h.batch.add(e, h.newContent).at)
}

func (h *History) newContent(e *annotator.Event) *content {
	if e.Matched == nil && e.Record != nil { // it was read back from JSON
		e = new(*e)
		e.Matched = h.records[recordKey{e.Record.Repo, e.Slug}]
	}
	return newContent(e)
}

// settle puts the waiting entries in order of time, ties them to each other and counts them.
func (h *History) settle() {
	sortByTime(h.batch.entries)
	entries := withoutDuplicates(h.batch.entries)
	h.summary.Duplicates += int64(len(h.batch.entries) - len(entries))
	for _, e := range entries {
		// The line that tells whose a replica is comes after the errors of opening it.
		if e.database != "" || e.Replica == "" {
			continue
		}
		if owner, known := h.replicas[[2]string{e.Node, e.Replica}]; known {
			e.setDatabase(owner.database, owner.other)
		}
	}
	h.timeline.add(entries)
	findEchoes(entries, nil)
	h.damages.date(entries, &h.timeline)
	h.timeline.blamePublishes(entries)
	for _, e := range entries {
		h.count(e)
	}
	for _, e := range entries {
		h.groups.addEcho(e)
	}
	h.timeline.trim()
	h.groups.detach()
	h.damages.detach()
	h.batch.reset()
}

func (h *History) count(e *entry) {
	switch {
	case e.endsProblem():
		ended := []string{e.group}
		if e.Slug == NodeBack {
			ended = watchersGroups
		}
		for _, key := range ended {
			if g := h.groups.byKey[key]; g != nil {
				g.endedAt = e.at
			}
		}
	case e.echoOf != nil, e.Unselected, e.otherDatabase:
		return
	case e.Severity == 0:
	case h.oneDatabase && e.database == "" && e.Severity < patterns.Critical:
		if e.Severity > patterns.Info {
			h.summary.Unplaced++
		}
		return
	default:
		h.groups.of(e.group).add(e)
	}
	h.cover(e.at)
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

// Summary ends the history. Look is nil if the node itself was not looked at.
func (h *History) Summary(look *Look) *Summary {
	h.settle()
	if look != nil {
		for i := range look.Findings {
			h.groups.addFinding(&look.Findings[i])
		}
	}
	s := &h.summary
	s.Axis = axisOver(h.from, h.to)
	ranked := h.groups.ranked(&h.timeline, look)
	for _, g := range ranked {
		s.Problems = append(s.Problems, g.problem(s.Axis))
	}
	s.EndsInFailure = len(ranked) > 0 && ranked[0].keepsNodeDown()
	s.Timeline, s.DroppedMoments, s.LastStart = h.timeline.folded(), h.timeline.dropped, h.timeline.lastStart()
	s.Unlisted = h.groups.unlisted
	return s
}

func sortByTime(entries []*entry) {
	byTime := func(a, b *entry) int { return a.at.Compare(b.at) }
	if !slices.IsSortedFunc(entries, byTime) {
		slices.SortStableFunc(entries, byTime)
	}
}
