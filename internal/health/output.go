package health

import (
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sidenote/internal/text"
)

// warnInterval keeps warnings of one kind from flooding stderr.
const warnInterval = 5 * time.Minute

// An Output is the health of something that sidenote writes to.
type Output struct {
	// Name is the output's label in the metrics.
	Name string
	// Title names it in warnings. An output that gives its own warnings has none.
	Title string
	// BestEffort is set if reading never waits for it. Its failures then raise no alert.
	BestEffort bool

	monitor *Monitor
	// The monitor's mutex guards these two. It is never held for a warning, which blocks for as long as stderr does.
	failure      error
	failingSince time.Time

	failures, dropped          atomic.Int64
	failing, warned            atomic.Bool
	failWarnings, dropWarnings rate.Sometimes
}

// Track adds an output to the monitor, and returns it.
func (m *Monitor) Track(o *Output) *Output {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	o.monitor, m.outputs = m, append(m.outputs, o)
	o.failWarnings.Interval, o.dropWarnings.Interval = warnInterval, warnInterval
	return o
}

// Failed notes a failed attempt, or with nil that the output works again.
func (o *Output) Failed(err error) {
	o.failing.Store(err != nil)
	if err != nil {
		o.failures.Add(1)
	}
	if !o.BestEffort {
		o.SetFailure(err)
	}
	if err == nil && o.warned.Swap(false) {
		o.monitor.warnf("%s answers again", o.Title)
	} else if err != nil && o.Title != "" {
		o.failWarnings.Do(func() {
			meanwhile := "reading waits while it is retried"
			if o.BestEffort {
				meanwhile = "reading goes on"
			}
			o.warned.Store(true)
			o.monitor.warnf("warning: %s failed, and %s: %v", o.Title, meanwhile, err)
		})
	}
}

// SetFailure notes an error for the alerts alone. It is for the error that ends a run, which the caller prints.
func (o *Output) SetFailure(err error) {
	o.monitor.update(func() {
		if o.failure == nil {
			o.failingSince = time.Now()
		}
		o.failure = err
	})
}

// Dropped notes events that the output will never deliver. A count of zero is only a warning.
func (o *Output) Dropped(events int, reason error) {
	o.dropped.Add(int64(events))
	if events > 0 {
		reason = fmt.Errorf("dropped %s: %w", text.Count(events, "event"), reason)
	}
	o.dropWarnings.Do(func() { o.monitor.warnf("warning: %s: %v", o.Title, reason) })
}

// Counts gives an output's failed attempts and dropped events, and whether its latest attempt failed.
// An output that is not tracked has none.
func (m *Monitor) Counts(name string) (failures, dropped int64, failing bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, o := range m.outputs {
		if o.Name == name {
			return o.failures.Load(), o.dropped.Load(), o.failing.Load()
		}
	}
	return 0, 0, false
}

// SumUpDrops prints how many events each output has dropped in all. It reports
// whether any was dropped by an output that is more than best effort.
func (m *Monitor) SumUpDrops() (lost bool) {
	for _, o := range m.outputs {
		if dropped := o.dropped.Load(); dropped > 0 {
			m.warnf("%s: dropped %s in all", o.Title, text.Count(dropped, "event"))
			lost = lost || !o.BestEffort
		}
	}
	return lost
}
