package sinks

import (
	"context"
	"os"

	"sidenote/annotator"
	"sidenote/internal/outfile"
	"sidenote/internal/text"
)

// Printable spells out the characters that could steer a terminal or reorder its text.
//
// Deprecated: [Pretty] and [Terminal] do this for all that they are given.
func Printable(s string) string { return text.Printable(s) }

// AppendEscapingControls appends JSON with DEL and the C1 controls escaped.
//
// Deprecated: [JSON] does this for every event.
func AppendEscapingControls(dst, line []byte) []byte { return text.AppendPrintableJSON(dst, line) }

// OpenAppend opens a file for events to be added to, and removes an event that a crash tore.
//
// Deprecated: Open the file with [os.OpenFile], and give it to [NewWriter].
func OpenAppend(path string) (*os.File, error) { return outfile.OpenAppend(path) }

// An Output is a sink on a file or on stdout. While a file cannot be written, it waits and tries again.
//
// Deprecated: This is the plumbing of `sidenote follow`. Use [NewWriter].
type Output struct {
	file   *outfile.File
	writer *Writer
}

// OpenOutput opens the file at path to append to, or stdout if path is "".
// onFailure is given each failed attempt, and nil when writing works again.
//
// Deprecated: Use [NewWriter].
func OpenOutput(path string, format Format, onFailure func(error)) (*Output, error) {
	file, err := outfile.Open(path, onFailure)
	if err != nil {
		return nil, err
	}
	return &Output{file, NewWriter(file, format)}, nil
}

// Write implements [annotator.Sink].
func (o *Output) Write(ctx context.Context, events []annotator.Event) error {
	return o.writer.Write(ctx, events)
}

// Flush implements [annotator.Sink].
func (o *Output) Flush(ctx context.Context) error { return o.writer.Flush(ctx) }

// Reopen opens the path again after a rotation. It may be called from any goroutine.
func (o *Output) Reopen() error { return o.file.Reopen() }
