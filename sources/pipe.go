package sources

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"sidenote/annotator"
)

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
}

// IsPipe reports whether a path is one for a [Pipe].
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// Read implements [annotator.Source].
func (p Pipe) Read(ctx context.Context, in *annotator.Intake) error {
	info := annotator.StreamInfo{Kind: annotator.FromStdin, Node: p.Path}
	if p.Stderr {
		info.Channel = annotator.Stderr
	}
	log := liveNodeLog(p.DataDir, time.Time{})
	defer log.close()
	info = log.pair(info)
	buffer := make([]byte, readSize)
	readOnce := func(pipe io.Reader) error {
		stream := in.Open(info)
		defer stream.Close()
		if err := copyLive(ctx, stream, pipe, buffer); ctx.Err() == nil {
			return err
		}
		return nil
	}
	if p.Path == "-" {
		return named("stdin", readOnce(os.Stdin))
	}
	info.Kind, info.Path = annotator.FromFile, p.Path
	fifo, err := openFIFO(ctx, p.Path)
	if fifo == nil {
		return err
	}
	// It stays open between writers, so that none of them meets a closed pipe.
	defer func() { _ = fifo.Close() }() // it was only read
	var offset atomic.Int64
	for ctx.Err() == nil {
		if err := readOnce(countingReader{fifo, &offset}); err != nil {
			return named(p.Path, err)
		}
		info.Offset = offset.Load()
		select {
		case <-ctx.Done():
		case <-time.After(annotator.IdleTime):
		}
	}
	return nil
}

// openFIFO waits for the first writer. It gives no file if ctx ends before that.
func openFIFO(ctx context.Context, path string) (*os.File, error) {
	var fifo *os.File
	result := make(chan error, 1)
	go func() {
		var err error
		fifo, err = os.Open(path)
		result <- err
	}()
	select {
	case <-ctx.Done():
		return nil, nil
	case err := <-result:
		if err != nil {
			return nil, fmt.Errorf("pipe: %w", err)
		}
		return fifo, nil
	}
}
