package sinks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"sidenote/annotator"
)

const (
	// maxUnsynced is how much text is kept for a sync that fails, before one is made unasked.
	maxUnsynced = 4 << 20

	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// An Output is a sink for a long run, on a file or on stdout. While a file
// cannot be written, it holds reading back and tries again.
type Output struct {
	path      string
	format    Format
	onFailure func(error)

	mutex sync.Mutex
	file  *os.File // nil if it must be opened
	// text has what is not yet known to be on disk, of which the start has been written.
	text    []byte
	written int
}

// OpenOutput opens the file at path to append to, or stdout if path is "".
// onFailure is given each failed try, and nil when writing works again.
func OpenOutput(path string, format Format, onFailure func(error)) (*Output, error) {
	o := &Output{path: path, format: format, onFailure: onFailure}
	if path == "" {
		o.file = os.Stdout
	} else if err := o.open(); err != nil && !isFull(err) {
		return nil, err
	}
	return o, nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Write implements [annotator.Sink].
func (o *Output) Write(ctx context.Context, events []annotator.Event) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for i := range events {
		o.text = o.format.Append(o.text, &events[i])
		if len(o.text)-o.written >= writeSize || i == len(events)-1 {
			if err := o.persist(ctx, len(o.text) >= maxUnsynced); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush implements [annotator.Sink].
func (o *Output) Flush(ctx context.Context) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if len(o.text) == 0 {
		return nil
	}
	return o.persist(ctx, true)
}

// Reopen lets go of a file that has been rotated, and opens the path again.
// If that fails, the next write tries again. It may be called from any goroutine.
func (o *Output) Reopen() error {
	if o.path == "" {
		return nil
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.file != nil && !isRegular(o.file) {
		return nil
	}
	o.leave()
	return o.open()
}

// persist writes all the text, however long that takes.
func (o *Output) persist(ctx context.Context, sync bool) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := o.try(sync)
		switch {
		case err == nil && pause > firstPause:
			o.onFailure(nil)
			return nil
		case err == nil, o.file != nil && !isRegular(o.file) && !isFull(err): // a closed pipe or terminal stays closed
			return err
		}
		o.mutex.Unlock()
		o.onFailure(err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if o.mutex.Lock(); ctx.Err() != nil {
			return fmt.Errorf("stopped while the output was failing; the next start reads again what it lacks: %w", err)
		}
	}
}

func (o *Output) try(sync bool) error {
	if o.file != nil && o.wasMoved() {
		o.leave()
	}
	if o.file == nil {
		if err := o.open(); err != nil {
			return err
		}
	}
	n, err := o.file.Write(o.text[o.written:])
	if o.written += n; err != nil {
		o.takeBackTornLine()
		return err
	}
	if !isRegular(o.file) {
		o.text, o.written = o.text[:0], 0
	} else if sync {
		return o.sync()
	}
	return nil
}

// sync has the text written again if it fails, since the kernel then drops what it held.
func (o *Output) sync() error {
	err := o.file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // this file system cannot do more
		err = nil
	}
	if err == nil {
		o.text = append(o.text[:0], o.text[o.written:]...)
	}
	o.written = 0
	return err
}

// takeBackTornLine leaves whole lines in the file, whatever happens to it
// before the next try. Failing that, the next try completes the line.
func (o *Output) takeBackTornLine() {
	whole := bytes.LastIndexByte(o.text[:o.written], '\n') + 1
	info, err := o.file.Stat()
	if o.path == "" || err != nil || !info.Mode().IsRegular() || whole == o.written {
		return
	}
	if o.file.Truncate(max(0, info.Size()-int64(o.written-whole))) == nil {
		o.written = whole
	}
}

// wasMoved reports whether the file was rotated or deleted without a signal.
func (o *Output) wasMoved() bool {
	if o.path == "" {
		return false
	}
	named, err := os.Stat(o.path)
	if errors.Is(err, os.ErrNotExist) {
		time.Sleep(firstPause) // for logrotate to create the new one, with its owner and mode
		return true
	}
	open, openErr := o.file.Stat()
	return err == nil && openErr == nil && !os.SameFile(named, open)
}

func (o *Output) leave() {
	if o.file != nil {
		o.written = bytes.LastIndexByte(o.text[:o.written], '\n') + 1
		_ = o.sync()       // on a failure the text goes to the next file
		_ = o.file.Close() // it has been synced
		o.file = nil
	}
}

func (o *Output) open() (err error) {
	if o.file, err = OpenAppend(o.path); err == nil {
		syncFolderOf(o.path)
	}
	return err
}

// syncFolderOf makes a new file's name last, where the system and the folder's mode allow it.
func syncFolderOf(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode().IsRegular() // one that cannot be asked may yet recover
}
