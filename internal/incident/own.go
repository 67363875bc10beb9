package incident

import (
	"cmp"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/patterns"
)

// The slugs of the events with which sidenote tells the state of a node. Those
// that end a problem have that problem's group.
const (
	NodeDown          = "sidenote-node-down"
	NodeNotResponding = "sidenote-node-not-responding"
	NodeBack          = "sidenote-node-back"
	DatabaseFailing   = "sidenote-database-failing"
	DatabaseBack      = "sidenote-database-back"
	DatabaseCleared   = "sidenote-database-cleared"
	ProblemOver       = "sidenote-problem-over"
)

// OwnEvent returns an event of sidenote's own about something that it sees now. The tracker gives it its time.
func OwnEvent(slug string, severity patterns.Severity, title, message, fix string) annotator.Event {
	levels := [...]annotator.Level{
		patterns.Info: annotator.LevelInfo, patterns.Warning: annotator.LevelWarn,
		patterns.Error: annotator.LevelError, patterns.Critical: annotator.LevelError,
	}
	return annotator.Event{
		Level: levels[severity], Message: message, Slug: slug, Fault: slug, Title: title, Fix: fix,
		Severity: severity, Confidence: annotator.High, Group: annotator.GroupOf(slug),
		Evidence: &annotator.Evidence{State: annotator.Present, Detail: message},
		Source:   annotator.Place{Kind: annotator.FromSidenote},
	}
}

// endingEvent returns an event which says that a problem is over.
func endingEvent(slug, title, message string) annotator.Event {
	e := OwnEvent(slug, patterns.Info, title, message, "Nothing needs doing.")
	e.Evidence = nil
	return e
}

func overEvent(group, message string) annotator.Event {
	e := endingEvent(ProblemOver, "A problem is over", message)
	e.Group = group
	return e
}

// stamped gives an event of sidenote's own its time and its origin.
func (t *Tracker) stamped(e annotator.Event, now time.Time) annotator.Event {
	e.Time, e.Host, e.Labels = now.UTC(), t.options.Host, t.options.Labels
	e.ID = annotator.GroupOf(e.Slug, e.Group, e.Message, e.Time.String())
	return e
}

// groupOf is the group of a finding, and of the log's entries that it explains.
// One accident shows in several ways, so all harm to a database is one problem.
func groupOf(f *check.Finding) string {
	if f.OfActivity && f.Slug != check.Frozen && f.Reducer+f.Table != "" { // the cause of a freeze may show late
		return annotator.GroupOf(f.Fault, f.Database, f.Reducer, f.Table, f.Column)
	}
	if f.Database != "" && f.Severity >= patterns.Error && !f.OfActivity {
		return harmGroup(f.Database)
	}
	return annotator.GroupOf(cmp.Or(f.Fault, f.Slug), f.Database) // as the log's entries of that fault have it
}

func harmGroup(identity string) string { return annotator.GroupOf("harm", identity) }

func eventOf(f *check.Finding) annotator.Event {
	e := OwnEvent(f.Slug, f.Severity, f.Title, f.Detail, "")
	e.Fault, e.Cause, e.Group, e.Source.Path, e.Matched = f.Fault, f.Cause, groupOf(f), f.Path, f.Record
	e.Database, e.DatabaseName, e.Replica, e.Function = f.Database, f.DatabaseName, f.Replica, f.Reducer
	if len(f.Steps) > 0 {
		e.Fix = f.Steps[0]
	}
	if len(f.Steps) > 1 {
		e.Fix += " `sidenote check` has the further steps."
	}
	return e
}

func (c *content) isOwn() bool { return c.Source.Kind == annotator.FromSidenote }

func endsProblem(e *annotator.Event) bool {
	return e.Slug == NodeBack || e.Slug == DatabaseBack || e.Slug == ProblemOver
}

// isFromTracker tells the tracker's events from those of the sources, such as a gap.
func isFromTracker(e *annotator.Event) bool {
	return e.Source.Kind == annotator.FromSidenote && (e.Evidence != nil || endsProblem(e))
}

// isOutage reports whether an event says that the node does not run or answer:
// in the node's own words, in sidenote's, or in those of systemd and the kernel.
func isOutage(e *annotator.Event) bool {
	return IsFatal(e.Milestone) || e.Slug == NodeDown || e.Slug == NodeNotResponding || e.Bare && isOfFailedUnit(e)
}

func isOfFailedUnit(e *annotator.Event) bool {
	return e.Severity == patterns.Critical && e.Matched != nil && e.Matched.Subsystem == "systemd"
}
