package annotator

import (
	"context"
	"time"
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
	stream := j.stream
	// Events are large, so the batch reuses their slice, unless the window may insert events that it held back.
	batch := j.events[:0]
	if d.options.hasWindow() {
		batch = nil
	}
	for i := range j.results {
		r := &j.results[i]
		if r.fact != (fact{}) {
			d.nodes.learnFromLog(stream.info.nodeOf(r.writer), r.fact)
			stream.hasBanner = stream.hasBanner || r.fact.version != ""
			if stream.freshLogs.showsLoss(r.fact) {
				explainAsLoss(&j.events[r.event], stream.in.pipeline.catalog.Load())
			}
		}
		if r.milestone == Stop {
			stream.stoppedAt = r.time
		} else if r.milestone == Start || r.fact.version != "" {
			stream.stoppedAt = time.Time{}
			clear(stream.freshLogs)
		}
		var e *Event
		if r.event >= 0 && !stream.info.LearnOnly {
			e = &j.events[r.event]
			d.enrich(e, r, stream)
		}
		batch = stream.window.admit(batch, r.time, e, d.options)
	}
	d.write(batch, d.options.Select.keep)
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

// admit notes an entry's time, and appends its event to batch if it has one within the window.
func (w *window) admit(batch []Event, at time.Time, e *Event, o *Options) []Event {
	if !at.IsZero() {
		w.last = at
		if !o.Since.IsZero() && at.Before(o.Since) {
			w.undated = nil
			return batch
		}
		batch = w.release(batch)
	}
	if e == nil || !o.Until.IsZero() && w.last.After(o.Until) {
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
