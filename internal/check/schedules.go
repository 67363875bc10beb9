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

// regularCalls is how often a reducer must have run to count as regular.
const regularCalls = 5

// A schedule is what has been seen of a reducer that the node calls by a timer. The metrics do not say which table
// holds its timer, and a module may end a schedule on purpose. So silence alone is never a finding.
type schedule struct {
	// before is from before its last call, and after is the first reading without one, or nil.
	before, after *node.Metrics
	// ranAt is the last reading that showed a call, and gap the time since the one before. Both may be zero.
	ranAt time.Time
	gap   time.Duration
}

// isScheduled also knows the reducers that the node has not counted, or has forgotten at a publish:
// nothing but a schedule accounts for their calls.
func isScheduled(m *node.Metrics, reducer string) bool {
	started := m[node.Started]
	others := started[reducer] + started["call_identity_connected"] + started["call_identity_disconnected"]
	calls := m[node.Calls][reducer]
	return m[node.Scheduled][reducer] > 0 || calls >= others+regularCalls &&
		m.Total(node.ScriptMemory) == 0 && started["scheduled reducer"] >= calls-others
}

func (a *activity) noteSchedules(previous reading) {
	for name, calls := range a.last.Metrics[node.Calls] {
		s := a.schedules[name]
		if s == nil && isScheduled(a.last.Metrics, name) {
			s = &schedule{before: new(node.Metrics)}
			a.schedules[name] = s
		}
		switch {
		case s == nil, !a.last.at.After(previous.at):
		case calls > previous.Metrics[node.Calls][name]:
			if !s.ranAt.IsZero() {
				s.gap = a.last.at.Sub(s.ranAt)
			}
			s.before, s.after, s.ranAt = previous.Metrics, nil, a.last.at
		case s.after == nil:
			s.after = a.last.Metrics
		}
	}
}

// judgeSchedules brings [Options.Stopped] up to date.
func (w workload) judgeSchedules() {
	for _, name := range slices.Sorted(maps.Keys(w.schedules)) {
		key, s := [2]string{w.database.Identity, name}, w.schedules[name]
		if s.after == nil && !s.ranAt.IsZero() {
			delete(w.Stopped, key)
		} else if _, isKnown := w.Stopped[key]; !isKnown && s.after != nil && w.stall.Metrics == nil {
			if cause := w.whyStopped(name, s); cause != "" {
				w.Stopped[key] = cause
			}
		}
	}
}

// whyStopped is for a schedule that has not run since the last reading. It gives "" unless it ended by accident.
func (w workload) whyStopped(name string, s *schedule) string {
	now, since := w.last.Metrics, s.after.Since(s.before, node.DeletedBySQL, node.DeletedByNode, node.Started)
	calls, emptied := now[node.Calls][name], ""
	for _, table := range slices.Sorted(maps.Keys(now[node.Rows])) {
		// The node deletes one row for each call of a one-shot timer.
		fired, isEmpty := now[node.DeletedByNode][table], now[node.Rows][table] == 0
		if fired > 0 && fired >= 0.99*calls-1 && fired <= 1.01*calls+1 {
			if rearmed := node.Pair(table, name); isEmpty && now[node.Inserted][rearmed] >= regularCalls {
				return w.whyChainEnded(name, table, s)
			}
			return ""
		}
		if isEmpty && now[node.DeletedBySQL][table] > s.before[node.DeletedBySQL][table] && strings.Contains(table, name) {
			return "SQL has emptied " + table + "."
		} else if isEmpty && since[node.DeletedBySQL][table] > 0 {
			emptied = table
		}
	}
	silence, period := w.last.at.Sub(w.recent[0].at), w.last.at.Sub(w.status.Started)/time.Duration(max(1, calls))
	if s.gap > 0 {
		silence, period = w.last.at.Sub(s.ranAt), s.gap
	}
	wasPublished := since[node.DeletedByNode]["st_scheduled"] > 0 ||
		s.gap > 0 && since[node.Started][migration]+since[node.Started]["<init_database>"] > 0
	switch {
	case calls < regularCalls:
	case s.gap == 0 && w.status.Started.IsZero():
		w.unknown("whether %s has stopped. It did not run meanwhile, and how often it should is not known.", name)
	case silence < 4*period:
	case emptied != "":
		return "SQL has emptied " + emptied + "."
	case wasPublished:
		return "A publish has changed its schedule, or has not set its timer again."
	default:
		w.unknown("whether %s was meant to stop. No failure, SQL or publish is seen to have ended it.", name)
	}
	return ""
}

// whyChainEnded is for a reducer that used to insert its own next timer. If it left that out, it meant to.
func (w workload) whyChainEnded(name, table string, s *schedule) string {
	since := w.last.Since(s.before, node.Calls, node.Failures, node.Inserted, node.DeletedByReducer)
	failures := since[node.Failures][name]
	switch {
	case since[node.Calls][name]-failures > since[node.Inserted][node.Pair(table, name)], since[node.DeletedByReducer][table] > 0:
		return ""
	case failures == 0:
		return "Its timer is gone from " + table + "."
	}
	failure := "failed"
	if w.dir != "" {
		if at, place := w.dir.Replica(w.database.Replica).LastPanic(name, w.last.at); place != "" {
			failure = fmt.Sprintf("panicked at %s, at %s UTC", place, clock(at))
		}
	}
	return fmt.Sprintf("Its last call %s, which undid the insert of its next timer into %s.", failure, table)
}

// findStoppedSchedules needs no metrics: a stop outlasts a restart of the node, unless the reducer is gone by then.
func (w workload) findStoppedSchedules() {
	var names []string
	for key := range w.Stopped {
		if key[0] == w.database.Identity {
			names = append(names, key[1])
		}
	}
	reducers := w.metricsOf(w.database.Identity)[node.Finished]
	for _, name := range slices.Sorted(slices.Values(names)) {
		key := [2]string{w.database.Identity, name}
		if _, exists := reducers[name]; !exists && len(reducers) > 0 {
			delete(w.Stopped, key)
			continue
		}
		w.find(ScheduleStopped, "%s", text.Join(" ", w.database.Label()+" no longer calls "+name+".", w.Stopped[key])).Reducer = name
	}
}
