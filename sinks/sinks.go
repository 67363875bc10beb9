// Package sinks delivers a pipeline's events to people and to other programs.
//
// Start with [NewWriter], which writes events to any io.Writer in a [Format]:
// [JSON] for programs, or [Pretty] for people.
//
//	err := pipeline.Run(ctx, sinks.NewWriter(os.Stdout, sinks.JSON()), source)
//
// [Journal] writes to journald, and [Tee] joins several sinks into one. The packages
// metrics, otlp, webhook and report hold the sinks that need more than a file.
//
// Text from a log stays text in every format: no control character of it reaches
// a terminal. [Terminal] gives other output for people the same layout and guarantee.
package sinks

import (
	"context"
	"io"

	"sidenote/annotator"
	"sidenote/internal/outfile"
)

// A Format turns events into text. It is for one goroutine.
type Format interface {
	// Append appends the event's text, which ends with a newline.
	Append(dst []byte, e *annotator.Event) []byte
}

// writeSize is how much text is collected for one write.
const writeSize = 128 << 10

// A Writer is a sink that writes whole events to an io.Writer.
type Writer struct {
	out    io.Writer
	format Format
	buffer []byte
}

// NewWriter returns a sink that writes to out.
func NewWriter(out io.Writer, format Format) *Writer { return &Writer{out: out, format: format} }

// Write implements [annotator.Sink].
func (w *Writer) Write(ctx context.Context, events []annotator.Event) error {
	w.buffer = w.buffer[:0]
	for i := range events {
		w.buffer = w.format.Append(w.buffer, &events[i])
		if len(w.buffer) < writeSize && i < len(events)-1 {
			continue
		}
		if err := w.writeBuffer(ctx); err != nil {
			return err
		}
		w.buffer = w.buffer[:0]
	}
	return nil
}

// writeBuffer gives ctx to an [outfile.File], which may wait for a failure to pass.
func (w *Writer) writeBuffer(ctx context.Context) error {
	if file, ok := w.out.(*outfile.File); ok {
		return file.Append(ctx, w.buffer)
	}
	_, err := w.out.Write(w.buffer)
	return err
}

// Flush syncs an [outfile.File].
func (w *Writer) Flush(ctx context.Context) error {
	if file, ok := w.out.(*outfile.File); ok {
		return file.Sync(ctx)
	}
	return nil
}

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
