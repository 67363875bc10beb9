package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/text"
)

const (
	// A call of slowCall takes longer than a frame, and shortWait is more than a healthy database makes others wait.
	slowCall, shortWait = 0.020, 0.005
	// largeScan is a number of rows for each subscription. Subscriptions come and go, so a scan counts for scanMemory.
	largeScan  = 10_000
	scanMemory = 15 * time.Minute
)

// busyText says how busy the database is, and with what.
func (w workload) busyText() string {
	words := fmt.Sprintf("%s is %s busy", w.database.Label(), text.Percent(w.gain.Total(node.Busy)/w.seconds))
	var inReducers float64
	for _, name := range w.busiest {
		inReducers += w.gain[node.Busy][name]
	}
	if inReducers < w.gain.Total(node.Busy)/2 {
		words += ", mostly with queries, subscriptions or a publish"
	} else if len(w.busiest) > 0 {
		name := w.busiest[0]
		words += fmt.Sprintf(": %s takes %s ms a call", name, text.Decimal(1000*w.gain[node.Busy][name]/w.gain[node.Calls][name]))
	}
	return words + "."
}

// findSlowReducer looks at the reducer that took the most time.
func (w workload) findSlowReducer() bool {
	if len(w.busiest) == 0 {
		return false
	}
	m, name := w.gain, w.busiest[0]
	calls, share := m[node.Calls][name], m[node.Busy][name]/w.seconds
	isLong := m[node.Busy][name]/calls >= slowCall
	wait := (m.Total(node.Waited) - m[node.Waited][name]) / max(1, m.Total(node.Started)-m[node.Started][name])
	var effect string
	switch {
	case share >= 0.25 && isLong && wait >= shortWait:
		effect = fmt.Sprintf(" Other calls wait %s ms on average.", text.Decimal(1000*wait))
	// A schedule that skips a turn takes over half of the time. A JavaScript module's waits are not measured.
	case share >= 0.5 && calls > 1 && (w.schedules[name] != nil || isLong && len(w.busiest) > 1):
	default:
		return false
	}
	w.find(ReducerSlow, "%s It ran %s times a second, and took %s of the time.%s",
		w.busyText(), text.Decimal(calls/w.seconds), text.Percent(share), effect).Reducer = name
	return true
}

// A scan is the last time that subscriptions read so many rows each.
type scan struct {
	at   time.Time
	rows float64
}

// noteScans keeps a scan that the node does not name under "".
func (a *activity) noteScans(previous reading) {
	m := a.last.Since(previous.Metrics, node.Scans, node.ScannedRows, node.Subscriptions, node.SubscribedRows, node.SubscribedBytes)
	maps.DeleteFunc(a.scans, func(_ string, s scan) bool { return a.last.at.Sub(s.at) > scanMemory })
	for pair, count := range m[node.Scans] {
		if rows := m[node.ScannedRows][pair] / count; rows >= largeScan {
			a.scans[pair] = scan{a.last.at, rows}
		}
	}
	// A row that is sent takes at least a byte. The node counts each subscription as two transactions.
	rows := m.Total(node.SubscribedRows)
	if each := rows / max(1, m.Total(node.Subscriptions)/2); each >= largeScan && m.Total(node.SubscribedBytes) < rows &&
		m.Total(node.Scans) == 0 {
		a.scans[""] = scan{a.last.at, each}
	}
}

func (w workload) findScans() {
	for _, pair := range slices.Sorted(maps.Keys(w.scans)) {
		table, columns := node.Unpair(pair)
		cause := fmt.Sprintf("of %s, since no index serves its filter on %s", table, strings.ReplaceAll(columns, ",", ", "))
		if pair == "" {
			cause = "to send a few. For this kind of subscription, the node does not name the table or the column"
		}
		f := w.find("check-subscription-unindexed", "A new subscription to %s reads %s %s.",
			w.database.Label(), text.Count(int64(w.scans[pair].rows), "row"), cause)
		f.Table, f.Column = table, columns
	}
}
