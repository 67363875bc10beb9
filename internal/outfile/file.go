// Package outfile appends lines to sidenote's output, a file or stdout, so that
// a crash, a rotation or a full disk loses none and tears none. Start with [Open].
package outfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"sidenote/internal/heartbeat"
	"sidenote/internal/retry"
)

const (
	// maxUnsynced bounds the text that is kept to be written again if a sync fails.
	maxUnsynced = 4 << 20
	// pieceSize bounds one write to a pipe.
	pieceSize = 8 << 10
	// rotationTime is left to logrotate to create the new file, with its owner and mode.
	rotationTime = 50 * time.Millisecond

	firstWait   = 50 * time.Millisecond
	longestWait = 2 * time.Second
)

// A File is an open output. If the file is moved or deleted, writing continues in a new file at the path. Only
// [File.Reopen] may be called from another goroutine.
type File struct {
	path      string
	onFailure func(error)
	openPath  func() (*os.File, error)

	mutex sync.Mutex
	file  *os.File // nil if it must be opened
	// pending is the text that may not be on disk yet. Its first bytes have been written.
	pending []byte
	written int
	dirty   bool // since the last sync
}

// Open opens the file at path to append to, or stdout if path is "".
//
// Without onFailure, a write or sync that fails returns its error. With onFailure, writes and syncs are repeated until
// they work or their context ends, and a full disk does not fail Open. onFailure is given each failed attempt, and nil
// when writing works again.
func Open(path string, onFailure func(error)) (*File, error) {
	f := &File{path: path, onFailure: onFailure}
	f.openPath = func() (*os.File, error) { return openAppend(path) }
	if path == "" {
		f.file = os.Stdout
		return f, nil
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 && onFailure != nil {
		// Opening a FIFO waits for its reader. Only the first write has to wait for that.
		f.openPath = sync.OnceValues(f.openPath)
		go func() { _, _ = f.openPath() }()
		return f, nil
	}
	if err := f.reopen(); err != nil && (onFailure == nil || !IsDiskFull(err)) {
		return nil, err
	}
	return f, nil
}

// OS gives the file that is open now, to ask what kind it is. It is nil while there is none.
func (f *File) OS() *os.File {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.file
}

// Write is [File.Append] as an io.Writer.
func (f *File) Write(lines []byte) (int, error) {
	if err := f.Append(context.Background(), lines); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// Append writes whole lines.
func (f *File) Append(ctx context.Context, lines []byte) error {
	f.mutex.Lock()
	f.pending = append(f.pending, lines...)
	mustSync := len(f.pending) >= maxUnsynced && f.onFailure != nil
	f.mutex.Unlock()
	return f.persist(ctx, mustSync)
}

// Sync returns when all that was appended is on disk. Without onFailure, that is left to whoever has opened stdout.
func (f *File) Sync(ctx context.Context) error {
	return f.persist(ctx, f.path != "" || f.onFailure != nil)
}

// Reopen closes a file that has been rotated, and opens the path again.
// If that fails, the next write tries again.
func (f *File) Reopen() error {
	if f.path == "" {
		return nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.file != nil && !isRegular(f.file) {
		return nil
	}
	return f.reopen()
}

// persist repeats attempt for as long as that can help.
func (f *File) persist(ctx context.Context, sync bool) error {
	backoff := retry.New(firstWait, longestWait)
	for {
		err := f.attempt(ctx, sync)
		if err == nil && backoff.Retried() {
			f.onFailure(nil)
		}
		if err == nil || !f.canRecover(err) {
			return err
		}
		f.onFailure(err)
		if !backoff.Wait(ctx) {
			return fmt.Errorf("stopped while the output was failing; the next start reads again what it lacks: %w", err)
		}
	}
}

// canRecover reports whether to try again. A closed pipe or terminal stays closed.
func (f *File) canRecover(err error) bool {
	file := f.OS()
	return f.onFailure != nil && (file == nil || isRegular(file) || IsDiskFull(err))
}

// attempt tries once to write the pending text, and to sync it if asked.
func (f *File) attempt(ctx context.Context, sync bool) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.pending) == 0 && !f.dirty {
		return nil
	}
	if f.file == nil || f.wasMoved() {
		if err := f.reopen(); err != nil {
			return err
		}
	}
	// A long run shows its progress, so that a slow reader of a pipe is not taken for a blocked reader.
	inPieces := f.onFailure != nil && !isRegular(f.file)
	for ; f.written < len(f.pending); heartbeat.Beat(ctx) {
		text := f.pending[f.written:]
		if inPieces {
			text = firstPiece(text)
		}
		n, err := f.file.Write(text)
		f.written, f.dirty = f.written+n, true
		if err != nil {
			f.removeTornLine()
			return err
		}
	}
	if f.onFailure == nil || !isRegular(f.file) { // nothing will be written again
		f.pending, f.written = f.pending[:0], 0
	}
	if sync {
		return f.sync()
	}
	return nil
}

// firstPiece ends with a line if it can, so that a warning on the same pipe does not land inside a line.
func firstPiece(text []byte) []byte {
	text = text[:min(len(text), pieceSize)]
	if end := bytes.LastIndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// sync leaves the text pending if it fails, since the kernel then drops the unwritten pages.
func (f *File) sync() error {
	err := syncFile(f.file)
	if err == nil {
		f.pending, f.dirty = append(f.pending[:0], f.pending[f.written:]...), false
	}
	f.written = 0
	return err
}

// wholeLines gives the length of the written text without a last, partial line.
func (f *File) wholeLines() int { return bytes.LastIndexByte(f.pending[:f.written], '\n') + 1 }

// removeTornLine cuts off what a failed write left of its last line, since the file may be rotated before the next
// attempt. If the cut fails, the next attempt completes the line.
func (f *File) removeTornLine() {
	torn := f.written - f.wholeLines()
	info, err := f.file.Stat()
	if torn == 0 || f.path == "" || err != nil || !info.Mode().IsRegular() {
		return
	}
	if f.file.Truncate(max(0, info.Size()-int64(torn))) == nil {
		f.written -= torn
	}
}

// wasMoved reports whether the file was rotated or deleted without a signal.
func (f *File) wasMoved() bool {
	if f.path == "" || !isRegular(f.file) {
		return false
	}
	named, err := os.Stat(f.path)
	if errors.Is(err, os.ErrNotExist) {
		time.Sleep(rotationTime)
		return true
	}
	open, openErr := f.file.Stat()
	return err == nil && openErr == nil && !os.SameFile(named, open)
}

func (f *File) reopen() (err error) {
	if f.file != nil {
		f.written = f.wholeLines()
		err := f.sync()    // if it fails, the pending text goes to the next file
		_ = f.file.Close() // the sync has reported any error already
		f.file = nil
		if err != nil && f.onFailure == nil {
			return err
		}
	}
	f.file, err = f.openPath()
	return err
}

// IsDiskFull reports whether a write failed for lack of space or quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// syncFile puts a file's data on disk. A pipe, a terminal and some file systems
// cannot do that, which is no failure.
func syncFile(file *os.File) error {
	if !isRegular(file) {
		return nil
	}
	err := file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// isRegular is also true if the file cannot be examined, so that its failed writes are retried.
func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode().IsRegular()
}
