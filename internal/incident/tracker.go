package incident

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/order"
	"sidenote/patterns"
)

const (
	maxReplicas = 100_000
	// A live tracker holds an entry for holdTime, since a more telling one about
	// the same failure may be in another log. It holds at most maxHeld.
	holdTime = 500 * time.Millisecond
	maxHeld  = 4096
)

// Options configure a [Tracker].
type Options struct {
	Select annotator.Selector
	// Catalog has the advice for events that were read back from JSON.
	Catalog *patterns.Catalog
	// Live is set if events come as they are logged, and observations time after time.
	Live bool
	// Host and Labels are given to the tracker's own events.
	Host   string
	Labels map[string]string
	// Clock is by default the system's.
	Clock check.Clock
}

// A Tracker turns events and observations into problems, in bounded memory.
// Give it to a pipeline as [annotator.Options.Tracker]. It is safe for concurrent use.
type Tracker struct {
	options Options
	records func() map[recordKey]*patterns.Record
	witness *witness // or nil

	mutex sync.Mutex
	// What the logs have said.
	batch     batch
	room      int // for the batch, in bytes
	heldSince time.Time
	recent    []*entry             // the last of the batch before, which a new entry may echo
	replicas  map[[2]string]owner  // by node and id
	logEnds   map[logKey]time.Time // the last time in each log
	latest    time.Time            // in any log
	timeline  timeline
	damages   damages
	account   Account

	// What the node has shown.
	observation *check.Observation // or nil
	node        nodeState

	problems map[string]*Problem // by group
	shown    map[string]bool     // the groups that may have conditions
	pruneAt  int                 // so many problems
	readers  []*Alerts
}

// An owner is the database of a replica or an entry. Its label is its name, if it has one.
type owner struct{ identity, label string }

// Two repositories may each have a record of one slug.
type recordKey struct{ repo, slug string }

// NewTracker returns a tracker that knows of nothing yet.
func NewTracker(options Options) *Tracker {
	options.Clock = cmp.Or[check.Clock](options.Clock, check.SystemClock{})
	return &Tracker{
		options: options, batch: batch{contents: map[uint64]*content{}}, room: batchBytes, latest: time.Unix(0, 0),
		replicas: map[[2]string]owner{}, logEnds: map[logKey]time.Time{}, problems: map[string]*Problem{},
		shown: map[string]bool{}, damages: damages{},
		node: nodeState{began: options.Clock.Now(), wake: make(chan struct{}, 1)},
		records: sync.OnceValue(func() map[recordKey]*patterns.Record {
			records := map[recordKey]*patterns.Record{}
			for _, record := range options.Catalog.Records() {
				records[recordKey{record.Repo, record.Slug}] = record
			}
			return records
		}),
	}
}

// Write implements [annotator.Sink]. It corrects the events that the node contradicts.
// Those of saved logs may come in any order.
func (t *Tracker) Write(ctx context.Context, events []annotator.Event) error {
	if t.witness != nil {
		if hasStop := t.witness.examine(ctx, events); hasStop {
			t.node.changed() // to save that the node has answered since, if it has
		}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := t.options.Clock.Now()
	for i := range events {
		t.add(&events[i], now)
	}
	if t.options.Live {
		t.settleIfDue(now)
	}
	return nil
}

// Flush implements [annotator.Sink]. It saves the alerts, since the logs' positions are saved next.
func (t *Tracker) Flush(context.Context) error {
	for _, reader := range t.readers {
		reader.save()
	}
	return nil
}

func (t *Tracker) add(e *annotator.Event, now time.Time) {
	if e.Replica != "" && e.Database != "" && len(t.replicas) < maxReplicas &&
		t.replicas[[2]string{e.Node, e.Replica}] != (owner{e.Database, e.DatabaseName}) {
		t.replicas[[2]string{e.Node, strings.Clone(e.Replica)}] = owner{strings.Clone(e.Database), e.DatabaseName}
	}
	t.account.NamesDatabase = t.account.NamesDatabase || e.Database != "" && !t.options.Select.Excludes(e.Database)
	switch {
	case e.Severity == 0 && e.Milestone == "":
		if isEndOfLog := e.ID == ""; isEndOfLog && !t.options.Live {
			t.logEnds[logOf(e).anyHost()] = order.Later(t.logEnds[logOf(e).anyHost()], e.Time)
		}
		return
	case t.options.Live && !t.addLive(e, now):
		return
	case t.batch.size >= t.room || t.options.Live && len(t.batch.entries) == maxHeld:
		t.account.Batched = true
		t.settle(now)
	}
	if len(t.batch.entries) == 0 {
		t.heldSince = now
	}
	added := t.batch.add(e, t.newContent)
	// A time that a client has forged must not outlast every restart.
	if t.witness != nil && !e.InModule && added.at.Sub(now) > time.Minute {
		if added.at = now; !t.options.Live {
			added.at = cmp.Or(e.After, now)
		}
	}
	t.account.noteStderr(e, added.at)
}

// addLive reports whether an entry is still to be counted.
func (t *Tracker) addLive(e *annotator.Event, now time.Time) bool {
	if isFromTracker(e) && t.witness != nil { // it has come back through the pipeline
		return false
	}
	if e.Time.IsZero() && e.After.IsZero() { // stderr alone has no times, but it is read in turn
		e.After = t.latest
	} else if !e.Time.After(now) {
		t.latest = order.Later(t.latest, e.Time)
	}
	t.node.noteEntry(e, now)
	return len(t.readers) > 0
}

// withRecord gives an event that was read back from JSON its whole record again, in a copy.
func (t *Tracker) withRecord(e *annotator.Event) *annotator.Event {
	if e.Matched == nil && e.Record != nil {
		e = new(*e)
		e.Matched = t.records()[recordKey{e.Record.Repo, e.Slug}]
	}
	return e
}

func (t *Tracker) newContent(e *annotator.Event) *content {
	e = t.withRecord(e)
	c := newContent(e)
	selector := &t.options.Select
	c.selected = selector.Selects(e) || e.Milestone != "" && !selector.Mutes(e)
	return c
}

func (t *Tracker) settleIfDue(now time.Time) {
	if len(t.batch.entries) > 0 && now.Sub(t.heldSince) >= holdTime {
		t.settle(now)
	}
}

// settle puts the waiting entries in order of time, ties them to each other and counts them.
func (t *Tracker) settle(now time.Time) {
	sortByTime(t.batch.entries)
	entries := t.batch.entries
	if !t.options.Live { // the sources of follow leave copies out themselves
		entries = withoutDuplicates(entries)
		t.countPanicsAsStops(entries)
	}
	t.account.Duplicates += int64(len(t.batch.entries) - len(entries))
	for _, e := range entries {
		// The line that tells whose a replica is comes after the errors of opening it.
		if e.owner == (owner{}) && e.Replica != "" {
			e.setOwner(t.replicas[[2]string{e.Node, e.Replica}])
		}
	}
	t.timeline.add(entries, &t.options.Select)
	t.recent = findEchoes(entries, t.recent)
	t.damages.date(entries, &t.timeline)
	t.timeline.blamePublishes(entries)
	for _, e := range entries {
		t.count(e)
	}
	for _, e := range entries {
		t.countEcho(e)
	}
	for _, reader := range t.readers {
		reader.noteAll(entries, now)
	}
	t.timeline.trim()
	for _, p := range t.problems {
		p.detach()
	}
	t.damages.detach()
	t.batch.reset()
}

// counts reports whether an entry is one of a problem's.
func (t *Tracker) counts(e *entry) bool {
	return e.Severity != 0 && e.selected && e.echoOf == nil && !endsProblem(&e.Event) && !t.isUnplaced(e) &&
		!t.options.Select.Excludes(e.identity)
}

// isUnplaced reports whether an entry is left out for naming no database, where only some are of interest.
func (t *Tracker) isUnplaced(e *entry) bool {
	return len(t.options.Select.Databases) > 0 && e.identity == "" && e.Severity < patterns.Critical
}

func (t *Tracker) count(e *entry) {
	switch {
	case t.counts(e):
		t.problemOf(e.group).add(e)
	case endsProblem(&e.Event):
		t.end(e.event())
	case e.selected && e.echoOf == nil && e.Severity > patterns.Info && t.isUnplaced(e):
		t.account.Unplaced++
		return
	case e.Severity != 0 || t.options.Select.Excludes(e.identity):
		return
	}
	t.account.cover(e.at)
}

func (t *Tracker) countEcho(e *entry) {
	if e.echoOf == nil {
		return
	}
	original := e.original()
	if p := t.problems[original.group]; p != nil && e.name() != original.name() {
		p.Echoes.add(e.name())
	}
}

// end notes an event which says that its group's problem is over.
func (t *Tracker) end(e *annotator.Event) {
	groups := []string{e.Group}
	if e.Slug == NodeBack {
		groups = []string{annotator.GroupOf(NodeDown), annotator.GroupOf(NodeNotResponding)}
	}
	for _, group := range groups {
		if p := t.problems[group]; p != nil {
			p.ending = new(e.Clone())
		}
	}
}

func sortByTime(entries []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return a.at.Compare(b.at) })
}
