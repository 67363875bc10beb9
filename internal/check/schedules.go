package check

import (
	"fmt"
	"maps"
	"math"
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
	// before is from before its last successful call, or all zero. after is the first reading without a call, or nil.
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
			if calls-a.last.Metrics[node.Failures][name] > previous.Metrics[node.Calls][name]-previous.Metrics[node.Failures][name] {
				s.before = previous.Metrics
			}
			s.after, s.ranAt = nil, a.last.at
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
	now, isOneShot, waitsIn := w.last.Metrics, false, ""
	calls, since := now[node.Calls][name], w.last.Since(s.before, node.DeletedBySQL, node.DeletedByReducer)
	for _, table := range slices.Sorted(maps.Keys(now[node.Rows])) {
		// The node deletes one row for each call of a one-shot timer.
		fired, isEmpty := now[node.DeletedByNode][table], now[node.Rows][table] == 0
		fits := fired > 0 && math.Abs(fired-calls) <= 1+calls/100
		switch isOneShot = isOneShot || fits; {
		case fits && now[node.Inserted][node.Pair(table, name)] >= regularCalls:
			if isEmpty {
				return w.whyChainEnded(name, table, s)
			}
			waitsIn = table
		case isEmpty && fired == 0 && strings.Contains(table, name) && calls >= regularCalls &&
			since[node.DeletedBySQL][table] > 0 && since[node.DeletedByReducer][table] == 0:
			return "SQL has emptied " + table + "."
		}
	}
	var cause string
	switch uptime := w.last.at.Sub(w.status.Started); {
	case isOneShot && waitsIn == "", calls < regularCalls:
		return ""
	case s.gap > 0 && w.last.at.Sub(s.ranAt) >= 4*s.gap:
		cause = w.whatCoincided(s, waitsIn)
	case s.gap > 0, !w.status.Started.IsZero() && w.seconds*calls < 4*uptime.Seconds(): // it need not have run yet
		return ""
	}
	if cause == "" {
		w.unknown("%s has not run lately. No failure shows, so the module may have stopped the schedule on purpose.", name)
	}
	return cause
}

// whatCoincided names what came from outside the module just as a schedule fell silent, or gives "".
// waitsIn is the table, if any, that still has the timer which the reducer inserted for itself.
func (w workload) whatCoincided(s *schedule, waitsIn string) string {
	now := w.last.Metrics
	then := s.after.Since(s.before, node.DeletedBySQL, node.Started, node.Scheduled)
	for _, table := range slices.Sorted(maps.Keys(then[node.DeletedBySQL])) {
		if now[node.Rows][table] == 0 {
			return "SQL has emptied " + table + "."
		}
	}
	if then[node.Started][migration] > 0 && waitsIn != "" {
		return "A publish came during its call, so the node overlooks its timer in " + waitsIn +
			". Restart the node, and insert no second timer."
	} else if then[node.Started][migration]+then[node.Started]["<init_database>"] > 0 {
		return "A publish has changed its schedule, or has not set its timer again."
	}
	for _, name := range slices.Sorted(maps.Keys(then[node.Scheduled])) {
		if _, isReducer := now[node.Finished][name]; !isReducer && now.Total(node.Scheduled) == s.after.Total(node.Scheduled) {
			return "No scheduled call has begun since the procedure " + name + ", and the node runs one at a time."
		}
	}
	return ""
}

// whyChainEnded is for a reducer that used to insert its own next timer. If it left that out, it meant to.
func (w workload) whyChainEnded(name, table string, s *schedule) string {
	since := w.last.Since(s.before, node.Calls, node.Failures, node.Inserted, node.DeletedByReducer)
	failures := since[node.Failures][name]
	if since[node.Calls][name]-failures > since[node.Inserted][node.Pair(table, name)] || since[node.DeletedByReducer][table] > 0 {
		if failures > 0 && s.ranAt.IsZero() {
			w.unknown("%s has both failed and been stopped on purpose. The metrics do not show which came last.", name)
		}
		return ""
	} else if failures == 0 {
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
