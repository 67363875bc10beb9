package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

const (
	// holdTime is how long an entry waits for a more telling one about the same
	// failure, which may be in another log. At most maxHeld wait.
	holdTime = 500 * time.Millisecond
	maxHeld  = 4096
	// maxTopics bounds the problems that are remembered.
	maxTopics = 5000
)

// FeedOptions configure a [Feed].
type FeedOptions struct {
	MinSeverity patterns.Severity
	// Interval is the time from a problem's first message to the first count of its repeats.
	Interval time.Duration
	// MaxQueue bounds the updates that wait, unless it is 0. OnDrop is then told of the events of the least urgent.
	MaxQueue int
	OnDrop   func(events int)
}

// A Feed tells of each problem once, then counts its repeats at growing
// intervals, and says when a critical one is over. It has no clock and no lock
// of its own: call [Feed.Next] after [Feed.Add], and again at [Feed.Due].
type Feed struct {
	options FeedOptions

	// recent are the last entries that were dealt with, which a later one may still echo.
	held, recent []*entry
	heldSince    time.Time
	// trapOrigins gives, by a trap's group, the panic's that it has echoed. In a
	// storm, a trap may be read long before or after its panic.
	trapOrigins map[string]string

	topics  map[string]*topic
	queue   []*topic  // the most urgent first
	nextDue time.Time // no topic is due before this; zero if none is
	stopped bool
}

// NewFeed returns a feed that has told nothing yet.
func NewFeed(options FeedOptions) *Feed {
	return &Feed{options: options, topics: map[string]*topic{}, trapOrigins: map[string]string{}}
}

// Add takes an event. With those of [annotator.Options.Related], the feed learns
// of the node's starts, and stays silent about the echoes of a muted error.
func (f *Feed) Add(e *annotator.Event, now time.Time) {
	if e.Severity == 0 && e.Milestone != annotator.Start {
		return
	}
	if len(f.held) == 0 {
		f.heldSince = now
	}
	f.held = append(f.held, newEntry(e))
	if len(f.held) == maxHeld {
		f.release(now)
	}
}

// release deals with the entries that were held, in the order in which they came.
func (f *Feed) release(now time.Time) {
	byTime := slices.Concat(f.recent, f.held)
	sortByTime(byTime)
	findEchoes(byTime, func(e *entry) bool { return slices.Contains(f.recent, e) })
	for _, e := range f.held {
		if e.Trap && e.echoOf != nil {
			f.noteTrapOrigin(e)
		}
	}
	for _, e := range f.held {
		if e.echoOf == nil && (!e.Trap || f.trapOrigins[e.group] == "") {
			f.note(e, now)
		}
	}
	f.recent = slices.Clone(byTime[max(0, len(byTime)-4*neighbours):])
	f.held = nil
}

func (f *Feed) noteTrapOrigin(trap *entry) {
	if len(f.trapOrigins) > maxTopics {
		clear(f.trapOrigins)
	}
	f.trapOrigins[trap.group] = trap.original().group
}

func (f *Feed) note(e *entry, now time.Time) {
	key := e.group
	if IsOutage(&e.Event) || e.Slug == NodeBack {
		key = outageKey
	}
	// An operator wants to hear of a stop, even of one in good order.
	severity := e.Severity
	if e.Slug == NodeDown {
		severity = max(severity, patterns.Error)
	}
	t := f.topics[key]
	switch {
	case e.Milestone == annotator.Start:
		f.noteStart(now)
	case e.endsProblem():
		if t != nil && t.postponed {
			delete(f.topics, key)
		} else if t != nil {
			t.end(e.Event, Over, now)
			f.schedule(t, now)
		}
	case f.explainsOutage(e) && !e.isOwn():
	case !e.Unselected && severity >= f.options.MinSeverity:
		if t == nil || t.isStale(now) {
			t = f.newTopic(key, now)
		}
		if e.Function == "" { // it may be known from an echo
			e.Function = e.reducer
		}
		t.count(e.content, now)
		if f.explainsOutage(e) && !t.Told { // it is told only if it outlasts the outage
			t.postponed, t.QuietUntil = true, now.AddDate(1, 0, 0)
		}
		f.schedule(t, now)
	}
}

// explainsOutage reports whether an entry only confirms the cause of the outage that has been told.
func (f *Feed) explainsOutage(e *entry) bool {
	outage := f.topics[outageKey]
	return outage != nil && outage.Open && outage.closer == nil && !IsOutage(&e.Event) && e.group == outage.Groups[0]
}

// noteStart ends an outage. Of other problems that cannot be looked at, it is the best news there is.
func (f *Feed) noteStart(now time.Time) {
	for _, t := range f.topics {
		switch {
		case !t.Open || t.closer != nil:
			continue
		case slices.ContainsFunc(t.Groups, isWatchersGroup): // a start may yet fail, and the watcher will know
			continue
		case t.Key == outageKey:
			t.end(OverEvent(t.Groups[0], "The node has started again."), Over, now)
		case t.Evidence == "":
			t.end(OverEvent(t.Key, "The node has restarted, and has not logged this since. "+notChecked), Unknown, now)
		}
		f.schedule(t, now)
	}
}

func (f *Feed) newTopic(key string, now time.Time) *topic {
	if len(f.topics) >= maxTopics {
		f.forget(now)
	}
	t := &topic{Key: key, Interval: f.options.Interval}
	f.topics[key] = t
	return t
}

// forget makes room by dropping the least urgent half of the topics that wait for nothing but time.
func (f *Feed) forget(now time.Time) {
	idle := slices.DeleteFunc(slices.Collect(maps.Values(f.topics)), func(t *topic) bool { return t.busy })
	slices.SortFunc(idle, func(a, b *topic) int {
		return cmp.Or(order.Bools(b.isStale(now), a.isStale(now)), compareUrgency(a, b), a.LastSeen.Compare(b.LastSeen))
	})
	for _, t := range idle[:len(idle)/2] {
		f.drop(t)
	}
}

func (f *Feed) drop(t *topic) {
	delete(f.topics, t.Key)
	if t.untold > 0 && f.options.OnDrop != nil {
		f.options.OnDrop(t.untold)
	}
}

// schedule queues a topic whose message is due, or else notes when it will be.
func (f *Feed) schedule(t *topic, now time.Time) {
	due, pending := t.due()
	lastChance := f.stopped && !t.postponed && (t.untold > 0 || t.closer != nil)
	switch {
	case !pending:
	case due.After(now) && !lastChance:
		if f.nextDue.IsZero() || due.Before(f.nextDue) {
			f.nextDue = due
		}
	case !t.busy:
		t.busy = true
		f.enqueue(t)
	}
}

func (f *Feed) enqueue(t *topic) {
	place := len(f.queue)
	for place > 0 && compareUrgency(f.queue[place-1], t) < 0 {
		place--
	}
	f.queue = slices.Insert(f.queue, place, t)
	if limit := f.options.MaxQueue; limit > 0 && len(f.queue) > limit {
		f.drop(f.queue[limit])
		f.queue = f.queue[:limit]
	}
}

// advance does what has become due by now.
func (f *Feed) advance(now time.Time) {
	if len(f.held) > 0 && (f.stopped || now.Sub(f.heldSince) >= holdTime) {
		f.release(now)
	}
	if f.nextDue.IsZero() || f.nextDue.After(now) {
		return
	}
	f.nextDue = time.Time{}
	for _, key := range slices.Sorted(maps.Keys(f.topics)) {
		if t := f.topics[key]; t != nil { // a full queue may have dropped it
			f.schedule(t, now)
		}
	}
}

// Due gives when [Feed.Next] may have something without a further event. Zero is never.
func (f *Feed) Due() time.Time {
	if release := f.heldSince.Add(holdTime); len(f.held) > 0 && (f.nextDue.IsZero() || release.Before(f.nextDue)) {
		return release
	}
	return f.nextDue
}

// Stop makes all that waits due at once, counts included.
func (f *Feed) Stop(now time.Time) { f.stopped, f.nextDue = true, now }
