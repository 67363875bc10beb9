package report

import (
	"fmt"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/text"
)

// coverage says whether the stderr of the node's last run was read.
func (r *Reading) coverage(account *incident.Account) Coverage {
	// A node that was last started by hand wrote nothing of that run to the journal.
	reachesLastRun := func(until time.Time) bool {
		return !until.IsZero() && account.LastStart.Sub(until) <= annotator.CopyDelay
	}
	mayHoldStderr := func(c annotator.Channel) bool { return c != annotator.NodeLog && c != annotator.ModuleLog }
	switch {
	case account.FatalInFile, slices.Contains(r.Channels, annotator.Stderr),
		reachesLastRun(account.ConsoleUntil), reachesLastRun(r.JournalUntil):
		return Read
	case len(r.Channels) < len(r.Sources), slices.ContainsFunc(r.Channels, mayHoldStderr):
		return Uncertain
	default:
		return NotRead
	}
}

// absence says that no entry names the database that was asked for, or is "".
func (r *Report) absence() string {
	switch {
	case r.Database == "" || r.account.NamesDatabase:
		return ""
	case len(r.Filters) > 1:
		return fmt.Sprintf("No entry that the other flags leave in names the database %q.", r.Database)
	default:
		return fmt.Sprintf("No entry names the database %q.", r.Database)
	}
}

func (r *Report) blindSpots() []string {
	spots, account := []string{}, r.account
	add := func(applies bool, format string, args ...any) {
		if applies {
			spots = append(spots, fmt.Sprintf(format, args...))
		}
	}
	absence := r.absence()
	add(absence != "", "%s Nothing is known of that database, so check its identity with `spacetime list`.", absence)
	forCrashes, forErrors := "Add `--unit`, or `--stderr FILE`.", "Add `--unit`, or name a file with the node's output."
	if r.JournalNamed {
		const why = "The journal gave no entry of the node's last run. " +
			"Check the unit's name and your right to read the journal, or "
		forCrashes, forErrors = why+"add `--stderr FILE`.", why+"name a file with the node's output."
	}
	add(r.Stderr != Read,
		"Crashes and failed starts were not checked, because a node writes them only to stderr. %s", forCrashes)
	add(r.Unlogged && account.ConsoleUntil.IsZero() && r.JournalUntil.IsZero(),
		"The node's errors were not checked, because its last run wrote no log file, "+
			"as happens with `SPACETIMEDB_DISABLE_DISK_LOGGING`. %s", forErrors)
	add(account.Unplaced > 0, "The report leaves out %s no database. Run without `--database` to see every entry.",
		text.Plural(account.Unplaced, "error or warning that names", "errors or warnings that name"))
	add(account.Batched && len(r.Sources) > 1, "There are too many entries to compare, "+
		"so an entry that is in two logs may be counted twice. Narrow the report with `--since`.")
	add(r.Unlisted > 0, "There are too many problems, so the mildest and rarest are not listed (%s), "+
		"and counts may be too low.", text.Plural(r.Unlisted, "entry", "entries"))
	add(account.DroppedMoments > 0, "The timeline leaves out its oldest %s.",
		text.Count(account.DroppedMoments, "moment"))
	spots = append(spots, r.BlindSpots...)
	if o := account.Observation; o != nil {
		for _, skip := range o.Skipped {
			add(skip.Reason != check.ByChoice, "%s", skip.Text)
		}
	}
	return spots
}
