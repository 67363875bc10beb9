package incident

import (
	"cmp"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/patterns"
)

// A State says whether a problem still matters.
type State string

// The states.
const (
	Ongoing State = "ongoing"
	Over    State = "over"
	Unknown State = "unknown"
)

const (
	// recentSpan is how lately an error must have been logged to count as ongoing.
	recentSpan = 5 * time.Minute
	// longQuiet is how long a log must go on without an error for that to be worth saying.
	longQuiet = 15 * time.Minute
)

// judge gives a problem its state. Nothing else decides whether one is over.
func (t *Tracker) judge(p *Problem, now time.Time) {
	p.State, p.Since, p.keepsNodeDown = Ongoing, When{}, false
	if p.Count == 0 {
		return
	}
	if isOutage(&p.example.Event) && !p.endedAfter(p.example) {
		state, _ := t.judgeOutage(p.example)
		p.keepsNodeDown = state != Over
	}
	if len(p.conditions) > 0 {
		return
	}
	p.State, p.Since = t.judgeEntry(p, p.example, now)
	// The crash that a fault caused may be over while its errors go on.
	if p.State == Over && p.latest.at.After(p.example.at) {
		if p.State, p.Since = t.judgeEntry(p, p.latest, now); p.State != Over {
			p.example = p.latest
		}
	}
	end := t.logEnds[p.latest.log.anyHost()]
	if p.State == Unknown && !p.keepsNodeDown && !p.latest.at.IsZero() && end.Sub(p.latest.at) >= longQuiet {
		p.LogGoesOn = end
	}
}

func (p *Problem) endedAfter(e *entry) bool { return p.ending != nil && p.ending.Time.After(e.at) }

// observationOf gives nil if the node that wrote an entry was not looked at.
func (t *Tracker) observationOf(e *entry) *check.Observation {
	if o := t.observation; o != nil && agree(e.log.dataDir, o.Node.DataDir) {
		return o
	}
	return nil
}

func (t *Tracker) judgeEntry(p *Problem, e *entry, now time.Time) (State, When) {
	o := t.observationOf(e)
	switch {
	case p.endedAfter(e):
		return Over, When{Time: p.ending.Time}
	case e.Fault == diskFull && !p.keepsNodeDown && (o == nil || !o.Node.Space.Ample()): // no restart frees any space
		return Unknown, When{}
	case isOutage(&e.Event):
		return t.judgeOutage(e)
	case o == nil:
		return Unknown, When{}
	case endedSchedule(e, o): // no publish starts it again
		return Ongoing, When{}
	}
	restart := cmp.Or(o.Node.Started, t.timeline.lastStart())
	restarted, recent := !e.at.IsZero() && restart.After(e.at) && !restart.After(now), now.Sub(e.at) < recentSpan
	switch {
	case e.Evidence.Is(annotator.Present) && o.Covers(e.identity): // it would be a condition if it were still there
		return Over, When{After: e.at}
	case e.Evidence.Is(annotator.Present), e.ClaimsDamage() && e.Evidence == nil: // no restart repairs a file
		return Unknown, When{}
	case restarted && !e.InModule:
		return Over, When{Time: restart}
	// A disk can be full again and again, or under a quota.
	case e.Evidence.Is(annotator.Absent) && (e.ClaimsDamage() || o.Node.State == node.Stopped ||
		now.Sub(e.at) > time.Minute):
		return Over, When{After: e.at}
	}
	if publish := t.timeline.publishAfter(e); publish != nil && e.InModule {
		return Over, publish.When
	}
	if recent && !o.Node.Started.IsZero() && o.Node.State != node.Unknown && !restarted {
		return Ongoing, When{}
	}
	return Unknown, When{}
}

// endedSchedule reports whether an entry is a failure of a reducer whose schedule has stopped. o may be nil.
func endedSchedule(e *entry, o *check.Observation) bool {
	return o != nil && e.InModule && e.Severity >= patterns.Error && slices.ContainsFunc(o.Findings, func(f check.Finding) bool {
		return f.Slug == check.ScheduleStopped && f.Database == e.identity && f.Reducer == e.reducer
	})
}

// judgeOutage may go by the log's starts and stops, since those that the node contradicts never reach the timeline.
func (t *Tracker) judgeOutage(e *entry) (State, When) {
	o := t.observationOf(e)
	if sign := t.timeline.upAfter(e); sign != nil && (o == nil || sign.Kind != annotator.Publish) {
		return Over, sign.When
	}
	if o == nil || o.Node.State == node.Unknown {
		return Unknown, When{}
	}
	switch runs := o.Node.State == node.Running; {
	case runs && e.Milestone == annotator.FailedStart && !e.at.IsZero() && e.at.After(o.Node.Started):
		return Unknown, When{} // another process failed, beside the one that runs
	case runs, !e.at.IsZero() && o.Node.Started.After(e.at):
		return Over, When{Time: o.Node.Started}
	case e.at.IsZero() && e.Milestone == annotator.Crash && t.timeline.endsWithStop() && o.Node.PIDFileWritten.IsZero(),
		e.at.IsZero() && predatesLastRun(e, o):
		return Over, When{} // it cannot have ended the last run
	default:
		return Ongoing, When{}
	}
}
