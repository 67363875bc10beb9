package annotator

import (
	"cmp"
	"context"
	"time"

	"sidenote/internal/text"
)

// A delivery is the pipeline's last stage, which sees everything in order.
type delivery struct {
	ctx     context.Context
	sink    Sink
	options *Options
	nodes   Nodes
	err     error // the sink's first error
	// flushDue is the flush after the last write. A sink that sends in the background
	// tells of a failure only when it is called, and a quiet pipe gives no other call.
	flushDue *time.Timer
}

// run takes the steps in order. When the sink fails it calls onFailure, but
// takes the remaining steps too, so that no source is left waiting.
func (d *delivery) run(steps <-chan step, onFailure func()) {
	d.flushDue = time.NewTimer(flushDelay)
	d.flushDue.Stop()
	defer d.flush()
	for {
		select {
		case next, ok := <-steps:
			if !ok {
				return
			}
			next(d)
		case <-d.flushDue.C:
			d.flush()
		}
		if d.err != nil {
			onFailure()
		}
	}
}

func (d *delivery) deliver(j *job) {
	stream, batch := j.stream, j.events[:0] // events are large, so they stay in their slice
	if d.options.hasWindow() {
		batch = nil // the window may insert events that it held back
	}
	for i := range j.results {
		r, e := &j.results[i], &j.events[i]
		stream.hasMatch = stream.hasMatch || r.recognised
		if r.fact != (fact{}) {
			d.nodes.learn(stream.info.nodeOf(r.writer), r.fact)
			stream.hasBanner = stream.hasBanner || r.fact.version != ""
			if stream.freshLogs.showsLoss(r.fact) {
				explainAsLoss(j, e, stream.in.pipeline.catalog.Load())
			}
		}
		if r.milestone == Stop {
			stream.stoppedAt = e.Time
		} else if r.milestone == Start || r.fact.version != "" {
			stream.stoppedAt = time.Time{}
			clear(stream.freshLogs)
		}
		wanted := r.wanted && !stream.info.LearnOnly
		if wanted {
			d.enrich(e, r.writer, stream)
		}
		batch = stream.window.admit(batch, e, wanted, d.options)
	}
	d.write(batch, d.options.Select.keep)
}

// shutdownTime is how long after it has announced its stop a node may still be shutting down.
const shutdownTime = 10 * time.Second

// enrich adds to an event what is known about its node at this point of the logs.
func (d *delivery) enrich(e *Event, writer string, stream *Stream) {
	node, known := d.nodes[stream.info.nodeOf(writer)]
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

// write gives the tracker all events, and the sink those that are to be kept.
func (d *delivery) write(events []Event, keep func(*Event) bool) {
	if d.err != nil || len(events) == 0 {
		return
	}
	for i := range events {
		e := &events[i]
		if e.Host == "" {
			e.Host = d.options.Host
		}
		if e.Labels == nil {
			e.Labels = d.options.Labels
		}
	}
	defer d.flushDue.Reset(flushDelay)
	if d.options.Tracker != nil {
		d.err = d.options.Tracker.Write(d.ctx, events)
	}
	if d.err != nil || d.sink == nil {
		return
	}
	kept := events[:0]
	for i := range events {
		if keep(&events[i]) {
			kept = appendEvent(kept, &events[i])
		}
	}
	if len(kept) > 0 {
		d.err = d.sink.Write(d.ctx, kept)
	}
}

func (d *delivery) flush() {
	d.flushDue.Stop()
	for _, sink := range []Sink{d.options.Tracker, d.sink} {
		if d.err == nil && sink != nil {
			d.err = sink.Flush(d.ctx)
		}
	}
}

// maxUndated bounds the events that wait for the next time in their stream.
const maxUndated = 1000

// A window applies Since and Until to one stream. What stderr writes has no
// time: such an entry is kept unless the times around it rule it out.
type window struct {
	last    time.Time
	undated []Event
}

// admit notes an entry's time, and appends its event to batch if that is wanted and within the window.
func (w *window) admit(batch []Event, e *Event, wanted bool, o *Options) []Event {
	if at := e.Time; !at.IsZero() {
		w.last = at
		if !o.Since.IsZero() && at.Before(o.Since) {
			w.undated = nil
			return batch
		}
		batch = w.release(batch)
	}
	if !wanted || !o.Until.IsZero() && w.last.After(o.Until) {
		return batch
	}
	if o.Since.IsZero() || !w.last.Before(o.Since) {
		return appendEvent(batch, e)
	}
	w.undated = append(w.undated, e.Clone())
	if len(w.undated) == maxUndated {
		return w.release(batch)
	}
	return batch
}

// appendEvent does not copy an event that is in its place already.
func appendEvent(batch []Event, e *Event) []Event {
	if n := len(batch); n < cap(batch) && &batch[:n+1][n] == e {
		return batch[:n+1]
	}
	return append(batch, *e)
}

func (w *window) release(batch []Event) []Event {
	batch, w.undated = append(batch, w.undated...), nil
	return batch
}
