package incident

import (
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/paths"
)

// countPanicsAsStops is for the panics in a saved stderr file, which has no times. If the node's
// own log shows that each run stopped in good order, none of those panics can have ended one.
func (t *Tracker) countPanicsAsStops(entries []*entry) {
	var last annotator.Milestone
	for _, e := range entries {
		if !e.at.IsZero() && (e.Milestone == annotator.Crash || e.Milestone == annotator.Start && last == e.Milestone) {
			return
		} else if e.Milestone == annotator.Start || e.Milestone == annotator.Stop {
			last = e.Milestone
		}
	}
	o := t.observation
	hasStopped := slices.ContainsFunc(entries, func(e *entry) bool { return e.Milestone == annotator.Stop })
	if o == nil || t.account.Batched || !hasStopped {
		return
	}
	lastRunDied := o.Node.State != node.Running && !o.Node.PIDFileWritten.IsZero()
	for _, e := range entries {
		if e.at.IsZero() && e.Milestone == annotator.Crash && t.observationOf(e) != nil &&
			(!lastRunDied || predatesLastRun(e, o)) {
			event := e.event()
			event.CountAsStop()
			event.Evidence = nil // it was for a crash
			e.content = t.newContent(event)
			e.subject = &e.firstSubject
		}
	}
}

// predatesLastRun reports whether the file of an entry was last written before the node last started.
func predatesLastRun(e *entry, o *check.Observation) bool {
	written := paths.Modified(e.Source.Path)
	return !written.IsZero() && o.Node.PIDFileWritten.Sub(written) > time.Second
}
