package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/order"
	"sidenote/patterns"
)

// A condition is something wrong that sidenote sees for itself: a finding, a database that
// fails, or trouble of its own. The exported fields outlast a restart.
type condition struct {
	Group    string            `json:"group"`
	Slug     string            `json:"slug"`
	Severity patterns.Severity `json:"severity"`
	// Unexplained is set for a failing database whose files do not say why.
	Unexplained bool `json:"unexplained,omitempty"`
	// Reducer is the one that a finding blames.
	Reducer string `json:"reducer,omitempty"`

	event   annotator.Event
	finding *check.Finding // which has all the steps, or nil
	// One look may catch the node in the middle of a write, so it takes two for a condition to come or go.
	seen, missed int
	// announced is set once it has had its event. Trouble of sidenote's own needs none, and no look at the node ends it.
	announced, isOwn bool
}

const looksToConfirm = 2

// key tells a condition from the others about its database.
func (c *condition) key() string {
	if c.Slug == DatabaseFailing {
		return c.Slug
	}
	return c.Slug + " " + c.event.Source.Path
}

// isExplained reports whether it only tells the effect of a finding.
func (c *condition) isExplained() bool { return c.Slug == DatabaseFailing && !c.Unexplained }

func conditionOf(e annotator.Event, f *check.Finding) *condition {
	return &condition{Group: e.Group, Slug: e.Slug, Severity: e.Severity, Reducer: e.Function, event: e, finding: f}
}

// lead gives the worst of a problem's conditions that are confirmed and selected, or nil.
func (p *Problem) lead() (lead *condition) {
	for _, key := range slices.Sorted(maps.Keys(p.conditions)) {
		if c := p.conditions[key]; c.seen >= looksToConfirm && c.announced && !c.isExplained() &&
			(lead == nil || c.Severity > lead.Severity) {
			lead = c
		}
	}
	return lead
}

// Observe takes the node's latest observation.
func (t *Tracker) Observe(o *check.Observation) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	previous := t.observation
	if !t.options.Live {
		t.observation = o
		return
	}
	if t.node.isLookedAt = true; o.LogsOnly {
		return
	}
	t.observation = o
	if previous == nil || !previous.FilesAt.Equal(o.FilesAt) {
		t.observeFiles(o)
	}
	t.observeStatus(o)
	t.advance(o.At)
}

// Node gives a live tracker's latest observation, or nil, and whether the node counts as up.
func (t *Tracker) Node() (_ *check.Observation, isUp bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	o, outage := t.observation, t.node.Outage
	return o, o != nil && o.Node.State == node.Running && (outage == nil || !outage.until.IsZero())
}

func (t *Tracker) selects(f *check.Finding) bool { return t.options.Select.Selects(new(eventOf(f))) }

// observeFiles brings the conditions up to date.
func (t *Tracker) observeFiles(o *check.Observation) {
	shown := map[*condition]bool{}
	for _, c := range t.conditionsOf(o) {
		t.see(c, o.At)
		shown[c] = true
	}
	for _, group := range slices.Sorted(maps.Keys(t.shown)) {
		p := t.problems[group]
		var gone []*condition
		for key, c := range p.conditions {
			switch {
			case shown[c], c.isOwn:
			case !c.announced && c.seen < looksToConfirm:
				delete(p.conditions, key)
			case !c.isShownToBeGone(o):
			default:
				if c.missed++; c.missed == looksToConfirm {
					gone = append(gone, c)
					delete(p.conditions, key)
				}
			}
		}
		t.announceGone(p, gone, o)
		if len(p.conditions) == 0 {
			delete(t.shown, group)
		}
	}
	t.node.noteCreated(o)
	t.noteReplicas(o)
}

// isShownToBeGone is for an observation that lacks the condition.
func (c *condition) isShownToBeGone(o *check.Observation) bool {
	if d := o.Database(c.event.Database); c.Slug == DatabaseFailing && d != nil {
		// A restart resets the node's count of failures, so without a cause in the files only an opening is proof.
		return o.Covers(d.Identity) && o.Node.State == node.Running && (!c.Unexplained || d.Use == check.Open)
	}
	return o.Covers(c.event.Database)
}

func showsOutage(f *check.Finding) bool {
	return f.Slug == check.NodeSuspended || f.Slug == check.NodeNotResponding
}

// conditionsOf leaves out the findings that the node's status and a database's state tell better.
func (t *Tracker) conditionsOf(o *check.Observation) (conditions []*condition) {
	for i := range o.Findings {
		f := &o.Findings[i]
		if f.Slug != check.DatabaseFailing && (!showsOutage(f) || !t.options.Live) {
			conditions = append(conditions, conditionOf(eventOf(f), f))
		}
	}
	for i := range o.Databases {
		d := &o.Databases[i]
		if !d.State.Fails() || o.Node.State != node.Running {
			continue
		}
		// A database that was emptied before this run has no critical finding, and is no new alarm.
		findings, p := aboutFiles(o, d.Identity), t.problems[harmGroup(d.Identity)]
		wasFailing := p != nil && p.conditions[DatabaseFailing] != nil
		if len(findings) > 0 && (findings[0].Severity == patterns.Critical || wasFailing) {
			conditions = append(conditions, failing(d, &findings[0]))
		}
	}
	return conditions
}

func aboutFiles(o *check.Observation, identity string) []check.Finding {
	return slices.DeleteFunc(o.About(identity), func(f check.Finding) bool { return f.OfActivity })
}

func failing(d *check.Database, cause *check.Finding) *condition {
	title, message := "The database does not open", fmt.Sprintf("Database %s does not open.", d.Label())
	switch {
	case d.State == check.DatabaseEmpty && d.NextStart == check.Starts:
		title, message = "The database has started empty", fmt.Sprintf("Database %s is without its data.", d.Label())
	case d.State == check.DatabaseEmpty:
		title, message = "The database will start empty", fmt.Sprintf("Database %s has no data to open.", d.Label())
	}
	e := OwnEvent(DatabaseFailing, patterns.Critical, title, message+" "+cause.Detail, eventOf(cause).Fix)
	e.Group, e.Database, e.DatabaseName, e.Replica = harmGroup(d.Identity), d.Identity, d.Name, d.Replica
	c := conditionOf(e, cause)
	c.Unexplained = cause.Slug == check.DatabaseFailing
	return c
}

// see notes one more look that shows a condition.
func (t *Tracker) see(c *condition, now time.Time) {
	if earlier := t.problemOf(c.Group).conditions[c.key()]; earlier != nil {
		c.seen, c.announced = earlier.seen, earlier.announced
	}
	t.hold(c)
	c.seen, c.event = c.seen+1, t.stamped(c.event, now)
	switch {
	case !t.options.Select.Selects(&c.event): // it is kept, so that the log's entries about it do not seem to be over
		c.announced = false
	case c.seen >= looksToConfirm && !c.announced:
		c.announced = true
		t.announce(c.event)
	}
}

func (t *Tracker) hold(c *condition) {
	t.problemOf(c.Group).conditions[c.key()] = c
	t.shown[c.Group] = true
}

// announceGone gives at most one event for a problem whose conditions have gone.
func (t *Tracker) announceGone(p *Problem, gone []*condition, o *check.Observation) {
	gone = slices.DeleteFunc(gone, func(c *condition) bool { return !c.announced })
	if len(gone) == 0 {
		return
	}
	t.node.changed()
	// The database's own event says the most.
	worst := slices.MaxFunc(gone, func(a, b *condition) int {
		return cmp.Or(order.Bools(a.Slug == DatabaseFailing, b.Slug == DatabaseFailing), cmp.Compare(a.Severity, b.Severity))
	})
	// A problem that has become another, as when a start has lost the data that was at risk, is not over.
	goesOn := slices.ContainsFunc(slices.Collect(maps.Values(p.conditions)), func(c *condition) bool {
		return !c.announced || c.Severity >= worst.Severity
	})
	e, d := overEvent(p.Group, noLongerShown), o.Database(worst.event.Database)
	switch {
	case worst.Slug == DatabaseFailing && d != nil:
		e = endingEvent(DatabaseBack, "The database opens again", fmt.Sprintf("Database %s opens again.", d.Label()))
		if !goesOn {
			e.Group = p.Group
		}
	case goesOn, worst.Severity == patterns.Info:
		return
	case d == nil && worst.event.Database != "":
		e.Message = "The database has been deleted."
	}
	if d != nil {
		e.Database, e.DatabaseName, e.Replica = d.Identity, d.Name, d.Replica
	}
	e = t.stamped(e, o.At)
	t.announce(e)
	t.end(&e)
}

const noLongerShown = "The node no longer shows this problem."

// countConditions makes entries of what the one look of a report has shown, where no log tells of it.
func (t *Tracker) countConditions() {
	if t.observation == nil {
		return
	}
	for _, c := range t.conditionsOf(t.observation) {
		p := t.problemOf(c.Group)
		c.seen, c.announced = looksToConfirm, t.options.Select.Selects(&c.event)
		if t.hold(c); !c.announced || c.isExplained() {
			continue
		}
		if p.Count == 0 {
			p.add(newEntry(&c.event))
		}
		p.Severity = max(p.Severity, c.Severity)
	}
}

// Trouble says whether some trouble of sidenote's own is there now. It needs no pipeline and no disk,
// so the alert goes out while everything else is stuck.
func (t *Tracker) Trouble(e annotator.Event, isThere bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now, c := t.options.Clock.Now(), conditionOf(e, nil)
	p := t.problems[e.Group]
	switch {
	case isThere:
		c.event, c.seen, c.announced = t.stamped(e, now), looksToConfirm, !t.options.Select.Mutes(&e)
		c.isOwn = true
		t.hold(c)
	case p != nil && (p.conditions[c.key()] != nil || p.ending == nil && p.Count > 0 && p.example.Slug == e.Slug):
		delete(p.conditions, c.key())
		t.end(new(t.stamped(overEvent(e.Group, "sidenote no longer sees this problem."), now)))
	}
}
