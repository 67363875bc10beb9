package sources

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"time"

	"sidenote/annotator"
	"sidenote/internal/retry"
	"sidenote/internal/text"
	"sidenote/sources/internal/spool"
)

// spoolSize bounds the text that a pipe holds in memory while the sink is behind.
const spoolSize = 16 << 20

// A Pipe reads stdin to its end, or a FIFO through one writer after another.
// A pipe keeps nothing, so there is no position to save.
type Pipe struct {
	// Path is a FIFO, or "-".
	Path string
	// DataDir is set if the writer is the node whose data directory is followed
	// too. The entries that its log file holds are then left out.
	DataDir string
	// Stderr is set if the pipe is the node's stderr.
	Stderr bool
	// MayDrop decides between losing lines and holding up their writer. It is asked while 16 MiB wait for the sink,
	// and must not block. If it reports true, the oldest lines are dropped. Without it, the writer waits.
	MayDrop func(pipe string) bool
}

// IsPipe reports whether a path is one for a [Pipe].
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// Read implements [annotator.Source].
func (p Pipe) Read(ctx context.Context, in *annotator.Intake) error {
	info, name := annotator.StreamInfo{Kind: annotator.FromStdin, Node: p.Path}, "stdin"
	if p.Path != "-" {
		info.Kind, info.Path, name = annotator.FromFile, p.Path, p.Path
	}
	if p.Stderr {
		info.Channel = annotator.Stderr
	}
	log := liveNodeLog(p.DataDir, time.Time{})
	defer log.close()
	info = log.pair(info)

	written, spooled, failure := make(chan spool.Chunk), make(chan spool.Chunk), make(chan error, 1)
	// A read of a pipe cannot be cancelled, so nothing waits for this goroutine once ctx is done.
	go func() {
		failure <- p.fill(ctx, written)
		close(written)
	}()
	go spool.Relay(ctx, written, spooled, spoolSize, func() bool { return p.MayDrop != nil && p.MayDrop(name) })
	for more := true; more; {
		stream := in.Open(info)
		// What the spool holds is no longer in the pipe, so it is delivered even after a stop.
		size, end := feed(context.WithoutCancel(ctx), stream, spooled)
		stream.Close()
		if end.Gap.Bytes > 0 {
			in.Notice(gapInPipe(end.Gap, annotator.Place{Kind: info.Kind, Path: info.Path, Offset: info.Offset + size}))
		}
		info.Offset, more = info.Offset+size+end.Gap.Bytes, end.IsBreak
	}
	if ctx.Err() != nil {
		return nil
	}
	return named(name, <-failure)
}

// fill sends the pipe's text, with a break after each writer.
func (p Pipe) fill(ctx context.Context, chunks chan<- spool.Chunk) error {
	buffer, write := make([]byte, readSize), writeTo(ctx, chunks)
	if p.Path == "-" {
		return copyText(ctx, write, os.Stdin, buffer)
	}
	fifo, err := os.Open(p.Path) // which waits for the first writer
	if err != nil {
		return err
	}
	// The FIFO stays open between writers, so that no writer meets a closed pipe.
	closeFIFO := func() { _ = fifo.Close() } // it was only read
	defer closeFIFO()
	defer context.AfterFunc(ctx, closeFIFO)()
	for {
		if err := copyText(ctx, write, fifo, buffer); err != nil {
			return err
		}
		send(ctx, chunks, spool.Chunk{IsBreak: true})
		if !retry.Sleep(ctx, annotator.IdleTime) {
			return nil
		}
	}
}

func send(ctx context.Context, chunks chan<- spool.Chunk, chunk spool.Chunk) {
	select {
	case chunks <- chunk:
	case <-ctx.Done():
	}
}

// writeTo gives a function that sends text. The next read overwrites that text, so an empty chunk follows it: when the
// receiver takes that chunk, it has finished with the text.
func writeTo(ctx context.Context, chunks chan<- spool.Chunk) func(text []byte) {
	return func(text []byte) {
		send(ctx, chunks, spool.Chunk{Text: text})
		send(ctx, chunks, spool.Chunk{})
	}
}

// feed writes chunks to a stream, and ends the last entry whenever nothing comes. It gives the text's size, and the
// break at which it has stopped, if any.
func feed(ctx context.Context, stream *annotator.Stream, chunks <-chan spool.Chunk) (size int64, end spool.Chunk) {
	for idle := time.NewTimer(annotator.IdleTime); ; {
		select {
		case chunk, open := <-chunks:
			if !open || chunk.IsBreak {
				return size, chunk
			}
			_, _ = stream.Write(chunk.Text) // never fails
			size += int64(len(chunk.Text))
			idle.Reset(annotator.IdleTime)
		case <-idle.C:
			stream.Idle()
		case <-ctx.Done():
			return size, end
		}
	}
}

func gapInPipe(gap spool.Gap, at annotator.Place) annotator.Event {
	return annotator.Event{
		Time: time.Now().UTC(), Slug: "sidenote-pipe-gap", Source: at,
		Message: fmt.Sprintf("dropped %s (%s) of %s while an output was blocked, so that their writer could go on",
			text.Count(gap.Lines, "line"), text.Bytes(gap.Bytes), cmp.Or(at.Path, "stdin")),
		Fix: "Repair what sidenote writes to. If a log file or the journal has these lines too, " +
			"give that to `sidenote replay`.",
	}
}
