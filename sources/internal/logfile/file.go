package logfile

import (
	"bytes"
	"container/list"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"
)

// A file is an open log file, read as text.
type file struct {
	set    *Set
	path   string
	info   fs.FileInfo
	start  []byte    // the text's first bytes; not kept for a part's plain file
	packed *unpacker // nil if the stored bytes are the text

	stored   atomic.Pointer[os.File] // nil while it is evicted
	use      *list.Element           // its place in the set's byUse
	unlinked bool                    // path no longer leads to this file

	// consumed counts the stored bytes that are known to have been read.
	consumed atomic.Int64
}

func (s *Set) openFile(path string) (*file, error) {
	f := &file{set: s, path: path}
	stored, err := s.open(f)
	if err != nil {
		return nil, err
	}
	f.info, err = stored.Stat()
	if err == nil {
		err = f.identify()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// identify reads the start of the text, and finds out how it is stored.
func (f *file) identify() error {
	err := f.readStart()
	if err != nil || len(f.start) == 0 {
		return err
	}
	// Only the start is given to the decoder, since the file may change meanwhile.
	if text, err := f.set.Decode(bytes.NewReader(f.start)); err == nil {
		decoded, _ := io.ReadAll(io.LimitReader(text, window)) // a cut-off archive differs all the same
		_ = text.Close()
		if bytes.Equal(decoded, f.start) {
			return nil
		}
	}
	f.packed = &unpacker{open: func() (io.ReadCloser, error) {
		return f.set.Decode(io.NewSectionReader(f.stored.Load(), 0, math.MaxInt64))
	}}
	defer f.packed.close() // a decoder is large, and many files may be waiting for their turn
	err = f.readStart()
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
		return f.packed.read(buffer, offset), nil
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
