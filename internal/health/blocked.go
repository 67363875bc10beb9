package health

import (
	"context"
	"time"

	"sidenote/annotator"
)

// Watch gives a sink that times the calls to this one. A pipe that nobody reads blocks without ever failing.
func (m *Monitor) Watch(sink annotator.Sink) annotator.Sink { return watched{sink, m} }

// Blocked gives how long the watched sink has been in its present call.
func (m *Monitor) Blocked() time.Duration {
	if since := m.busySince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

type watched struct {
	sink    annotator.Sink
	monitor *Monitor
}

func (w watched) Write(ctx context.Context, events []annotator.Event) error {
	return w.timed(func() error { return w.sink.Write(ctx, events) })
}

func (w watched) Flush(ctx context.Context) error {
	return w.timed(func() error { return w.sink.Flush(ctx) })
}

func (w watched) timed(call func() error) error {
	w.monitor.busySince.Store(new(time.Now()))
	defer w.monitor.busySince.Store(nil)
	return call()
}
