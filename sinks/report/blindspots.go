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
	const why = "A crash or a failed start, as on a full disk, is written only there. Add it with `--unit`, or name a file that holds it."
	add(r.Stderr == NotRead, "The node's stderr was not among the sources. "+why)
	add(r.Stderr == Uncertain, "Nothing shows that the sources hold the stderr of the node's last run. "+why)
	add(summary.Unplaced > 0, "Left out for naming no database: %s. Run without `--database` to see them.", text.Plural(summary.Unplaced, "error or warning", "errors or warnings"))
	add(summary.Batched && len(r.Sources) > 1, "There were too many entries to compare all with each other. One that stands in two logs may be counted twice: narrow the report with `--since`.")
	add(r.Unlisted > 0, "There were too many distinct problems. The least severe and rarest are not listed (%s), and counts may be too low.", text.Plural(r.Unlisted, "entry", "entries"))
	add(summary.DroppedMoments > 0, "The timeline leaves out its oldest %s.", text.Plural(summary.DroppedMoments, "moment", "moments"))
	return spots
}
