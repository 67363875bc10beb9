package sinks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/outfile"
	"sidenote/internal/retry"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// countInterval is the time from a problem's first showing to the first count of its repeats.
const countInterval = 10 * time.Second

// Problems shows a tracker's problems on a terminal. It prints each problem once, as [Pretty] does, and later only
// the count of its repeats and its end. It is a sink only so that a failed write ends the run: it ignores the events.
type Problems struct {
	out    *outfile.File
	pretty prettyFormat
	alerts *incident.Alerts

	stop    context.CancelFunc
	stopped chan struct{}
	err     error // once stopped
}

// NewProblems begins to show problems. [Problems.Close] ends that.
func NewProblems(tracker *incident.Tracker, out *outfile.File, terminal Terminal) *Problems {
	ctx, stop := context.WithCancel(context.Background())
	p := &Problems{
		out: out, pretty: prettyFormat{terminal}, stop: stop, stopped: make(chan struct{}),
		alerts: tracker.NewAlerts(incident.AlertOptions{Min: patterns.Info, Interval: countInterval}),
	}
	go func() {
		defer close(p.stopped)
		for p.err == nil && retry.Sleep(ctx, incident.PollTime) {
			p.err = p.showDue(ctx)
		}
	}()
	return p
}

// Write implements [annotator.Sink].
func (p *Problems) Write(ctx context.Context, _ []annotator.Event) error { return p.Flush(ctx) }

// Flush implements [annotator.Sink].
func (p *Problems) Flush(context.Context) error {
	select {
	case <-p.stopped:
		return p.err
	default:
		return nil
	}
}

// Close shows all that is waiting.
func (p *Problems) Close(ctx context.Context) error {
	p.stop()
	<-p.stopped
	p.alerts.LastCall()
	return cmp.Or(p.err, p.showDue(ctx))
}

func (p *Problems) showDue(ctx context.Context) error {
	for change, ok := p.alerts.Next(); ok; change, ok = p.alerts.Next() {
		if err := p.out.Append(ctx, p.appendChange(nil, &change)); err != nil {
			return err
		}
		p.alerts.Sent(change)
	}
	return nil
}

func (p *Problems) appendChange(dst []byte, c *incident.Change) []byte {
	if !c.Repeat {
		return p.pretty.Append(dst, &c.Event)
	}
	style, ending := SeverityStyle(c.Severity), ""
	if c.State != incident.Ongoing {
		style, ending = Green, c.Event.Message
	}
	paint := p.pretty.Paint
	line := text.Join(" · ", paint(style, c.Heading), paint(Dim, c.Place), paint(Dim, ending))
	return append(dst, strings.TrimSpace(line)+"\n\n"...)
}
