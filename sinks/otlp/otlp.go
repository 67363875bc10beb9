// Package otlp exports events as OpenTelemetry log records, over OTLP/HTTP.
//
// Start with [New], which reads the standard OTEL_* variables, and give the [Sink] to a
// pipeline. Delivery is at least once. docs/reference/outputs.md maps an event's fields to attributes.
package otlp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"sidenote/annotator"
	"sidenote/sinks/internal/post"
)

// A batch is sent when it reaches either size, or has waited for linger.
const (
	batchRecords = 512
	batchBytes   = 1 << 20
	linger       = 200 * time.Millisecond
)

// A RefusalPolicy says what follows an answer such as 401, 404 or 500, which blames the setup or the receiver.
type RefusalPolicy int

// The policies.
const (
	// Fail ends the run, so that no checkpoint passes the batch.
	Fail RefusalPolicy = iota
	// Drop gives the batch to OnDrop, and goes on with the next.
	Drop
	// Retry takes the answer for an outage. OTLP forbids that, but a restart would send the batch again too.
	Retry
)

// Options configure a [Sink]. All of its functions must be set.
type Options struct {
	// Endpoint is the receiver's base URL. It wins over the environment's.
	Endpoint string
	// Getenv gives the OTEL_* variables.
	Getenv func(name string) string
	// Version is sidenote's own.
	Version string
	// WhenRefused defaults to [Fail].
	WhenRefused RefusalPolicy
	// OnFailure is given every attempt that will be repeated, and nil once a batch is taken or dropped.
	OnFailure func(error)
	// OnDrop is told of events that the receiver refused for good. A count of zero is only a warning.
	OnDrop func(events int, reason error)
	// OnIgnored is told by New of each variable that it ignores.
	OnIgnored func(error)
}

// A Sink is a durable [annotator.Sink]: during an outage it blocks, until its
// context ends. A refusal is left to its [RefusalPolicy].
type Sink struct {
	*settings
	options Options
	post    post.Func

	// mutex guards the fields below. A batch that is being sent holds it until the context of its Write ends.
	mutex sync.Mutex
	batch []entry
	size  int
	timer *time.Timer
	err   error
}

// New checks the settings. It makes no connection.
func New(options Options) (*Sink, error) {
	s, err := readSettings(options.Endpoint, environment{options.Getenv, options.OnIgnored})
	if err != nil {
		return nil, err
	}
	s.header.Set("Content-Type", "application/x-protobuf")
	if s.json {
		s.header.Set("Content-Type", "application/json")
	}
	if s.gzip {
		s.header.Set("Content-Encoding", "gzip")
	}
	s.header.Add("User-Agent", "sidenote/"+options.Version)
	return &Sink{settings: s, options: options, post: post.To(s.url, s.header, s.timeout, s.tlsConfig)}, nil
}

// Host names the receiver, without any secret of its URL.
func (s *Sink) Host() string { return s.url.Host }

// Write implements [annotator.Sink]. What does not fill a batch is sent shortly after, while ctx lasts.
func (s *Sink) Write(ctx context.Context, events []annotator.Event) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := time.Now()
	for i := 0; i < len(events) && s.err == nil; i++ {
		e := newEntry(&events[i], now)
		s.batch, s.size = append(s.batch, e), s.size+proto.Size(e.record)
		if len(s.batch) == batchRecords || s.size >= batchBytes {
			s.send(ctx)
		}
	}
	if len(s.batch) > 0 && s.timer == nil {
		s.timer = time.AfterFunc(linger, func() { _ = s.Flush(ctx) }) // the next call returns the error
	}
	return s.err
}

// Flush returns when the receiver has answered for all that was written.
func (s *Sink) Flush(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.send(ctx)
	return s.err
}

// send empties the batch. After an error the batch stays empty, and the error stands.
func (s *Sink) send(ctx context.Context) {
	if len(s.batch) == 0 {
		return
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	if err := s.export(ctx, s.batch); err != nil {
		s.err = fmt.Errorf("OTLP to %s: %w", s.Host(), err)
	}
	s.batch, s.size, s.timer = nil, 0, nil
}
