// Package sinks delivers events to people and to other programs.
package sinks

import (
	"context"
	"io"
	"os"

	"sidenote/annotator"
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
func (w *Writer) Write(_ context.Context, events []annotator.Event) error {
	w.buffer = w.buffer[:0]
	for i := range events {
		if w.buffer = w.format.Append(w.buffer, &events[i]); len(w.buffer) >= writeSize || i == len(events)-1 {
			if _, err := w.out.Write(w.buffer); err != nil {
				return err
			}
			w.buffer = w.buffer[:0]
		}
	}
	return nil
}

// Flush syncs the writer if it is a regular file. A pipe has already taken all it can.
func (w *Writer) Flush(context.Context) error {
	if file, ok := w.out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file.Sync()
		}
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
