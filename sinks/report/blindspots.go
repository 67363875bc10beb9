package report

import (
	"fmt"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
)

// coverage says whether the stderr of the node's last run was read.
func (r *Reading) coverage(summary *incident.Summary) Coverage {
	// A node that was last started by hand wrote nothing of that run to the journal.
	reachesLastRun := func(until time.Time) bool {
		return !until.IsZero() && summary.LastStart.Sub(until) <= annotator.CopyDelay
	}
	mayHoldStderr := func(c annotator.Channel) bool { return c != annotator.NodeLog && c != annotator.ModuleLog }
	switch {
	case summary.FatalInFile, slices.Contains(r.Channels, annotator.Stderr),
		reachesLastRun(summary.ConsoleUntil), reachesLastRun(r.JournalUntil):
		return Read
	case len(r.Channels) < len(r.Sources), slices.ContainsFunc(r.Channels, mayHoldStderr):
		return Uncertain
	default:
		return NotRead
	}
}

// absence says that no entry names the database that was asked for, or is "".
func (c *Collector) absence(r *Report) string {
	switch {
	case c.database == "" || c.named:
		return ""
	case len(r.Filters) > 1:
		return fmt.Sprintf("No entry that the other flags leave in names the database %q.", c.database)
	default:
		return fmt.Sprintf("No entry names the database %q.", c.database)
	}
}

func (c *Collector) blindSpots(r *Report, summary *incident.Summary) []string {
	spots := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			spots = append(spots, fmt.Sprintf(format, args...))
		}
	}
	absence := c.absence(r)
	add(absence != "", "%s Nothing is known of it: check its identity with `spacetime list`.", absence)
	forCrashes, forErrors := "Add `--unit`, or `--stderr FILE`.", "Add `--unit`, or name a file with its output."
	if r.JournalNamed {
		const why = "The journal gave none of its last run: see that you may read it and have named the right unit, or "
		forCrashes, forErrors = why+"add `--stderr FILE`.", why+"name a file with its output."
	}
	add(r.Stderr != Read, "Crashes: a node writes them, and failed starts, only to stderr. %s", forCrashes)
	add(r.Node != nil && r.Node.Unlogged && summary.ConsoleUntil.IsZero() && r.JournalUntil.IsZero(),
		"The node's errors: its last run wrote no log file, as with `SPACETIMEDB_DISABLE_DISK_LOGGING`. %s", forErrors)
	add(summary.Unplaced > 0, "Left out for naming no database: %s. Run without `--database` to see them.",
		text.Plural(summary.Unplaced, "error or warning", "errors or warnings"))
	add(summary.Batched && len(r.Sources) > 1,
		"With so many entries, one that is in two logs may be counted twice. Narrow the report with `--since`.")
	add(r.Unlisted > 0, "With so many problems, the least severe and rarest are not listed (%s), "+
		"and counts may be too low.", text.Plural(r.Unlisted, "entry", "entries"))
	add(summary.DroppedMoments > 0, "The timeline leaves out its oldest %s.",
		text.Count(summary.DroppedMoments, "moment"))
	return spots
}
