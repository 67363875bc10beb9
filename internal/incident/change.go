package incident

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// retryTime is how long a message is tried, unless its alert is open.
const retryTime = 10 * time.Minute

// PollTime is how often a reader should ask for the next change.
const PollTime = holdTime / 2

// A Change is one message: a problem's first, a count of its repeats, or its last.
type Change struct {
	// Event is an example of the problem. In a closing message it is the one that says why it is over.
	Event annotator.Event
	// Heading is the message's first line. Title, Place and Severity are the problem's, in each of its messages.
	Heading, Title, Place string
	Severity              patterns.Severity
	// Count is how many events the message stands for. Repeat is set if an earlier one told of the problem.
	Count  int
	Repeat bool
	// State is [Ongoing] but in a closing message. There, [Unknown] means that it is only no longer logged.
	State State

	alert       *alert
	version     int
	needsSaving bool
}

// Next gives the most urgent change that is due. Pass it to [Alerts.Sent], [Alerts.Failed] or [Alerts.Refused].
func (r *Alerts) Next() (_ Change, ok bool) {
	c, ok := r.next()
	if ok && c.needsSaving {
		r.saveOrGoOn() // first, so that no kill leaves the reader with an alert that sidenote has forgotten
	}
	return c, ok
}

func (r *Alerts) next() (_ Change, ok bool) {
	t := r.tracker
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := t.options.Clock.Now()
	if r.isLastCall {
		t.settle(now)
	}
	t.advance(now)
	var due []*alert
	for _, a := range r.byKey {
		if a.isDue(now, r.isLastCall) {
			due = append(due, a)
		}
	}
	if len(due) == 0 {
		return Change{}, false
	}
	slices.SortFunc(due, mostUrgentFirst)
	if limit := r.options.MaxQueue; limit > 0 && len(due) > limit {
		r.drop(due[limit:], errQueueFull)
	}
	return t.changeOf(due[0], now), true
}

func (t *Tracker) changeOf(a *alert, now time.Time) Change {
	c := Change{
		Event: *a.Event, Heading: a.Severity.String() + ": " + a.Title, Title: a.Title, Place: a.Place, Severity: a.Severity,
		Count: a.Untold, Repeat: a.Told, State: Ongoing, alert: a, version: a.version, needsSaving: a.Open,
	}
	switch {
	case !a.Told:
		if c.Count = 1; a.was != "" {
			c.Heading += " (was: " + a.was + ")"
		}
	case a.Open && a.state != Ongoing:
		a.Closing, c.State = true, a.state
		c.Heading, c.Event = t.closingOf(a, now)
	default:
		c.Heading += ", " + text.Count(c.Count, "more time")
	}
	return c
}

// closingOf says why an alert is over.
func (t *Tracker) closingOf(a *alert, now time.Time) (heading string, _ annotator.Event) {
	over := func(message string) annotator.Event { return t.stamped(overEvent(a.Event.Group, message), now) }
	const restarted = "The node has restarted, and has not logged this problem since."
	notChecked := " sidenote could not look at the node, so run `sidenote check` to be sure."
	if t.observation != nil {
		notChecked = " The node's files and process do not show whether the problem is over."
	}
	switch p := t.problems[a.Key]; {
	case a.Key == outageKey:
		heading, back := "over: The node is back", t.node.back
		if back.Time.Before(a.OpenedAt) {
			back = over("The node has started again.")
		}
		if t.observation != nil && t.stillWrong() != "" {
			heading, back.Message = heading+", but not all is well", back.Message+" "+t.stillWrong()
		}
		return heading + " (was: " + a.Title + ")", back
	case a.state == Unknown && now.Sub(a.LastSeen) >= longQuiet:
		return "no longer logged: " + a.Title, over("This problem has not been logged for 15 minutes." + notChecked)
	case a.state == Unknown:
		return "no longer logged: " + a.Title, over(restarted + notChecked)
	case p != nil && p.ending != nil && !p.ending.Time.Before(a.OpenedAt):
		return "over: " + a.Title, *p.ending
	case a.Evidence == "":
		return "over: " + a.Title, over(restarted)
	default:
		return "over: " + a.Title, over(noLongerShown)
	}
}

// update changes the alert of a change, and saves it.
func (r *Alerts) update(c Change, change func(a *alert, now time.Time)) {
	r.tracker.mutex.Lock()
	change(c.alert, r.tracker.options.Clock.Now())
	r.tracker.mutex.Unlock()
	r.saveOrGoOn()
}

// Sent notes that the reader has a change.
func (r *Alerts) Sent(c Change) {
	r.update(c, func(a *alert, now time.Time) {
		a.Untold, a.firstFailure, a.lastFailure = max(0, a.Untold-c.Count), time.Time{}, time.Time{}
		switch {
		case c.version != a.version: // it has become news meanwhile
		case c.State == Ongoing:
			a.Told, a.was, a.QuietUntil = true, "", now.Add(a.Interval)
			a.Interval = max(a.Interval, min(2*a.Interval, a.maxInterval()))
		default: // whatever comes next is news again
			a.Open, a.Closing, a.Severity, a.Evidence, a.Finding = false, false, 0, "", ""
			a.LastClosed, a.ClosedAt = a.Event.Group, now
		}
	})
}

// Failed notes an attempt that may succeed next time.
func (r *Alerts) Failed(c Change, reason error) {
	r.update(c, func(a *alert, now time.Time) {
		if a.firstFailure, a.lastFailure = cmp.Or(a.firstFailure, now), now; now.Sub(a.firstFailure) > retryTime {
			r.drop([]*alert{a}, reason)
		}
	})
}

// Refused notes an attempt that is not worth repeating soon. An open alert is tried again after the interval.
func (r *Alerts) Refused(c Change, reason error) {
	r.update(c, func(a *alert, now time.Time) {
		a.notBefore = now.Add(r.options.Interval)
		r.drop([]*alert{a}, reason)
	})
}

// LastCall makes all that waits due at once, counts included.
func (r *Alerts) LastCall() {
	r.tracker.mutex.Lock()
	defer r.tracker.mutex.Unlock()
	r.isLastCall = true
}

// Abandon gives up what the reader is still owed, but for the open alerts that the next run will take up.
func (r *Alerts) Abandon(reason error) {
	r.update(Change{}, func(_ *alert, now time.Time) {
		r.tracker.settle(now)
		for _, a := range r.byKey {
			if !a.Open || r.file.Path == "" {
				r.dropUntold(a, reason)
			}
		}
	})
}
