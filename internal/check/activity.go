package check

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/text"
)

const (
	// firstWindow is the time between the two readings of a first observation.
	firstWindow = 2 * time.Second
	// A queue of this length is a finding if it does not shrink for queueTime.
	longReducerQueue  = 10
	longOutgoingQueue = 100
	queueTime         = 3 * time.Second
)

// A reading is one database's metrics at one time.
type reading struct {
	*node.Metrics
	at time.Time
}

// A series keeps the last few readings that are at least a step apart.
type series []reading

func (s *series) add(r reading, step time.Duration) {
	const length = 4
	if n := len(*s); n == 0 || r.at.Sub((*s)[n-1].at) >= step {
		*s = append(slices.Delete(*s, 0, max(0, n+1-length)), r)
	}
}

// A streak is a row of readings in which something holds. It is known by the first, and is zero while there is none.
type streak struct{ reading }

func (s *streak) update(now reading, holds, goesOn bool) {
	if !holds {
		s.reading = reading{}
	} else if !goesOn || s.Metrics == nil {
		s.reading = now
	}
}

func (s *streak) lasts(span time.Duration, now reading) bool {
	return s.Metrics != nil && now.at.Sub(s.at) >= span
}

// An activity is what one database's metrics have shown in this run of the node.
type activity struct {
	last          reading
	recent, older series
	// beforeProgress is from before the last transaction that was seen to finish.
	beforeProgress      *node.Metrics
	stall, backlog, lag streak
	schedules           map[string]*schedule // by reducer
	scans               map[string]scan      // by table and columns
	readings            int
	// memoryPaused is set if the last transactions left the module's memory as it was.
	memoryPaused bool
}

func (a *activity) add(now reading) {
	last, done := a.last, now.Total(node.Transactions)
	if last.Metrics == nil || done < last.Total(node.Transactions) { // a restart resets the counters
		*a = activity{beforeProgress: new(node.Metrics), schedules: map[string]*schedule{}, scans: map[string]scan{}}
		last = now
	}
	isStill := done == last.Total(node.Transactions)
	if !isStill {
		a.beforeProgress, a.memoryPaused = last.Metrics, now.Total(node.WasmMemory) <= last.Total(node.WasmMemory)
	}
	if !isStill && a.stall.lasts(frozenTime, last) { // the time of the call that froze it is told already
		a.recent = nil
	}
	if slices.EqualFunc(now.Metrics[:], last.Metrics[:], maps.Equal) {
		now.Metrics = last.Metrics // so that an idle database is in memory once
	}
	a.last, a.readings = now, a.readings+1
	a.recent.add(now, 10*time.Second)
	a.older.add(now, 5*time.Minute)
	waiting, outgoing := waitingIn(now), now.Total(node.Outgoing)
	a.stall.update(now, waiting > 0 || a.runningReducer(false) != "" && now.Total(node.Clients) > 0, isStill)
	a.backlog.update(now, waiting >= longReducerQueue, waiting > waitingIn(last))
	a.lag.update(now, outgoing >= longOutgoingQueue, outgoing >= last.Total(node.Outgoing))
	a.noteSchedules(last)
	a.noteScans(last)
}

func waitingIn(r reading) float64 { return r.Total(node.Waiting) + r.Total(node.ScriptWaiting) }

// isUndecided reports whether something has held since a time, but not yet for long enough to be a finding.
func (a *activity) isUndecided(since time.Time) bool {
	isPending := func(s streak, span time.Duration) bool {
		return s.lasts(a.last.at.Sub(since), a.last) && !s.lasts(span, a.last)
	}
	// Two readings cannot tell a leak from one large allocation.
	mayLeak := a.readings == 2 && a.last.Total(node.WasmMemory)-a.recent[0].Total(node.WasmMemory) >= leastGrowth
	return mayLeak || isPending(a.stall, frozenTime) || isPending(a.backlog, queueTime) || isPending(a.lag, queueTime)
}

// readMetrics takes a reading now, and another after a window. It reads on each second while a finding is undecided.
func (c *round) readMetrics(began time.Time, window time.Duration) error {
	var ended time.Time // the window
	for at := began; ; at = c.Clock.Now() {
		metrics, err := c.status.Probe.Metrics(c.ctx)
		if err != nil {
			return err
		}
		if c.noteMetrics(metrics, at); at.Sub(began) < window && len(c.activities) > 0 {
			c.sleep(window - c.Clock.Now().Sub(began))
			continue
		}
		ended = cmp.Or(ended, at)
		isUndecided, longCalls := false, c.longCalls()
		for identity, a := range c.activities {
			// One or two calls that wait at a moment are usual. More may be a freeze that began within the window.
			isSuspect := waitingIn(a.last) > 2 || longCalls[identity] != ""
			isUndecided = isUndecided || a.isUndecided(began) || isSuspect && a.isUndecided(ended)
		}
		if !isUndecided {
			return nil
		}
		c.sleep(time.Second - c.Clock.Now().Sub(at))
	}
}

func (c *round) longCalls() map[string]string {
	if c.dir == "" {
		return nil
	}
	return c.dir.LongCalls(c.Clock.Now())
}

// noteMetrics keeps a reading, and notes from the change whether each database's latest opening failed.
func (c *round) noteMetrics(metrics map[string]*node.Metrics, at time.Time) {
	activities := make(map[string]*activity, len(metrics))
	for identity, now := range metrics {
		before := c.metricsOf(identity)
		attempts := now.Total(node.OpenAttempts) - before.Total(node.OpenAttempts)
		switch failures := now.Total(node.OpenFailures) - before.Total(node.OpenFailures); {
		case c.activities == nil, attempts+failures == 0:
		case failures > 0 && failures < attempts: // some failed and some did not, in an unknown order
			delete(c.lastOpenFailed, identity)
		default:
			c.lastOpenFailed[identity] = failures > 0
		}
		activities[identity] = cmp.Or(c.activities[identity], new(activity))
		activities[identity].add(reading{now, at})
	}
	if c.activities != nil || metrics != nil {
		c.activities = activities
	}
}

// metricsOf gives a database's last metrics, which are all zero if there are none.
func (c *round) metricsOf(identity string) *node.Metrics {
	if a := c.activities[identity]; a != nil {
		return a.last.Metrics
	}
	return new(node.Metrics)
}

// A workload is the judgement of one database's activity.
type workload struct {
	*round
	*activity
	database controldb.Database
	// longCall is the function that the node's log says is still running, if any.
	longCall string
	// gain is what the counters have gained in the last few seconds, and busiest has the reducers that ran then.
	gain    *node.Metrics
	seconds float64
	busiest []string
}

func (c *round) workloadOf(d controldb.Database) workload {
	w := workload{round: c, activity: c.activities[d.Identity], database: d}
	if w.activity != nil {
		from := w.recent[0]
		w.gain = w.last.Since(from.Metrics,
			node.Transactions, node.Busy, node.Calls, node.Failures, node.Started, node.Waited, node.Inserted)
		w.seconds, w.busiest = w.last.at.Sub(from.at).Seconds(), slices.Collect(maps.Keys(w.gain[node.Calls]))
		slices.SortFunc(w.busiest, func(a, b string) int {
			return cmp.Or(cmp.Compare(w.gain[node.Busy][b], w.gain[node.Busy][a]), cmp.Compare(a, b))
		})
	}
	return w
}

// judgeActivity goes by the readings that there are, so that a reading which fails ends no finding.
func (c *round) judgeActivity(databases []controldb.Database) {
	longCalls := c.longCalls()
	for _, d := range databases {
		w := c.workloadOf(d)
		if w.longCall = longCalls[d.Identity]; w.activity != nil {
			w.judge()
		}
		if w.longCall != "" && (w.activity == nil || !w.stall.lasts(frozenTime, w.last)) {
			w.unknown("%s is still running, according to the node's log.", w.longCall)
		}
		w.findStoppedSchedules()
	}
}

func (w workload) judge() {
	if w.lag.lasts(queueTime, w.last) {
		w.find("check-outgoing-queue", "%s has %s waiting for clients, and had %s waiting %s earlier.", w.database.Label(),
			text.Count(int64(w.last.Total(node.Outgoing)), "message"), text.Number(int64(w.lag.Total(node.Outgoing))),
			text.Duration(w.last.at.Sub(w.lag.at)))
	}
	if w.stall.lasts(frozenTime, w.last) {
		w.findFrozen()
		return
	}
	if !w.findSlowReducer() && w.backlog.lasts(queueTime, w.last) {
		w.find("check-reducer-queue", "%s has %s waiting, and had %s waiting %s earlier. "+
			"Meanwhile the database finished %s.", w.database.Label(),
			text.Count(int64(waitingIn(w.last)), "call"), text.Number(int64(waitingIn(w.backlog.reading))),
			text.Duration(w.last.at.Sub(w.backlog.at)),
			text.Count(int64(w.last.Total(node.Transactions)-w.backlog.Total(node.Transactions)), "transaction"))
	}
	w.judgeSchedules()
	w.findScans()
	w.findGrowth()
}

func (w workload) find(slug, format string, args ...any) *Finding {
	f := w.part.find(w.database, slug, "", format, args...)
	f.OfActivity = true
	return f
}

// unknown says what the metrics leave open about the database.
func (w workload) unknown(format string, args ...any) {
	w.part.skip(Inconclusive, w.database.Identity, "In %s, "+format, append([]any{w.database.Label()}, args...)...)
}
