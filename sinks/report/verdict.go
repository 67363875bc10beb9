package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/diskspace"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// The states of a [Node].
const (
	stateRunning       = "running"
	stateNotResponding = "not-responding"
	stateStopped       = "stopped"
)

// conclude writes the summary and the first step: how the node is now, then the
// worst problem that is not over. An absence, which says that the database was
// not found, comes first and rules out an all-clear.
func (r *Report) conclude(summary *incident.Summary, absence string) {
	r.Summary = absence
	open, over := r.split()
	if absence == "" && !r.Unread && r.isAllClear() {
		r.sayAllClear()
		return
	}
	r.sayHowTheNodeIs(summary)
	switch {
	case len(open) > 0:
		r.sayWorst(open, summary.EndsInFailure)
	case len(over) > 0:
		last := slices.MaxFunc(over, func(a, b *Problem) int { return a.Last.At().Compare(b.Last.At()) })
		r.say("%s over. The last was: %s.", text.Plural(len(over), "problem is", "problems are"), headline(last))
	case r.Unread:
		r.say("No verdict: sidenote could not read some of its input as SpacetimeDB's logs. See the blind spots.")
	case r.Lines == 0 && absence == "":
		r.say("There was nothing to read, so nothing is known from the logs.")
	}
	isDown := r.Node != nil && r.Node.State == stateStopped
	// Starting a node with a critical problem could make it worse, as with a damaged commitlog.
	if len(open) > 0 && (!isDown || open[0].Severity == patterns.Critical) && r.FirstStep == "" {
		r.FirstStep = fmt.Sprintf("For “%s”: %s", open[0].Title, firstStepOf(open[0]))
	}
	if isDown && r.FirstStep == "" {
		r.FirstStep = "Start the node as you usually do. If it does not stay up, the cause is on its stderr: " +
			"give that to `sidenote report -`, or name its unit with `--unit`."
	}
}

// split divides the problems, which are in that order, into those that are not over and those that are.
func (r *Report) split() (open, over []*Problem) {
	i := slices.IndexFunc(r.Problems, func(p *Problem) bool { return p.State == incident.Over })
	if i < 0 {
		return r.Problems, nil
	}
	return r.Problems[:i], r.Problems[i:]
}

func (r *Report) isAllClear() bool {
	if n := r.Node; n != nil {
		space := n.Disk.space()
		return n.State == stateRunning && !n.Incomplete && !space.Full() && !space.Low() && len(r.Problems) == 0
	}
	return len(r.Problems) == 0 && r.Lines > 0
}

func (r *Report) sayAllClear() {
	r.say("No problem in %s.", text.Count(r.Lines, "line"))
	if r.Node != nil {
		r.say("The node is running%s.", r.databasesClause())
	}
	others := len(r.BlindSpots)
	if r.Stderr != Read {
		r.say("Not checked: crashes.")
		others--
	}
	if others > 0 {
		r.say("See the %s.", text.Count(others, "blind spot"))
	}
}

func (r *Report) sayHowTheNodeIs(summary *incident.Summary) {
	n := r.Node
	if n == nil {
		return
	}
	switch last := len(r.Timeline) - 1; n.State {
	case stateRunning:
		r.say("The node is running%s.", r.databasesClause())
	case stateNotResponding:
		r.Severity = patterns.Critical
		r.say("The node does not answer.")
	case stateStopped:
		r.Severity = patterns.Critical
		r.say("The node is not running.")
		if last >= 0 && r.Timeline[last].Kind == annotator.Stop && !summary.EndsInFailure {
			r.say("It was shut down at %s.", r.Timeline[last].Text())
		} else if !summary.EndsInFailure && !n.Disk.space().Full() {
			r.say("The logs that were read do not say why.")
		}
	default:
		r.say("The node may not be running.")
	}
	if n.Incomplete {
		r.say("Some of its files could not be checked.")
	}
	if space := n.Disk.space(); space.Full() {
		r.Severity = patterns.Critical
		r.FirstStep = "For “The disk is full”: Free some space on the disk of " + n.DataDir +
			", but delete nothing from a database's `clog` folder."
		r.say("Its disk is full.")
	} else if space.Low() {
		r.Severity = max(r.Severity, patterns.Warning)
		r.say("Its disk is nearly full.")
	}
}

func (r *Report) sayWorst(open []*Problem, endsInFailure bool) {
	switch worst := open[0]; {
	case endsInFailure && worst.Milestone != "":
		r.say("The logs end with a %s: %s.", milestoneText(worst.Milestone), named(worst))
	case endsInFailure:
		r.say("The logs end with: %s.", named(worst))
	case len(open) == 1:
		r.say("1 problem: %s.", headline(worst))
	default:
		r.say("%s problems, the worst: %s.", text.Number(len(open)), headline(worst))
	}
}

func (r *Report) say(format string, args ...any) {
	r.Summary = strings.TrimSpace(r.Summary + " " + fmt.Sprintf(format, args...))
}

func firstStepOf(p *Problem) string {
	if len(p.Steps) == 0 {
		return noFix(p)
	}
	return p.Steps[0]
}

// space gives plenty for a disk that was not measured.
func (d *Disk) space() diskspace.Space {
	if d == nil {
		return diskspace.Space{Free: 1, Total: 1}
	}
	return diskspace.Space(*d)
}

// databasesClause continues a sentence about the node.
func (r *Report) databasesClause() string {
	failing := slices.DeleteFunc(slices.Clone(r.Databases), func(d Database) bool { return d.State == opens })
	switch {
	case len(r.Databases) == 0:
		return ""
	case len(r.Databases) == 1 && len(failing) == 0:
		return ", and " + r.Databases[0].label() + " opens"
	case len(failing) == 0:
		return ", and its " + text.Number(len(r.Databases)) + " databases open"
	case len(failing) == 1:
		return ", but " + failing[0].text()
	default:
		return fmt.Sprintf(", but %s of its databases may not open", text.Number(len(failing)))
	}
}

const opens = "opens"

func (d Database) label() string { return cmp.Or(d.Name, text.ShortName(d.Identity)) }

func (d Database) text() string {
	return d.label() + " " + cmp.Or(map[string]string{
		opens: "opens", "failing": "does not open", "empty": "opens without its data", "at-risk": "would not survive a restart",
	}[d.State], "could not be checked")
}
