package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// stderrSigns are what shows that the node's stderr was read.
type stderrSigns struct {
	inFile       bool
	journalUntil time.Time
}

func (s *stderrSigns) note(e *entry) {
	if e.fromJournal {
		s.noteJournal(e.at)
	} else if isFatal(e.milestone) {
		s.inFile = true
	}
}

func (s *stderrSigns) noteJournal(at time.Time) {
	if at.After(s.journalUntil) {
		s.journalUntil = at
	}
}

func (s *stderrSigns) coverage(sources []string, lastStart time.Time) Coverage {
	mayHoldStderr := func(source string) bool {
		return !strings.HasPrefix(filepath.Base(source), "spacetime-standalone.") && filepath.Base(filepath.Dir(source)) != "module_logs"
	}
	switch {
	// A node that was last started by hand wrote nothing of that run to the journal.
	case s.inFile, !s.journalUntil.IsZero() && lastStart.Sub(s.journalUntil) <= twinSpan:
		return Read
	case slices.ContainsFunc(sources, mayHoldStderr):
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

func (c *Collector) blindSpots(r *Report) []string {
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
	add(c.unplaced > 0, "Left out for naming no database: %s. Run without `--database` to see them.", plural(c.unplaced, "error or warning", "errors or warnings"))
	add(c.split && len(r.Sources) > 1, "There were too many entries to compare all with each other. One that stands in two logs may be counted twice: narrow the report with `--since`.")
	add(r.Unlisted > 0, "There were too many distinct problems. The least severe and rarest are not listed (%s), and counts may be too low.", plural(r.Unlisted, "entry", "entries"))
	add(c.timeline.dropped > 0, "The timeline leaves out its oldest %s.", plural(int64(c.timeline.dropped), "moment", "moments"))
	return spots
}
