package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// conclude says what is wrong and what to do first. With standing, the logs end
// with the first problem, which is a crash or a failed start. An absence, which says
// that the database was not found, comes first and rules out "no problem".
func (r *Report) conclude(standing bool, absence string) {
	r.Summary = absence
	var node Node
	if r.Node != nil {
		node = *r.Node
	}
	stopped := node.State == "stopped"
	switch {
	case stopped:
		r.Severity = patterns.Critical
		r.say("The node is not running.")
	case node.State == "unknown":
		r.say("The node may not be running.")
	case node.State == "running" && standing:
		r.say("The node is running.")
	}
	if node.Disk != nil && node.Disk.Full {
		r.Severity, r.FirstStep = patterns.Critical, "Free some space on the disk of "+node.DataDir+", but delete nothing from a database's `clog` folder."
		r.say("The node's disk is full.")
	} else if node.Disk != nil && node.Disk.Low {
		r.Severity = max(r.Severity, patterns.Warning)
		r.say("The node's disk is nearly full.")
	}

	last := len(r.Timeline) - 1
	switch ending := r.ending(standing); {
	case ending >= 0 && (stopped || node.State == "unknown"):
		p := r.Problems[ending]
		r.Problems = slices.Insert(slices.Delete(r.Problems, ending, ending+1), 0, p)
		r.say("The logs end with %s.", headline(p))
		r.beginWith(p)
		return
	case standing:
		r.say("The logs end with a %s: %s.", milestoneText(r.Problems[0].Milestone), r.Problems[0].Name())
		r.beginWith(r.Problems[0])
		return
	case stopped && last >= 0 && r.Timeline[last].Kind == annotator.Stop:
		r.say("It was shut down at %s, and the logs show no start since.", r.Timeline[last].Text())
	case stopped && (node.Disk == nil || !node.Disk.Full):
		r.say("The logs that were read do not say why.")
	}
	if i := slices.IndexFunc(r.Problems, func(p *Problem) bool { return isCriticalSince(p, time.Time{}) }); stopped && i >= 0 {
		r.beginWith(r.Problems[i]) // a start could make it worse, as with a damaged commitlog
	}
	if stopped && r.FirstStep == "" {
		r.FirstStep = "Start the node as you usually do. If it does not stay up, the cause is on its stderr: give that to `sidenote report -`, or name its unit with `--unit`."
	}
	if absence == "" || len(r.Problems) > 0 {
		r.sumUpProblems()
	}
}

func (r *Report) sumUpProblems() {
	switch {
	case len(r.Problems) == 1:
		r.say("1 problem: %s.", headline(r.Problems[0]))
	case len(r.Problems) > 1:
		r.say("%s problems, the worst: %s.", text.Number(int64(len(r.Problems))), headline(r.Problems[0]))
	case r.Lines == 0:
		r.say("There was nothing to read, so nothing is known from the logs.")
	case r.Severity == patterns.Critical: // the node's state says enough
	case len(r.BlindSpots) > 0:
		r.say("No problem in what was read, but that is not the whole picture.")
	default:
		r.say("No problem in what was read.")
	}
	// What is critical now, such as a database that does not open, matters more than a crash that is over.
	for _, p := range r.Problems {
		if worst := r.Problems[0]; worst.Milestone != "" && isCriticalSince(p, worst.Last.At()) {
			r.say("More recent: %s.", headline(p))
			r.beginWith(p)
			return
		}
	}
	if len(r.Problems) > 0 {
		r.beginWith(r.Problems[0])
	}
}

func (r *Report) say(format string, args ...any) {
	r.Summary = strings.TrimSpace(r.Summary + " " + fmt.Sprintf(format, args...))
}

func (r *Report) beginWith(p *Problem) {
	if r.FirstStep == "" && len(p.Steps) > 0 {
		r.FirstStep = p.Steps[0]
	}
}

func isCriticalSince(p *Problem, at time.Time) bool {
	return p.Milestone == "" && p.Severity == patterns.Critical && p.Last.At().After(at)
}

// aftermath is how long systemd may go on about one failure.
const aftermath = 10 * time.Second

// ending finds what ended a node that had no word to say itself, as when it was
// killed or its binary is gone: the first of the critical entries that the logs
// end with, since the rest follow from it. It gives its index, or -1.
func (r *Report) ending(standing bool) int {
	var since, end time.Time
	if standing {
		if since = r.Problems[0].Last.Time; since.IsZero() {
			return -1 // nothing shows that anything came much later
		}
		since = since.Add(aftermath)
	} else if len(r.Timeline) > 0 {
		since = r.Timeline[len(r.Timeline)-1].At()
	}
	for _, p := range r.Problems {
		if isCriticalSince(p, since) && p.Last.At().After(end) {
			end = p.Last.At()
		}
	}
	first := -1
	for i, p := range r.Problems {
		if isCriticalSince(p, since) && end.Sub(p.Last.At()) <= aftermath && (first < 0 || p.Last.At().Before(r.Problems[first].Last.At())) {
			first = i
		}
	}
	return first
}
