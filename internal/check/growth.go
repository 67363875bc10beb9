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

const (
	// A forecast reaches at most forecastFactor times as far as the growth was seen, or else, after lastingTime, horizon.
	forecastFactor = 200
	horizon        = 7 * day
	lastingTime    = 15 * time.Minute
	wasmLimit      = 4 << 30
	// Memory grows by pages, so less than leastGrowth says nothing of its rate.
	leastGrowth = 3 * 65000
	// usualMemory stands in for free memory that cannot be seen.
	usualMemory = 8 << 30
	// manyCalls tells steady growth from one large insert.
	manyCalls = 10
)

// steadyRate gives the bytes a second by which a figure grew in its slowest step, and for how long that was seen.
func (s series) steadyRate(last reading, measure node.Measure, name string) (rate float64, span time.Duration) {
	if len(s) == 1 {
		s = series{s[0], last}
	}
	rate = math.Inf(1)
	for i, r := range s[1:] {
		rate = min(rate, (r.Metrics[measure][name]-s[i].Metrics[measure][name])/r.at.Sub(s[i].at).Seconds())
	}
	if span = s[len(s)-1].at.Sub(s[0].at); rate*span.Seconds() >= leastGrowth { // it is no number if no time has passed
		return rate, span
	}
	return 0, span
}

// forecast gives the growth of a figure and the time until it has taken some room, if that is soon enough to tell.
func (w workload) forecast(measure node.Measure, name string, room float64) (growth string, left time.Duration) {
	for _, s := range []series{w.older, w.recent} {
		rate, span := s.steadyRate(w.last, measure, name)
		reach := forecastFactor * span
		if span >= lastingTime || w.isTop && measure == node.TableBytes { // top was asked about this very moment
			reach = horizon
		} else if s[0].at.Before(w.recent[0].at) || measure == node.WasmMemory && w.memoryPaused {
			continue // a few steps may hide one jump
		}
		if rate > 0 && room/rate < reach.Seconds() {
			growth = fmt.Sprintf("%s an hour, measured over %s", text.Bytes(int64(rate*3600)), text.Duration(span))
			return growth, time.Duration(room / rate * float64(time.Second))
		}
	}
	return "", 0
}

func (w workload) findGrowth() {
	memory := w.last.Total(node.WasmMemory)
	if growth, left := w.forecast(node.WasmMemory, "", max(0, wasmLimit-memory)); growth != "" &&
		(w.gain.Total(node.Calls) >= manyCalls || w.readings > 3) {
		w.find("check-memory-growing", "The module of %s reaches its limit of 4 GiB in about %s. It has %s, and grows by %s.",
			w.database.Label(), text.Duration(left), text.Bytes(int64(memory)), growth)
	}
	for _, table := range slices.Sorted(maps.Keys(w.last.Metrics[node.TableBytes])) {
		if w.last.Metrics[node.TableBytes][table]-w.older[0].Metrics[node.TableBytes][table] >= leastGrowth {
			w.findGrowingTable(table)
		}
	}
}

func (w workload) findGrowingTable(table string) {
	room, roomText := float64(usualMemory), "8 GiB (the node's free memory cannot be seen from here)"
	if free := w.freeMemory(); free > 0 {
		room, roomText = float64(free), "the node's "+text.Bytes(free)+" of free memory"
	}
	growth, left := w.forecast(node.TableBytes, table, room)
	writers, calls := w.writersOf(table), 0.0
	for _, name := range writers {
		calls += w.gain[node.Calls][name]
	}
	if growth != "" && (calls >= manyCalls || w.last.at.Sub(w.older[0].at) >= lastingTime) {
		w.find("check-table-growing", "The table %s of %s takes %s in about %s. It has %s, and grows by %s%s.",
			table, w.database.Label(), roomText, text.Duration(left), text.Count(int64(w.last.Metrics[node.Rows][table]), "row"),
			growth, text.Labelled(", through ", strings.Join(writers, ", "))).Table = table
	}
}

// writersOf gives the reducers that have inserted into a table, busiest first.
func (w workload) writersOf(table string) []string {
	return slices.DeleteFunc(append([]string{}, w.busiest...), func(name string) bool {
		return w.gain[node.Inserted][node.Pair(table, name)] == 0
	})
}
