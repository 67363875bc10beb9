package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/patterns"
)

// A problem is a finding, or a database's failure, that has an event.
type problem struct {
	Group    string            `json:"group"`
	Slug     string            `json:"slug"`
	Severity patterns.Severity `json:"severity"`

	event annotator.Event
}

// ofNode is what problems are about that concern no database. Others are about an identity.
const ofNode = "node"

// compare gives the events for the problems that have appeared or gone.
func (f *fileWatch) compare(presence node.Presence, state node.State) (events []annotator.Event) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now := map[string]map[string]problem{}
	if f.host != nil {
		now[ofNode] = problemsOf(f.host.About(""), f.live.About(""))
		events = f.changes(ofNode, now[ofNode], !f.host.Incomplete)
	}
	f.status.Databases = nil
	for _, r := range f.replicas {
		if !r.isChecked || !r.appeared.IsZero() {
			continue
		}
		open, _ := presence.HasOpen(f.dir.Replica(r.Replica))
		fails := f.live.FailsToOpen(r.Identity)
		status := DatabaseStatus{r.Name(), r.Identity, check.StateOf(r.checked, open, fails)}
		problems := problemsOf(r.findings, f.host.About(r.Identity), f.live.About(r.Identity))
		_, wasFailing := f.memory.Problems[r.Identity][incident.DatabaseFailing]
		emptied := f.emptiedAt(r)
		if !emptied.IsZero() {
			status.State = check.DatabaseEmpty
		}
		// A database that does not open is back only once the node could open it.
		if status.State.Fails() && (state == node.Running || wasFailing) || wasFailing && state != node.Running {
			e := failingEvent(r, status.State, emptied)
			problems[e.Slug] = problem{e.Group, e.Slug, e.Severity, e}
		}
		now[r.Identity], f.status.Databases = problems, append(f.status.Databases, status)
		events = append(events, f.changes(r.Identity, problems, r.checked.NextStart != check.Unknown)...)
	}
	if f.host != nil && !f.host.Incomplete && f.host.Severity < patterns.Critical {
		events = append(events, f.forgetDeleted()...)
	}
	f.seen, f.unsaved = now, true
	return events
}

// problemsOf leaves out what the pulse and the database's state tell better.
func problemsOf(findings ...[]incident.Finding) map[string]problem {
	problems := map[string]problem{}
	for _, f := range slices.Concat(findings...) {
		if !slices.Contains([]string{check.NodeSuspended, check.NodeNotResponding, check.DatabaseFailing}, f.Slug) {
			problems[f.Slug+" "+f.Path] = problem{f.Group(), f.Slug, f.Severity, f.Event()}
		}
	}
	return problems
}

// changes tells what two rounds in a row agree on, since one may catch the node in
// the middle of a write. Nothing is called over unless the check was complete.
func (f *fileWatch) changes(subject string, now map[string]problem, complete bool) (events []annotator.Event) {
	told, before := f.memory.Problems[subject], f.seen[subject]
	if told == nil {
		told = map[string]problem{}
	}
	newGroups := map[string]bool{}
	for _, key := range worstFirst(now) {
		_, isTold := told[key]
		if _, confirmed := before[key]; confirmed && !isTold {
			told[key], events = now[key], append(events, now[key].event)
		}
		newGroups[now[key].Group] = newGroups[now[key].Group] || !isTold
	}
	var gone []problem
	for _, key := range worstFirst(told) {
		_, isThere := now[key]
		if _, wasThere := before[key]; complete && before != nil && !isThere && !wasThere {
			gone = append(gone, told[key])
			delete(told, key)
		}
	}
	f.memory.Problems[subject] = told
	if len(told) == 0 {
		delete(f.memory.Problems, subject)
	}
	// A problem that has become another, as when a start has lost the data that was at risk, is not over.
	return append(events, f.endings(subject, gone, func(p problem) bool {
		return newGroups[p.Group] || slices.ContainsFunc(slices.Collect(maps.Values(told)), func(other problem) bool {
			return other.Group == p.Group && other.Severity >= p.Severity
		})
	})...)
}

// endings gives one event for each group that is over.
func (f *fileWatch) endings(subject string, gone []problem, goesOn func(problem) bool) (events []annotator.Event) {
	if len(gone) == 0 {
		return nil // as for nearly every database, which must not each cost a search of all
	}
	i := slices.IndexFunc(f.replicas, func(r *replica) bool { return r.Identity == subject })
	ended := map[string]bool{}
	// The database's own event says the most, so it comes first.
	if at := slices.IndexFunc(gone, func(p problem) bool { return p.Slug == incident.DatabaseFailing }); at > 0 {
		gone[0], gone[at] = gone[at], gone[0]
	}
	for _, p := range gone {
		e := incident.OverEvent(p.Group, "The node no longer shows this.")
		switch {
		case p.Slug == incident.DatabaseFailing && i >= 0:
			e = incident.OwnEvent(incident.DatabaseBack, patterns.Info, "The database opens again",
				fmt.Sprintf("Database %s opens again.", f.replicas[i].label()), "Nothing needs doing.")
			if !goesOn(p) {
				e.Group = p.Group
			}
		case p.Severity == patterns.Info || ended[p.Group] || goesOn(p):
			continue
		case i < 0 && subject != ofNode:
			e.Message = "The database has been deleted."
		}
		if i >= 0 {
			f.replicas[i].describe(&e)
		}
		ended[p.Group], events = true, append(events, e)
	}
	return events
}

// forgetDeleted ends the problems of databases that the node no longer has.
func (f *fileWatch) forgetDeleted() (events []annotator.Event) {
	exists := map[string]bool{ofNode: true}
	for _, r := range f.replicas {
		exists[r.Identity], exists[r.Replica] = true, true
	}
	maps.DeleteFunc(f.memory.Created, func(replica string, _ time.Time) bool { return !exists[replica] })
	for subject, told := range f.memory.Problems {
		if !exists[subject] {
			events = append(
				events,
				f.endings(subject, slices.Collect(maps.Values(told)), func(problem) bool { return false })...)
			delete(f.memory.Problems, subject)
		}
	}
	return events
}

// emptiedAt gives when the node set a database up anew, or zero. If its whole
// replica was removed, no file shows that afterwards: only our memory does.
func (f *fileWatch) emptiedAt(r *replica) time.Time {
	first, known := f.memory.Created[r.Replica]
	switch {
	case r.created.IsZero():
	case !known:
		f.memory.Created[r.Replica] = r.created
	case r.created.After(first):
		return r.created
	}
	return time.Time{}
}

func failingEvent(r *replica, state check.DatabaseState, emptied time.Time) annotator.Event {
	title, message := "The database does not open", fmt.Sprintf("Database %s does not open.", r.label())
	fix := "Run `sidenote check`. If its files are sound, query the database and give the reply to `sidenote explain`."
	switch {
	case !emptied.IsZero():
		title = "The database has started empty"
		message = fmt.Sprintf("Database %s was set up anew at %s UTC, without its data.", r.label(),
			emptied.Format(time.DateTime))
		fix = "Stop the node before more is written, and put the replica's folder back, or restore it from a backup."
	case state == check.DatabaseEmpty:
		title, message = "The database will start empty", fmt.Sprintf("Database %s has no data to open.", r.label())
	}
	if findings := r.findings; len(findings) > 0 && findings[0].Severity == patterns.Critical {
		message, fix = message+" "+findings[0].Detail, findings[0].Event().Fix
	}
	e := incident.OwnEvent(incident.DatabaseFailing, patterns.Critical, title, message, fix)
	e.Group, e.Evidence = incident.HarmGroup(r.Identity), &annotator.Evidence{State: annotator.Present, Detail: message}
	r.describe(&e)
	return e
}

func (r *replica) describe(e *annotator.Event) {
	e.Database, e.DatabaseName, e.Replica = r.Identity, r.Name(), r.Replica
}

// explained reports whether a database's failure was there in the last round already.
func (r *replica) explained(seen map[string]map[string]problem) bool {
	_, failing := seen[r.Identity][incident.DatabaseFailing]
	return failing
}

// worstFirst orders keys so that a finding comes before the failure that it explains.
func worstFirst(problems map[string]problem) []string {
	return slices.SortedFunc(maps.Keys(problems), func(a, b string) int {
		return cmp.Or(cmp.Compare(problems[b].Severity, problems[a].Severity), cmp.Compare(a, b))
	})
}
