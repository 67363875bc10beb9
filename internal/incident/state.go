package incident

import (
	"cmp"
	"time"

	"sidenote/annotator"
)

// A State says whether a problem still matters.
type State string

// The states.
const (
	Ongoing State = "ongoing"
	Over    State = "over"
	Unknown State = "unknown"
)

// recentSpan is how lately an error must have been logged to count as ongoing.
const recentSpan = 5 * time.Minute

// A Look is what a look at the node has shown.
type Look struct {
	At time.Time
	// Neither Running nor Stopped is set if that could not be told.
	Running, Stopped bool
	// Started is when the running process did, if that is known.
	Started  time.Time
	Findings []Finding
}

// judge gives a group its state and, if it is over, the time since which it is
// known to be. Look is nil for saved logs, which show no more than a later start.
func (g *group) judge(t *timeline, look *Look) {
	g.state, g.since = g.judgeBy(g.example, t, look)
	// The crash that a fault caused may be over while its errors go on.
	if state, since := g.judgeBy(g.latest, t, look); g.state == Over && g.latest.at.After(g.example.at) {
		g.state, g.since = state, since
		if state != Over {
			g.example = g.latest
		}
	}
}

func (g *group) judgeBy(e *entry, t *timeline, look *Look) (State, When) {
	switch {
	case g.finding != nil:
		return Ongoing, When{}
	case g.endedAt.After(e.at):
		return Over, When{Time: g.endedAt}
	case IsOutage(&e.Event):
		return judgeOutage(e, t, look)
	case look == nil:
		return Unknown, When{}
	}
	restart := cmp.Or(look.Started, t.lastStart()) // a client can forge a start in the log
	restarted, recent := !e.at.IsZero() && restart.After(e.at), look.At.Sub(e.at) < recentSpan
	switch {
	case e.Evidence.Is(annotator.Present):
		return Ongoing, When{}
	case e.ClaimsDamage() && e.Evidence == nil: // no restart repairs a file
		return Unknown, When{}
	case restarted && !e.InModule:
		return Over, When{Time: restart}
	// A disk can be full again and again, or under a quota.
	case e.Evidence.Is(annotator.Absent) && (e.ClaimsDamage() || look.Stopped || !recent):
		return Over, When{After: e.at}
	}
	if publish := t.publishAfter(e); publish != nil && e.InModule {
		return Over, publish.When
	}
	if recent && look.Running && !restarted {
		return Ongoing, When{}
	}
	return Unknown, When{}
}

func judgeOutage(e *entry, t *timeline, look *Look) (State, When) {
	sign := t.upAfter(e)
	switch {
	case sign != nil:
		return Over, sign.When
	case look == nil:
		return Unknown, When{}
	case look.Running && e.Milestone == annotator.FailedStart && !e.at.IsZero() && e.at.After(look.Started):
		return Unknown, When{} // another process failed, beside the one that runs
	case look.Running:
		return Over, When{Time: look.Started}
	case e.at.IsZero() && e.Milestone == annotator.Crash && t.endsWithStop():
		return Over, When{} // it cannot have ended the last run
	case look.Stopped:
		return Ongoing, When{}
	default:
		return Unknown, When{}
	}
}
