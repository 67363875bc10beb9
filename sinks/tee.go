package sinks

import (
	"context"

	"sidenote/annotator"
)

// Tee is a sink that gives everything to each of its sinks in turn.
type Tee []annotator.Sink

// Write implements [annotator.Sink].
func (t Tee) Write(ctx context.Context, events []annotator.Event) error {
	for _, sink := range t {
		if err := sink.Write(ctx, events); err != nil {
			return err
		}
	}
	return nil
}

// Flush implements [annotator.Sink].
func (t Tee) Flush(ctx context.Context) error {
	for _, sink := range t {
		if err := sink.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}
