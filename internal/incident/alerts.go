package incident

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/statefile"
	"sidenote/patterns"
)

const (
	// maxAlerts bounds the alerts that are kept for one reader.
	maxAlerts = 5000
	// shortStop is how long a stop in good order may last without being told.
	shortStop = time.Minute
	// stormLag is how far apart a trap and its panic may be read in a storm. A later trap has a cause of its own.
	stormLag = time.Minute
)

// AlertOptions say what one reader wants to hear.
type AlertOptions struct {
	// Min is the least severity. A reducer's refusals count as warnings here.
	// Above info, a stop in good order is told only if it lasts a minute.
	Min patterns.Severity
	// Interval is the time from a problem's first message to the first count of its repeats.
	Interval time.Duration
	// MaxQueue bounds the messages that wait, unless it is 0. Beyond it the least urgent go, but no open alert does.
	MaxQueue int
}

// Alerts are what one reader, such as a chat, has been told of a live tracker's problems. Each problem is told once,
// then its repeats are counted at growing intervals, and a critical one gets a closing message.
//
// An alert is a state, not a message: [Alerts.Next] gives whatever the reader lacks, whatever has failed before.
type Alerts struct {
	options AlertOptions
	tracker *Tracker

	// The tracker's mutex guards these.
	byKey map[string]*alert
	made  int
	// explainedTraps has when each group of traps last echoed a panic.
	explainedTraps map[string]time.Time
	dropped        map[error]int
	isLastCall     bool

	saves  chan struct{} // one that is under way, and one that waits
	saving sync.Mutex
	file   statefile.File
}

// NewAlerts adds a reader. Call it before the pipeline runs.
func (t *Tracker) NewAlerts(options AlertOptions) *Alerts {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	reader := &Alerts{
		options: options, tracker: t, byKey: map[string]*alert{}, explainedTraps: map[string]time.Time{},
		dropped: map[error]int{}, saves: make(chan struct{}, 2),
	}
	t.readers = append(t.readers, reader)
	return reader
}

func (r *Alerts) noteAll(entries []*entry, now time.Time) {
	if len(r.explainedTraps) > maxAlerts {
		clear(r.explainedTraps)
	}
	for _, e := range entries {
		if e.Trap && e.echoOf != nil && e.echoOf.isModulePanic() {
			r.explainedTraps[e.group] = now
		}
	}
	for _, e := range entries {
		if r.tracker.counts(e) && now.Sub(r.explainedTraps[e.group]) > stormLag {
			r.note(e, now)
		}
	}
}

// note takes an entry that has been counted.
func (r *Alerts) note(e *entry, now time.Time) {
	key, weight := e.group, e.Severity
	switch {
	case isOutage(&e.Event):
		key, weight = outageKey, max(weight, patterns.Error) // an operator wants to hear of a stop too
	case r.causedOutage(e.group), e.Evidence != nil && claimOf(&e.Event) == claimsDelay: // the finding tells of it
		return
	case e.IsRefusal() && weight < patterns.Critical:
		weight = min(weight, patterns.Warning)
	}
	if weight < r.options.Min {
		return
	}
	a := r.alertOf(key, now)
	if a.Untold > 0 && key != outageKey && e.Severity <= a.Severity && !a.Closing { // as most entries of a storm
		a.Untold, a.LastSeen = a.Untold+1, now
		return
	}
	wasOpen := a.Open
	a.count(e.detached().event(), now)
	if !wasOpen && e.Slug == NodeDown && e.Severity == patterns.Info && r.options.Min > patterns.Info {
		a.QuietUntil = now.Add(shortStop)
	}
}

// causedOutage reports whether a group has been told as the cause of an outage. It gets
// an alert of its own only if it outlasts that.
func (r *Alerts) causedOutage(group string) bool {
	outage := r.byKey[outageKey]
	return outage != nil && outage.Open && outage.Groups[0] == group
}

func (r *Alerts) alertOf(key string, now time.Time) *alert {
	a := r.byKey[key]
	if a == nil || a.isStale(now) {
		if len(r.byKey) >= maxAlerts {
			r.drop(r.sorted()[maxAlerts/2:], errQueueFull)
		}
		a = &alert{Key: key, Interval: r.options.Interval, number: r.made}
		r.byKey[key], r.made = a, r.made+1
	}
	return a
}

var errQueueFull = errors.New("too many notifications are waiting")

func (r *Alerts) sorted() []*alert { return slices.SortedFunc(maps.Values(r.byKey), mostUrgentFirst) }

// drop gives up the alerts that are not open.
func (r *Alerts) drop(alerts []*alert, reason error) {
	for _, a := range alerts {
		if !a.Open {
			delete(r.byKey, a.Key)
			r.dropUntold(a, reason)
		}
	}
}

func (r *Alerts) dropUntold(a *alert, reason error) {
	if a.Untold > 0 {
		r.dropped[reason] += a.Untold
	}
	a.Untold = 0
}

// Dropped counts the events since its last call that no message will cover, by the reason.
func (r *Alerts) Dropped() map[error]int {
	r.tracker.mutex.Lock()
	defer r.tracker.mutex.Unlock()
	dropped := r.dropped
	r.dropped = map[error]int{}
	return dropped
}

// advance does what has become due by now.
func (t *Tracker) advance(now time.Time) {
	t.settleIfDue(now)
	for _, reader := range t.readers {
		reader.review(now)
	}
}

// review brings each alert up to the state of its problem.
func (r *Alerts) review(now time.Time) {
	t := r.tracker
	for _, group := range slices.Sorted(maps.Keys(t.shown)) {
		lead, a := t.problems[group].lead(), r.byKey[group]
		if lead != nil && (a != nil && a.Open || lead.Severity >= r.options.Min && !r.causedOutage(group)) {
			r.alertOf(group, now).show(lead, now)
		}
	}
	for _, a := range r.byKey {
		switch {
		case a.isStale(now):
			delete(r.byKey, a.Key)
		case a.Open && (t.witness == nil || t.node.isLookedAt):
			r.reviewOpen(a, now)
		}
	}
}

func (r *Alerts) reviewOpen(a *alert, now time.Time) {
	state := r.tracker.stateOf(a, now)
	switch {
	case state == Ongoing:
		a.resume()
	case !a.Told && now.Before(a.QuietUntil): // a short stop
		a.Open, a.Severity, a.Untold = false, 0, 0
	default:
		a.state, a.overSince = state, cmp.Or(a.overSince, now)
	}
}

// stateOf gives Unknown if all that can be said is that an alert's problem is no longer logged.
func (t *Tracker) stateOf(a *alert, now time.Time) State {
	isObserved := t.observation != nil
	if a.Key == outageKey && isObserved && t.observation.Node.State != node.Unknown {
		if t.node.Outage != nil || t.observation.Node.State != node.Running {
			return Ongoing
		}
		return Over
	}
	if a.Key == outageKey {
		for _, group := range a.Groups {
			if p := t.problems[group]; p != nil {
				if t.judge(p, now); p.keepsNodeDown {
					return Ongoing
				}
			}
		}
		return Over
	}
	if t.problems[a.Key] == nil && a.state != Ongoing { // it was over before it was pruned
		return a.state
	}
	p := t.problemOf(a.Key)
	if p.Count == 0 && len(p.conditions) == 0 { // only the alert remembers it
		p.add(newEntry(a.Event))
	}
	t.judge(p, now)
	switch {
	case p.State != Unknown:
		return p.State
	case isObserved && a.Evidence == annotator.Present: // the node showed it, and cannot be read just now
		return Ongoing
	case now.Sub(a.LastSeen) >= longQuiet, !isObserved && t.timeline.lastStart().After(p.latest.at):
		return Unknown
	default:
		return Ongoing
	}
}
