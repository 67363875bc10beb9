package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"
)

// A file is a log file, read as text.
//
// Only a part's file keeps its descriptor, and only within [Set.MaxOpen]. All other files share one spare descriptor,
// and open their paths again when they are next read. If such a file is deleted meanwhile, what was unread is lost, and
// reported as a gap.
type file struct {
	set    *Set
	path   string
	info   fs.FileInfo
	start  []byte    // the text's first bytes; not kept for a part's plain file
	packed *unpacker // nil if the stored bytes are the text

	stored  atomic.Pointer[os.File] // nil while it has no descriptor
	hasPart bool                    // so it may keep its descriptor
	// consumed counts the stored bytes that are known to have been read.
	consumed atomic.Int64
}

func (s *Set) openFile(path string) (*file, error) {
	f := &file{set: s, path: path}
	return f, f.identify()
}

// descriptor gives the open file. The spare descriptor is valid only until another file is used.
func (f *file) descriptor() (*os.File, error) {
	f.set.OnProgress()
	if !f.isOpen() {
		if err := f.openAsSpare(); err != nil {
			return nil, err
		}
	}
	if s := f.set; f.hasPart && s.spare == f && s.kept < s.MaxOpen-1 {
		s.spare, s.kept = nil, s.kept+1
	}
	return f.stored.Load(), nil
}

// openAsSpare fails with [fs.ErrNotExist] if the path leads to another file by now.
func (f *file) openAsSpare() error {
	f.set.spare.close()
	stored, err := openShared(f.path)
	if err != nil {
		return err
	}
	f.stored.Store(stored)
	info, err := stored.Stat()
	f.set.spare, f.info = f, cmp.Or(f.info, info)
	// An inode may have been reused. A plain file's content is checked at each read, but an archive's is not.
	if err != nil || !os.SameFile(info, f.info) || f.packed != nil && stampOf(info) != stampOf(f.info) {
		f.close()
		return cmp.Or(err, fs.ErrNotExist)
	}
	return nil
}

func (f *file) isOpen() bool { return f != nil && f.stored.Load() != nil }

// close gives up the descriptor, either for good or until the next read.
func (f *file) close() {
	if !f.isOpen() {
		return
	}
	if f.set.spare == f {
		f.set.spare = nil
	} else {
		f.set.kept--
	}
	if f.packed != nil {
		f.packed.text = nil
	}
	_ = f.stored.Swap(nil).Close() // it was only read
}

// identify reads the start of the text, and finds out how it is stored.
func (f *file) identify() error {
	err := f.readStart()
	if start := string(f.start); err != nil || whyNoLog(start) == nil && !isUTF16(start) {
		return err
	}
	f.packed = &unpacker{onRead: f.set.OnProgress}
	err = f.readStart()
	f.packed.text = nil // a decoder is large, and many files may be waiting for their turn
	if len(f.start) == 0 && f.packed.isDamaged() {
		return notText{fmt.Errorf("%s: %w", f.path, f.packed.end)}
	}
	return err
}

// notText is the error of a file that can be read, and is no log.
type notText struct{ error }

func (f *file) readStart() error {
	start, err := f.read(make([]byte, window), 0)
	if err == nil {
		f.start = start
	}
	return err
}

// read fills buffer from this offset in the text, or as far as the text goes.
func (f *file) read(buffer []byte, offset int64) ([]byte, error) {
	stored, err := f.descriptor()
	if err != nil {
		return nil, err
	}
	if f.packed != nil {
		return f.packed.read(stored, buffer, offset), nil
	}
	n, err := stored.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

func (f *file) stat() (fs.FileInfo, error) {
	stored, err := f.descriptor()
	if err != nil {
		return nil, err
	}
	return stored.Stat()
}

// before gives the window that ends at end, or as much of it as the text has.
func (f *file) before(end int64) ([]byte, error) {
	size := min(end, window)
	return f.read(make([]byte, size), end-size)
}

// size gives the length of the text that the file had when it was opened.
func (f *file) size() int64 {
	if f.packed == nil {
		return f.info.Size()
	}
	_, _ = f.read(nil, math.MaxInt64) // the next read meets an error again
	return f.packed.at
}

// lineStart gives the start of the line that holds the byte at offset.
func (f *file) lineStart(offset int64) (int64, error) {
	if f.packed != nil { // going back is slow
		text, err := f.before(offset)
		return offset - int64(len(text)-1-bytes.LastIndexByte(text, '\n')), err
	}
	for offset > 0 {
		text, err := f.before(offset)
		offset -= min(offset, window)
		if end := bytes.LastIndexAny(text, "\n\x00"); end >= 0 || err != nil {
			return offset + int64(end) + 1, err
		}
	}
	return 0, nil
}
