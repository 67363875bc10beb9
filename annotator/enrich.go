package annotator

import (
	"cmp"
	"strings"
	"time"

	"sidenote/internal/text"
	"sidenote/patterns"
)

// shutdownTime is how long after it has announced its stop a node may still be shutting down.
const shutdownTime = 10 * time.Second

// enrich adds to an event what is known about its node at this point of the logs.
func (d *delivery) enrich(e *Event, r *result, stream *Stream) {
	node, known := d.nodes[stream.info.nodeOf(r.writer)]
	if !known {
		node = d.nodes[stream.info.Node]
	}
	if e.Channel == UnknownChannel && stream.hasBanner {
		e.Channel = Console
	}
	if e.Matched != nil && e.Matched.FixedIn != "" {
		e.Upgrade = upgradeAdvice(e.Matched, node.Version)
	}
	e.Database = cmp.Or(e.Database, node.Replicas[e.Replica])
	if node.Registry != nil && e.Replica+e.Database != "" {
		node.Registry.Describe(e)
	}
	e.DatabaseName = cmp.Or(d.options.DatabaseNames[e.Database], e.DatabaseName)
	e.Fix = text.WithReplica(e.Fix, e.ReplicaPath)
	if e.Severity != 0 && e.Group == "" {
		e.Group = groupOf(e)
	}
	if d.options.Tracker != nil {
		e.After = stream.window.last
	}
	if !stream.stoppedAt.IsZero() && cmp.Or(e.Time, stream.window.last).Sub(stream.stoppedAt) < shutdownTime {
		e.CountAsStop()
	}
}

// CountAsStop is for an event from while the node was shutting down. Its threads often panic then, which ends
// nothing, and is only a warning. A fault of the system, such as a full disk, may still have cost transactions.
func (e *Event) CountAsStop() {
	const exitStatus = "service-failed" // systemd's report of that panic
	if e.Milestone != Crash && e.Fault != exitStatus {
		return
	}
	e.Milestone = ""
	if e.Matched == nil || e.Matched.Subsystem != "os" {
		e.Severity, e.Upgrade, e.Group, e.Confidence = patterns.Warning, "", GroupOf("shutdown"), High
		e.Matched, e.Record = nil, nil // the record's advice is for a crash
		e.Title = "The node panicked while it shut down"
		e.Cause = "Its threads end in no fixed order, and one may miss another."
		e.Fix = "Nothing needs doing if the stop was meant. Calls that were under way may not have been saved."
	}
}

// Steps gives all steps of an event's record, with its captures and its replica's path filled in.
func (e *Event) Steps() (steps []string) {
	if e.Matched == nil {
		return nil
	}
	for _, step := range e.Matched.Solutions {
		if strings.TrimSpace(step) != "" { // a draft record has a blank step
			steps = append(steps, text.WithReplica(patterns.Quote(step, e.Captures.Get), e.ReplicaPath))
		}
	}
	return steps
}
