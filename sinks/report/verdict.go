package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

// With less room than this, a disk counts as full, or as nearly so.
const (
	fullDisk = 16 << 20
	lowDisk  = 1 << 30
)

func (d *Disk) isFull() bool { return d != nil && (d.Free < fullDisk || d.OutOfInodes) }
func (d *Disk) isLow() bool  { return d != nil && d.Free < min(lowDisk, d.Total/10) }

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

func (c *Collector) blindSpots(r *Report) []string {
	spots := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			spots = append(spots, fmt.Sprintf(format, args...))
		}
	}
	const why = "A crash or a failed start, as on a full disk, is written only there. Add it with `--unit`, or name a file that holds it."
	add(r.Stderr == NotRead, "The node's stderr was not among the sources. "+why)
	add(r.Stderr == Uncertain, "Nothing shows that the sources hold the stderr of the node's last run. "+why)
	add(c.unplaced > 0, "Left out for naming no database: %s. Run without `--database` to see them.", plural(c.unplaced, "error or warning", "errors or warnings"))
	add(c.split, "There were too many entries to compare all with each other. One that stands in two logs may be counted twice: narrow the report with `--since`.")
	add(r.Unlisted > 0, "There were too many distinct problems. The least severe and rarest are not listed (%s), and counts may be too low.", plural(r.Unlisted, "entry", "entries"))
	add(c.timeline.dropped > 0, "The timeline leaves out its oldest %s.", plural(int64(c.timeline.dropped), "moment", "moments"))
	return spots
}

// conclude says what is wrong and what to do first. With standing, the logs end with the first problem.
func (r *Report) conclude(standing bool) {
	var node Node
	if r.Node != nil {
		node = *r.Node
	}
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	stopped := node.State == "stopped"
	if stopped {
		r.Severity = patterns.Critical
		say("The node is not running.")
	} else if node.State == "unknown" {
		say("The node may not be running.")
	}
	if node.Disk.isFull() {
		r.Severity, r.FirstStep = patterns.Critical, "Free some space on the disk of "+node.DataDir+", but delete nothing from a database's `clog` folder."
		say("The node's disk is full.")
	} else if node.Disk.isLow() {
		r.Severity = max(r.Severity, patterns.Warning)
		say("The node's disk is nearly full.")
	}

	last := len(r.Timeline) - 1
	switch {
	case standing:
		say("The logs end with a %s: %s.", milestoneText(r.Problems[0].Milestone), r.Problems[0].title())
	case stopped && last >= 0 && r.Timeline[last].Kind == annotator.Stop:
		say("It was shut down at %s, and the logs show no start since.", r.Timeline[last].text())
	case stopped && !node.Disk.isFull():
		say("The logs that were read do not say why.")
	}
	if stopped && !standing && r.FirstStep == "" {
		r.FirstStep = "Start the node. If it does not stay up, give its stderr to this command: `spacetime start 2>&1 | sidenote report -`, with the node's usual user and flags."
	}

	switch count := plural(int64(len(r.Problems)), "problem", "problems"); {
	case standing:
	case len(r.Problems) == 1:
		say("1 problem: %s.", r.Problems[0].headline())
	case len(r.Problems) > 1:
		say("%s, the worst: %s.", count, r.Problems[0].headline())
	case r.Lines == 0:
		say("There was nothing to read, so nothing is known from the logs.")
	case stopped:
	case len(r.BlindSpots) > 0:
		say("No problem in what was read, but that is not the whole picture.")
	default:
		say("No problem in what was read.")
	}
	if len(r.Problems) > 0 {
		urgent := r.Problems[0]
		if later := r.criticalSinceFailures(); later != nil && !standing {
			urgent = later
			say("More recent: %s.", later.headline())
		}
		if r.FirstStep == "" && len(urgent.Steps) > 0 {
			r.FirstStep = urgent.Steps[0]
		}
	}
	r.Summary = strings.Join(sentences, " ")
}

// criticalSinceFailures finds what matters more than a crash that is over, such as a database that does not open.
func (r *Report) criticalSinceFailures() *Problem {
	worst := r.Problems[0]
	for _, p := range r.Problems {
		if worst.Milestone != "" && p.Milestone == "" && p.Severity == patterns.Critical && p.Last.at().After(worst.Last.at()) {
			return p
		}
	}
	return nil
}
