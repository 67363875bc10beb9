package check

import (
	"cmp"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

const (
	frozenTime = 5 * time.Second
	// maxPause is how long a migration or a snapshot may hold a database up.
	maxPause = 10 * time.Minute
	// migration is the node's name, in its metrics, for the work of a publish.
	migration = "<update_database>"
)

// runningReducer gives the one reducer that has been started more often than it has finished, or "". The node also
// counts a client's call as started if it drops that call, so such calls may name a culprit but prove nothing.
func (a *activity) runningReducer(ofClients bool) string {
	for _, before := range []*node.Metrics{a.beforeProgress, {}} {
		var running []string
		for name := range a.last.Metrics[node.Finished] {
			gain := func(m node.Measure) float64 { return max(0, a.last.Metrics[m][name]-before[m][name]) }
			started := gain(node.Scheduled)
			if ofClients && a.last.Total(node.ScriptWaiting) == 0 { // a JavaScript module's count is of queued calls
				started += gain(node.Started)
			}
			if started > 0 && started > max(gain(node.Finished), gain(node.Calls)) {
				running = append(running, name)
			}
		}
		if len(running) == 1 {
			return running[0]
		}
	}
	return ""
}

// findFrozen is for a database that has finished no transaction for frozenTime, while calls waited.
func (w workload) findFrozen() {
	culprit, span := w.runningReducer(true), w.last.at.Sub(w.stall.at)
	if _, isReducer := w.last.Metrics[node.Finished][w.longCall]; isReducer || culprit == "" {
		culprit = w.longCall
	}
	isMigrating := culprit == "" && w.last.Metrics[node.Started][migration] > w.beforeProgress[node.Started][migration]
	if span < maxPause && (isMigrating || w.longCall == "" && w.isTakingSnapshot()) {
		w.unknown("calls are waiting. The database may be frozen, or only paused for a publish or a snapshot.")
		return
	}
	waits := "its clients get no updates"
	if waiting := int64(waitingIn(w.last)); waiting > 0 {
		waits = text.Plural(waiting, "call waits", "calls wait")
	}
	w.find(Frozen, "%s is frozen: %s does not return. No transaction has finished for at least %s, and %s.",
		w.database.Label(), cmp.Or(culprit, "a call that the node does not name"), text.Duration(span), waits).Reducer = culprit
}

// isTakingSnapshot reports whether the node is writing one, which holds all writers up.
func (w workload) isTakingSnapshot() bool {
	if w.dir == "" {
		return false
	}
	snapshots, _ := snapshot.List(w.dir.Replica(w.database.Replica).Snapshots()) // the check of its files tells of errors
	return slices.ContainsFunc(snapshots[max(0, len(snapshots)-1):], func(s snapshot.Snapshot) bool {
		return s.Locked && w.last.at.Sub(s.Written()) < maxPause
	})
}
