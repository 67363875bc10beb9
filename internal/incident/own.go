package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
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
	ProblemOver       = annotator.ProblemOver
)

// OwnEvent returns an event of sidenote's own, at this moment.
func OwnEvent(slug string, severity patterns.Severity, title, message, fix string) annotator.Event {
	now := time.Now().UTC()
	levels := [...]annotator.Level{
		patterns.Info: annotator.LevelInfo, patterns.Warning: annotator.LevelWarn,
		patterns.Error: annotator.LevelError, patterns.Critical: annotator.LevelError,
	}
	return annotator.Event{
		Time: now, Level: levels[severity], Message: message, Slug: slug, Fault: slug, Title: title, Fix: fix,
		Severity: severity, Confidence: annotator.High, Group: annotator.GroupOf(slug),
		Source: annotator.Place{Kind: annotator.FromSidenote}, ID: annotator.GroupOf(slug, message, now.String()),
	}
}

// OverEvent returns the event which says that a group's problem is over.
func OverEvent(group, message string) annotator.Event {
	e := OwnEvent(ProblemOver, patterns.Info, "A problem is over", message, "Nothing needs doing.")
	e.Group = group
	return e
}

// Group is that of the finding's event, and of the log's entries that it confirms.
// One accident shows in several ways, so all harm to a database is one problem.
func (f *Finding) Group() string {
	if f.Database != "" && f.Severity >= patterns.Error {
		return HarmGroup(f.Database)
	}
	return annotator.GroupOf(cmp.Or(f.Fault, f.Slug), f.Database) // as the log's entries of that fault have it
}

// HarmGroup is the group of whatever has harmed a database, or keeps it from opening.
func HarmGroup(identity string) string { return annotator.GroupOf("harm", identity) }

// Event gives the finding as an event of this moment.
func (f *Finding) Event() annotator.Event {
	e := OwnEvent(f.Slug, f.Severity, f.Title, f.Detail, "")
	e.Fault, e.Cause, e.Group, e.Source.Path, e.Matched = f.Fault, f.Cause, f.Group(), f.Path, f.Record
	e.Database, e.DatabaseName, e.Replica = f.Database, f.DatabaseName, f.Replica
	e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: f.Detail}
	if len(f.Steps) > 0 {
		e.Fix = f.Steps[0]
	}
	if len(f.Steps) > 1 && !strings.Contains(e.Fix, "sidenote check") {
		e.Fix += " `sidenote check` has the further steps."
	}
	return e
}

// watchersGroups are those of the events that [NodeBack] ends.
var watchersGroups = []string{annotator.GroupOf(NodeDown), annotator.GroupOf(NodeNotResponding)}

func isWatchersGroup(group string) bool { return slices.Contains(watchersGroups, group) }

func (c *content) isOwn() bool { return c.Source.Kind == annotator.FromSidenote }

// endsProblem reports whether an event says that its group's problem is over.
func (c *content) endsProblem() bool {
	return c.Slug == NodeBack || c.Slug == DatabaseBack || c.Slug == ProblemOver
}

// IsOutage reports whether an event says that the node does not run or answer:
// in the node's own last words, in sidenote's or in those of systemd and the kernel.
func IsOutage(e *annotator.Event) bool {
	return IsFatal(e.Milestone) || e.Slug == NodeDown || e.Slug == NodeNotResponding ||
		e.Matched != nil && e.Matched.Subsystem == "systemd" && e.Severity == patterns.Critical
}
