package sinks

import (
	"context"
	"strings"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
)

// countInterval is the time from a problem's first showing to the first count of its repeats.
const countInterval = 10 * time.Second

// Problems is a sink for a person who watches a terminal. It shows each problem
// once, as [Pretty] does, and then only counts its repeats and says when it is
// over. An event waits half a second for others about the same failure, and Flush
// does not hurry it: call [Problems.Close] at the end.
type Problems struct {
	out    *Writer
	pretty prettyFormat

	mutex sync.Mutex
	feed  *incident.Feed
	timer *time.Timer
	err   error // the first
}

// NewProblems returns a sink that writes to the destination of out.
func NewProblems(out *Writer, terminal Terminal) *Problems {
	feed := incident.NewFeed(incident.FeedOptions{Interval: countInterval})
	return &Problems{out: out, pretty: prettyFormat{terminal}, feed: feed}
}

// Write implements [annotator.Sink].
func (p *Problems) Write(ctx context.Context, events []annotator.Event) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := time.Now()
	for i := range events {
		p.feed.Add(&events[i], now)
	}
	return p.showDue(ctx)
}

// Flush implements [annotator.Sink].
func (p *Problems) Flush(context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.err
}

// Close shows all that is waiting.
func (p *Problems) Close(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.feed.Stop(time.Now())
	return p.showDue(ctx)
}

func (p *Problems) showDue(ctx context.Context) error {
	var shown []byte
	now := time.Now()
	for u, ok := p.feed.Next(now); ok; u, ok = p.feed.Next(now) {
		shown = p.appendUpdate(shown, &u)
		p.feed.Done(u, true, now)
	}
	if p.err == nil && shown != nil {
		p.err = p.out.out.Append(ctx, shown)
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if due := p.feed.Due(); !due.IsZero() && p.err == nil {
		p.timer = time.AfterFunc(time.Until(due), func() { _ = p.Write(ctx, nil) }) // the next call gives the error
	}
	return p.err
}

func (p *Problems) appendUpdate(dst []byte, u *incident.Update) []byte {
	if !u.Repeat {
		return p.pretty.Append(dst, &u.Event)
	}
	style, details := SeverityStyle(u.Severity), []string{u.Place}
	if u.State != incident.Ongoing {
		style, details = help, append(details, u.Event.Message)
	}
	line := p.pretty.Paint(style, oneLine(u.Heading()))
	for _, detail := range details {
		if detail != "" {
			line += " · " + p.pretty.Paint(dim, oneLine(detail))
		}
	}
	return append(dst, strings.TrimSpace(line)+"\n\n"...)
}
