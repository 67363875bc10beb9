package health

import (
	"context"
	"time"

	"sidenote/annotator"
	"sidenote/internal/heartbeat"
)

// Watch wraps a sink to time its calls, since a pipe that nobody reads blocks without ever failing.
func (m *Monitor) Watch(sink annotator.Sink) annotator.Sink { return watched{sink, m} }

// Blocked gives how long the watched sink has been in a call without a [heartbeat.Beat].
func (m *Monitor) Blocked() time.Duration {
	if since := m.busySince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// MayDrop lets a pipe drop lines once the sink has been blocked for stallTime. The pipe's
// own gap event has to wait for that sink, so this warns at once.
func (m *Monitor) MayDrop(pipe string) bool {
	if m.Blocked() < stallTime {
		return false
	}
	m.pipeWarnings.Do(func() { // stderr may be blocked too
		go m.warnf("warning: an output is blocked, so the oldest lines of %s are dropped to let their writer go on",
			pipe)
	})
	return true
}

type watched struct {
	sink    annotator.Sink
	monitor *Monitor
}

func (w watched) Write(ctx context.Context, events []annotator.Event) error {
	return w.timed(ctx, func(ctx context.Context) error { return w.sink.Write(ctx, events) })
}

func (w watched) Flush(ctx context.Context) error { return w.timed(ctx, w.sink.Flush) }

func (w watched) timed(ctx context.Context, call func(context.Context) error) error {
	w.monitor.busySince.Store(new(time.Now()))
	defer w.monitor.busySince.Store(nil)
	return call(heartbeat.Listen(ctx, w.monitor.noteProgress))
}

// noteProgress restarts the timing of the current call. A sink's background work may beat when there is no call.
func (m *Monitor) noteProgress() {
	if since := m.busySince.Load(); since != nil {
		m.busySince.CompareAndSwap(since, new(time.Now()))
	}
}
