package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const notChecked = "sidenote could not look at the node, so run `sidenote check` to be sure."

// An Update is one message: a problem's first, a count of its repeats, or its last.
type Update struct {
	// Event is an example of the problem. In a closing message it is the one that says why it is over.
	Event annotator.Event
	// Title, Place and Severity are the problem's, and the same in each of its messages.
	Title, Place string
	Severity     patterns.Severity
	// Count is how many events the message stands for. Repeat is set if an earlier one told of the problem.
	Count  int
	Repeat bool
	// State is [Ongoing] but in a closing message. There, [Unknown] means that it is only no longer logged.
	State State

	topic *topic
}

// Heading is an update's first line.
func (u *Update) Heading() string {
	label, title := u.Severity.String(), u.Title
	switch {
	case u.State == Over && u.topic != nil && u.topic.Key == outageKey:
		label, title = "over", "The node is back (was: "+title+")"
	case u.State == Over:
		label = "over"
	case u.State == Unknown:
		label = "no longer logged"
	case u.Repeat:
		title += ", " + text.Count(u.Count, "more time")
	}
	return label + ": " + title
}

// Pending reports whether an update is due.
func (f *Feed) Pending(now time.Time) bool {
	f.advance(now)
	return len(f.queue) > 0
}

// Next gives the most urgent update that is due. Pass it to [Feed.Done] once it has been sent, or has failed.
func (f *Feed) Next(now time.Time) (Update, bool) {
	f.advance(now)
	for len(f.queue) > 0 {
		t := f.queue[0]
		f.queue = slices.Delete(f.queue, 0, 1)
		if u, ok := t.take(now, f.stopped); ok {
			return u, true
		}
		t.busy = false
		f.schedule(t, now)
	}
	return Update{}, false
}

// take gives nothing if the problem came back while its closing message was queued.
func (t *topic) take(now time.Time, stopping bool) (Update, bool) {
	u := Update{
		Event: t.example, Title: t.Title, Place: t.Place, Severity: t.Severity,
		Count: t.untold, Repeat: t.Told, State: Ongoing, topic: t,
	}
	switch closing := t.closingTime(); {
	case !closing.IsZero() && (!closing.After(now) || stopping && t.closer != nil):
		u.Event, u.State = t.closingEvent()
		// Whatever comes next is news again.
		t.Open, t.Severity, t.Evidence, t.closer = false, 0, "", nil
		t.LastClosed, t.ClosedAt = t.example.Group, now
	case t.untold == 0, t.Told && t.closer != nil, t.QuietUntil.After(now) && !stopping:
		return u, false
	case !t.Told:
		u.Count, t.Told, t.postponed = 1, true, false
	}
	t.untold -= u.Count
	t.QuietUntil = now.Add(t.Interval)
	return u, true
}

func (t *topic) closingEvent() (annotator.Event, State) {
	switch {
	case t.closer != nil:
		return *t.closer, t.closerState
	case t.Evidence == annotator.Absent:
		return OverEvent(t.example.Group, "The node no longer shows this."), Over
	default:
		return OverEvent(t.example.Group, "It has not been logged for 15 minutes. "+notChecked), Unknown
	}
}

// Done notes what became of an update. The events of one that was not delivered are dropped.
func (f *Feed) Done(u Update, delivered bool, now time.Time) {
	t := u.topic
	t.busy = false
	if t.Key == outageKey && u.State == Over {
		f.resumePostponed(now)
	}
	switch {
	case delivered && u.State == Ongoing:
		t.Interval = max(t.Interval, min(2*t.Interval, t.maxInterval()))
	case !delivered && !u.Repeat:
		t.Told = false
	}
	f.schedule(t, now)
}

// resumePostponed leaves the findings that explained an outage some time to go too.
func (f *Feed) resumePostponed(now time.Time) {
	for _, t := range f.topics {
		if t.postponed {
			t.QuietUntil = now.Add(aftermath)
			f.schedule(t, now)
		}
	}
}

// maxRemembered bounds the problems that outlast a restart.
const maxRemembered = 500

// A Memory is what a feed has told, for the next run. It is stored as JSON.
type Memory []*topic

// Memory gives a copy of what the feed has told, the most urgent first.
func (f *Feed) Memory(now time.Time) (memory Memory) {
	for _, t := range slices.SortedFunc(maps.Values(f.topics), func(a, b *topic) int {
		return cmp.Or(compareUrgency(b, a), b.LastSeen.Compare(a.LastSeen))
	}) {
		if t.Told && !t.isStale(now) && len(memory) < maxRemembered {
			kept := *t
			kept.Groups = slices.Clone(t.Groups)
			memory = append(memory, &kept)
		}
	}
	return memory
}

// Restore takes up an earlier run's problems, so that they are counted and closed instead of told again.
func (f *Feed) Restore(memory Memory, now time.Time) {
	for _, t := range memory {
		if t != nil && f.topics[t.Key] == nil && (t.Key != outageKey || len(t.Groups) > 0) {
			t.example.Group = t.Key
			f.topics[t.Key] = t
			f.schedule(t, now)
		}
	}
}
