package sources

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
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

	queue := spool.New(spoolSize, func() bool { return p.MayDrop != nil && p.MayDrop(name) })
	defer queue.Close()
	defer context.AfterFunc(ctx, queue.Close)()
	failure := make(chan error, 1)
	// A read of a pipe cannot be cancelled, so nothing waits for this goroutine once ctx is done.
	go func() {
		failure <- p.fill(ctx, queue)
		queue.Close()
	}()
	// What the spool holds is no longer in the pipe, so it is delivered even after a stop.
	err := drain(context.WithoutCancel(ctx), queue, in, info)
	if err == nil && ctx.Err() == nil {
		err = <-failure
	}
	if ctx.Err() != nil {
		return nil
	}
	return named(name, err)
}

// fill copies the pipe's text to the spool, with a section for each writer.
func (p Pipe) fill(ctx context.Context, queue *spool.Spool) error {
	buffer := make([]byte, readSize)
	if p.Path == "-" {
		return copyText(ctx, queue.Write, os.Stdin, buffer)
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
		if err := copyText(ctx, queue.Write, fifo, buffer); err != nil {
			return err
		}
		queue.EndSection()
		if !retry.Sleep(ctx, annotator.IdleTime) {
			return nil
		}
	}
}

// drain reads each section of the spool as a stream, and tells of the gaps between them.
func drain(ctx context.Context, queue *spool.Spool, in *annotator.Intake, info annotator.StreamInfo) error {
	buffer := make([]byte, readSize)
	var offset atomic.Int64
	for gap, ok := queue.NextSection(); ok; gap, ok = queue.NextSection() {
		if gap != (spool.Gap{}) {
			in.Notice(gapInPipe(gap, annotator.Place{Kind: info.Kind, Path: info.Path, Offset: offset.Load()}))
		}
		info.Offset = offset.Add(gap.Bytes)
		stream := in.Open(info)
		err := copyLive(ctx, stream, observedReader{queue, func(n int64) { offset.Add(n) }}, buffer)
		stream.Close()
		if err != nil {
			return err
		}
	}
	return nil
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
