package sinks

import (
	"context"
	"io"
	"os"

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
	out    destination
	format Format
	buffer []byte
}

// A destination takes whole lines. It may wait for a failure to pass while ctx lasts, as an [outfile.File] does.
type destination interface {
	Append(ctx context.Context, lines []byte) error
	Sync(ctx context.Context) error
}

// NewWriter returns a sink that writes to out.
func NewWriter(out io.Writer, format Format) *Writer {
	if file, ok := out.(*outfile.File); ok {
		return &Writer{out: file, format: format}
	}
	return &Writer{out: plainWriter{out}, format: format}
}

// Write implements [annotator.Sink].
func (w *Writer) Write(ctx context.Context, events []annotator.Event) error {
	w.buffer = w.buffer[:0]
	for i := range events {
		w.buffer = w.format.Append(w.buffer, &events[i])
		if len(w.buffer) < writeSize && i < len(events)-1 {
			continue
		}
		if err := w.out.Append(ctx, w.buffer); err != nil {
			return err
		}
		w.buffer = w.buffer[:0]
	}
	return nil
}

// Flush syncs the writer if it is a regular file.
func (w *Writer) Flush(ctx context.Context) error { return w.out.Sync(ctx) }

type plainWriter struct{ io.Writer }

func (p plainWriter) Append(_ context.Context, lines []byte) error {
	_, err := p.Write(lines)
	return err
}

func (p plainWriter) Sync(context.Context) error {
	if file, ok := p.Writer.(*os.File); ok {
		return outfile.Sync(file)
	}
	return nil
}
