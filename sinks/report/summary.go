package report

import (
	"fmt"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/text"
)

// sumUp sets Summary, which gives the node's state and the worst problem that is not over, and FirstStep.
func (r *Report) sumUp() {
	verdict := &r.account.Verdict
	_, over := r.split()
	r.now = r.absence()
	if verdict.Status == incident.AllClear && len(over) == 0 {
		r.sayAllClear()
		r.Summary = r.now
		return
	}
	r.sayHowTheNodeIs()
	var last string
	switch worst := verdict.Worst; {
	case verdict.EndsInFailure && worst.Milestone != "":
		r.lead, last = "The logs end with a "+milestoneText(worst.Milestone)+": ", named(worst)+"."
	case verdict.EndsInFailure:
		r.lead, last = "The logs end with this failure: ", named(worst)+"."
	case verdict.Open == 1:
		r.lead, last = "There is 1 problem: ", headline(worst)+"."
	case verdict.Open > 1:
		r.lead, last = "There are "+text.Number(verdict.Open)+" problems, and this is the worst: ", headline(worst)+"."
	case len(over) > 0:
		r.say("%s over.", text.Plural(len(over), "problem is", "problems are"))
		last = "The last problem was: " + headline(slices.MaxFunc(over, func(a, b *incident.Problem) int {
			return a.Last.At().Compare(b.Last.At())
		})) + "."
	case r.Unread:
		r.say("No verdict: sidenote could not read some of its input as SpacetimeDB's logs. See the blind spots.")
	case r.Lines == 0 && r.absence() == "":
		r.say("There was nothing to read, so nothing is known from the logs.")
	}
	r.Summary = strings.TrimSpace(r.now + " " + r.lead + last)

	if first := verdict.First; first != nil {
		r.FirstStep = fmt.Sprintf("For “%s”: %s", first.Title, first.FirstStep)
	} else if verdict.IsDown {
		r.FirstStep = "Start the node as you usually do. If the node does not stay up, its stderr has the cause: " +
			"pipe that output to `sidenote report -`, or name the node's unit with `--unit`."
	} else if verdict.MayBeDown {
		r.FirstStep = "Find out whether the node runs: add `--node-url` with the node's address."
	}
}

// split divides the problems into those that are not over and those that are.
func (r *Report) split() (open, over []*incident.Problem) {
	return r.Problems[:r.account.Open], r.Problems[r.account.Open:]
}

func (r *Report) say(format string, args ...any) {
	r.now = strings.TrimSpace(r.now + " " + fmt.Sprintf(format, args...))
}

func (r *Report) sayAllClear() {
	r.say("No problem was found in %s.", text.Count(r.Lines, "line"))
	r.sayHowTheNodeIs()
	others := len(r.BlindSpots)
	if r.Stderr != Read {
		r.say("Crashes were not checked.")
		others--
	}
	if others > 0 {
		r.say("See the %s.", text.Count(others, "blind spot"))
	}
}

func (r *Report) sayHowTheNodeIs() {
	n := r.Node
	if n == nil {
		return
	}
	switch last := len(r.Timeline) - 1; {
	case n.State == node.Running:
		r.say("The node is running%s.", r.databasesClause())
	case n.State == node.NotResponding:
		r.say("The node does not answer.")
	case r.IsCopy:
		r.say("The node's files were checked%s.", r.databasesClause())
	case n.State == node.Unknown:
		r.say("The node may not be running.")
	case r.account.EndsInFailure, n.Space.Full():
		r.say("The node is not running.")
	case last >= 0 && r.Timeline[last].Kind == annotator.Stop:
		r.say("The node is not running, and was shut down at %s.", r.Timeline[last].Text())
	default:
		r.say("The node is not running. The logs that were read do not say why.")
	}
	if n.Incomplete {
		r.say("Some of the node's files could not be checked.")
	}
	if n.Space.Full() {
		r.say("The node's disk is full.")
	} else if n.Space.Low() {
		r.say("The node's disk is nearly full.")
	}
}

// databasesClause continues a sentence about the node.
func (r *Report) databasesClause() string {
	failing := slices.DeleteFunc(slices.Clone(r.Databases),
		func(d check.Database) bool { return d.State == check.DatabaseOpens })
	switch {
	case len(r.Databases) == 0:
		return ""
	case len(r.Databases) == 1 && len(failing) == 0:
		return ", and " + databaseText(r.Databases[0])
	case len(failing) == 0:
		return ", and its " + text.Number(len(r.Databases)) + " databases open"
	case len(failing) == 1:
		return ", but " + databaseText(failing[0])
	default:
		return fmt.Sprintf(", but %s of its databases may not open or answer", text.Number(len(failing)))
	}
}

func databaseText(d check.Database) string {
	return d.Label() + " " + map[check.DatabaseState]string{
		check.DatabaseOpens: "opens", check.DatabaseFails: "does not open",
		check.DatabaseEmpty: "opens without its data", check.DatabaseAtRisk: "would not survive a restart",
		check.DatabaseFrozen: "is frozen", check.DatabaseUnknown: "could not be checked",
	}[d.State]
}
