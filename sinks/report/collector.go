package report

import (
	"context"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/patterns"
)

// A Collector is the sink that gathers a report, in bounded memory. Its pipeline
// needs [annotator.Options.Milestones], does better with Related, and takes OwnEvents
// to read sidenote's JSON lines. It may set Borrow.
type Collector struct {
	history  *incident.History
	database string // the only one to report on, or ""
	named    bool   // some entry named a database
}

// NewCollector returns a collector that takes its advice from catalog. Given
// the pipeline's [annotator.Options.Database], it leaves out what it cannot tie to a
// database, unless that is critical, and says so if no event names one.
func NewCollector(catalog *patterns.Catalog, database string) *Collector {
	return &Collector{history: incident.NewHistory(catalog, database != ""), database: database}
}

// Write implements [annotator.Sink].
func (c *Collector) Write(_ context.Context, events []annotator.Event) error {
	for i := range events {
		e := &events[i]
		c.named = c.named || !e.OtherDatabase && (e.Database != "" || e.DatabaseName != "")
		c.history.Add(e)
	}
	return nil
}

// Flush implements [annotator.Sink].
func (*Collector) Flush(context.Context) error { return nil }

// Report ends the collection.
func (c *Collector) Report(reading Reading) *Report {
	now := time.Now().UTC()
	summary := c.history.Summary(reading.look(now))
	r := &Report{
		FormatVersion: FormatVersion, Time: now, Reading: reading, Problems: []*Problem{}, Noise: []*Problem{},
		Timeline: summary.Timeline, Axis: summary.Axis, Duplicates: summary.Duplicates, Unlisted: summary.Unlisted,
	}
	c.named = c.named || len(reading.Databases) > 0
	r.Sources = append([]string{}, r.Sources...)
	for _, p := range summary.Problems {
		r.Severity = max(r.Severity, p.Severity)
		if p.Severity == patterns.Info {
			r.Noise = append(r.Noise, p)
		} else {
			r.Problems = append(r.Problems, p)
		}
	}
	r.Stderr = reading.coverage(summary)
	r.BlindSpots = append(c.blindSpots(r, summary), r.BlindSpots...)
	r.conclude(summary, c.absence(r))
	return r
}

// look gives nil if there is no node.
func (r *Reading) look(now time.Time) *incident.Look {
	n := r.Node
	if n == nil {
		return nil
	}
	return &incident.Look{
		At: now, Running: n.State == stateRunning || n.State == stateNotResponding, Stopped: n.State == stateStopped,
		Started: n.Started, Findings: r.Findings,
	}
}
