package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/order"
	"sidenote/patterns"
)

const (
	// startTime is how long a new process may take to listen. One that cannot be
	// asked counts as running after bindTime, since a failed start is over by then.
	startTime = 10 * time.Second
	bindTime  = 3 * time.Second
	// confirmTime is how long an outage waits for its event: one look may be a hiccup, and the logs may yet say why.
	confirmTime = 2 * time.Second
	// causeSpan is how long before an outage the entry with its cause may have been read.
	causeSpan = time.Minute
)

// nodeState is what a live tracker knows about the node's runs. The exported fields outlast a restart.
type nodeState struct {
	// Started is that of the last run that was seen. An outage leaves it as it is, until that has been told.
	Started  time.Time `json:"started,omitzero"`
	Answered time.Time `json:"answered,omitzero"` // when that run last did
	// UnitStopped is when systemd last told of a stop.
	UnitStopped time.Time `json:"unit_stopped,omitzero"`
	Outage      *outage   `json:"outage,omitempty"`
	// Created has when each database was first set up, by [check.Database.Key].
	Created map[string]time.Time `json:"created,omitempty"`
	// Replicas has the last that each database was seen with, by identity.
	Replicas map[string]string `json:"replicas,omitempty"`

	began      time.Time // when the tracker did
	isLookedAt bool
	wasSeenUp  bool
	back       annotator.Event // which ended the last outage
	// cause is the last entry that told of an end, and causeAt when it was read.
	cause   *annotator.Event
	causeAt time.Time
	// outbox has the events that wait for the pipeline. wake tells of them, and of other changes to save.
	outbox []annotator.Event
	wake   chan struct{}
}

// An outage is a time in which the node does not run or answer. The exported fields outlast a restart.
type outage struct {
	State node.State `json:"state,omitempty"`
	Since time.Time  `json:"since,omitzero"`
	// Slug and Severity are those of the last event about it. The first release stored neither.
	Slug     string            `json:"slug,omitempty"`
	Severity patterns.Severity `json:"severity,omitempty"`

	changedAt time.Time // when State last did
	until     time.Time // when the node was seen to be back
	ping      string    // why it counts as not responding
	inOrder   bool
	// wasMissed is set if it began and ended while sidenote was not running.
	wasMissed bool
}

func (n *nodeState) changed() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func (t *Tracker) announce(e annotator.Event) {
	t.node.outbox = append(t.node.outbox, e)
	t.node.changed()
}

// noteEntry keeps what an entry says about the end of the present run.
func (n *nodeState) noteEntry(e *annotator.Event, now time.Time) {
	switch {
	case e.Milestone == annotator.Stop && e.Bare:
		n.UnitStopped = order.Later(n.UnitStopped, e.Time)
		n.changed()
	case !e.Time.IsZero() && e.Time.Before(n.Started):
	// The node's own words say more than systemd's.
	case IsFatal(e.Milestone), isOutage(e) && now.Sub(n.causeAt) > causeSpan:
		n.cause, n.causeAt = &newContent(e).Event, now
	}
}

// observeStatus follows the node's process from run to run.
func (t *Tracker) observeStatus(o *check.Observation) {
	n, status := &t.node, &o.Node.Status
	age := o.At.Sub(status.Started)
	isUp := status.State == node.Running && (status.Answered || age >= bindTime)
	isStarting := !isUp && status.State != node.Stopped && age < startTime
	isNewRun := !n.Started.IsZero() && !status.Started.IsZero() && !status.Started.Equal(n.Started)
	switch {
	case status.State == node.Unknown:
	case status.State == node.Stopped && status.PIDFileWritten.IsZero() && n.Started.IsZero(): // no run was seen
	case (isUp || isStarting) && !isNewRun && (n.Outage == nil || n.Outage.Slug == ""):
		if n.Outage, n.wasSeenUp = nil, n.wasSeenUp || isUp; status.Answered {
			n.Answered = o.At
		}
		if n.Started.IsZero() {
			n.Started = cmp.Or(status.Started, o.At)
			n.changed()
		}
	case isUp || isStarting:
		if n.Outage == nil { // it was restarted between two looks
			n.Outage = &outage{State: node.Stopped, Since: o.At, changedAt: o.At, wasMissed: !n.wasSeenUp}
		} else if n.Outage.Slug == "" {
			n.Outage.State = node.Stopped
		}
		if isNewRun {
			n.noteEnd(status)
		}
		if isUp {
			n.Outage.until = cmp.Or(n.Outage.until, o.At)
		}
	default:
		n.Outage = cmp.Or(n.Outage, &outage{Since: o.At})
		n.noteDown(o)
	}
	t.tellOutage(o)
}

// noteEnd keeps a stop that it has seen, even if the log is rotated or restored while the node is down.
func (n *nodeState) noteEnd(s *node.Status) {
	n.Outage.inOrder = n.Outage.inOrder && !s.EndedAbruptly(n.Started) || s.EndedInOrder(n.Started, n.Answered)
}

func (n *nodeState) noteDown(o *check.Observation) {
	u := n.Outage
	if u.State != o.Node.State {
		u.State, u.changedAt = o.Node.State, o.At
	}
	u.until, u.wasMissed = time.Time{}, false
	if u.State == node.Stopped {
		n.noteEnd(&o.Node.Status)
	}
	for _, f := range o.About("") {
		if f.Slug == check.NodeSuspended {
			u.ping = f.Detail
		}
	}
	if o.Node.PingError != nil {
		u.ping = fmt.Sprintf("A ping to %s failed: %v.", o.Node.URL, o.Node.PingError)
	}
}

// tellOutage gives the events that are due.
func (t *Tracker) tellOutage(o *check.Observation) {
	n, u := &t.node, t.node.Outage
	// At boot, sidenote may be up before the node, and has the logs to catch up with.
	if u == nil || o.At.Sub(u.changedAt) < confirmTime || !n.wasSeenUp && u.Slug == "" && o.At.Sub(n.began) < startTime {
		return
	}
	if e := t.stamped(n.outageEvent(), o.At); e.Slug != u.Slug || e.Severity > u.Severity {
		u.Slug, u.Severity = e.Slug, e.Severity
		t.announce(e)
		if !t.options.Select.Mutes(&e) {
			entry := newEntry(&e)
			t.problemOf(e.Group).add(entry)
			for _, reader := range t.readers {
				reader.note(entry, o.At)
			}
		}
	}
	// Whether its databases are back too shows only once their files have been looked at.
	if u.until.IsZero() || o.FilesAt.Before(u.until) {
		return
	}
	message := fmt.Sprintf("The node is back after about %s.", max(u.until.Sub(u.Since), time.Second).Round(time.Second))
	if u.wasMissed {
		message = "The node runs."
	}
	back := t.stamped(endingEvent(NodeBack, "The node is back", message), o.At)
	t.end(&back)
	n.back = back
	back.Message = strings.TrimSpace(back.Message + " " + t.stillWrong())
	t.announce(back)
	n.Outage, n.cause, n.causeAt, n.wasSeenUp, n.Started = nil, nil, time.Time{}, true, cmp.Or(o.Node.Started, o.At)
}

const startAgain = "Run `sidenote report` for the cause and `sidenote check` to see that a start is safe, " +
	"then start the node."

func (n *nodeState) outageEvent() annotator.Event {
	switch u := n.Outage; {
	case u.State == node.NotResponding:
		return OwnEvent(NodeNotResponding, patterns.Critical, "The node does not answer", u.ping,
			"Look at the node's process (`ps -o pid,stat,pcpu,rss -C spacetimedb-standalone`). If its state is `T`, "+
				"resume it with `kill -CONT`. If the process is gone or stays stuck, "+
				"run `sidenote check` and restart the node.")
	case n.cause != nil && u.Since.Sub(n.causeAt) < causeSpan:
		cause := TitleOf(n.cause)
		return OwnEvent(NodeDown, patterns.Critical, "The node is down: "+cause,
			"The node's process has ended. The cause: "+cause+".", cmp.Or(n.cause.Fix, startAgain))
	case u.inOrder, n.UnitStopped.After(n.Started):
		return OwnEvent(NodeDown, patterns.Info, "The node was stopped", "The node has stopped in good order.",
			"Nothing needs doing if that was meant. Otherwise start the node again.")
	case u.wasMissed:
		return OwnEvent(NodeDown, patterns.Error, "The node was restarted while sidenote was not running",
			"No log says why. A stop by SIGTERM, as at a reboot, looks like this, and so does a kill.",
			"If that was meant, nothing is wrong. Otherwise run `sidenote report`.")
	default:
		return OwnEvent(NodeDown, patterns.Critical, "The node is down",
			"The node's process has ended, and no log says why. A kill looks like this. "+
				"So do a crash and a stop by SIGTERM, unless sidenote follows the node's unit.",
			startAgain+" If you stopped the node yourself, nothing is wrong.")
	}
}

// stillWrong names the worst of what the node shows now, or is "".
func (t *Tracker) stillWrong() string {
	var titles []string
	for _, f := range t.observation.Findings {
		if f.Severity >= patterns.Error && t.selects(&f) && len(titles) < 3 && !showsOutage(&f) {
			titles = append(titles, strings.TrimSuffix(f.Title+" ("+PlaceOf(new(eventOf(&f)))+")", " ()"))
		}
	}
	if titles == nil {
		return ""
	}
	return "Still wrong: " + strings.Join(titles, "; ") + "."
}

// noteCreated remembers when each database was set up, for as long as it exists.
func (n *nodeState) noteCreated(o *check.Observation) {
	created := make(map[string]time.Time, len(o.Databases))
	for i := range o.Databases {
		key := o.Databases[i].Key()
		if at := cmp.Or(n.Created[key], o.Databases[i].Created); !at.IsZero() {
			created[key] = at
		}
	}
	isKnown := func(d check.Database) bool { return !n.Created[d.Key()].IsZero() }
	if !n.wasSeenUp && n.Outage == nil && len(n.Created) > 0 && !slices.ContainsFunc(o.Databases, isKnown) {
		n.Started = time.Time{} // the data directory has been made anew, so the last run was another node's
	}
	if len(o.Databases) > 0 && !maps.Equal(created, n.Created) { // the control database may be away for a while
		n.Created = created
		n.changed()
	}
}
