package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// window is how many bytes a mark covers at each of its ends.
const window = 1024

// A mark identifies a text by its first line and by the bytes before a place
// in it. Unlike a name or an inode, it survives copying and compression.
type mark struct {
	Head     uint64 `json:"head"`
	HeadSize int    `json:"head_size"`
	Seen     int64  `json:"seen"`
	Tail     uint64 `json:"tail"`
}

func (m *mark) setHead(start []byte) {
	if end := bytes.IndexByte(start, '\n'); end >= 0 {
		start = start[:end+1]
	}
	m.Head, m.HeadSize = xxhash.Sum64(start), len(start)
}

func (m *mark) setTail(text []byte, end int64) {
	m.Seen, m.Tail = end, xxhash.Sum64(text[max(0, len(text)-window):])
}

// A fit says how a file's text relates to a mark.
type fit int

const (
	different fit = iota
	shorter       // it starts alike, and ends before the place
	same
)

// A file is an open log file, read as text.
type file struct {
	stored *os.File
	info   fs.FileInfo
	start  []byte    // of the text, when it was last looked at
	packed *unpacker // nil if the stored bytes are the text
	// consumed counts the stored bytes that are known to have been read.
	consumed atomic.Int64
}

func openFile(path string, decode Decoder) (*file, error) {
	stored, err := openShared(path)
	if err != nil {
		return nil, err
	}
	f := &file{stored: stored}
	if f.info, err = stored.Stat(); err == nil {
		err = f.identify(decode)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) close() {
	if f.packed != nil {
		f.packed.close()
	}
	_ = f.stored.Close() // it was only read
}

// identify reads the start of the text, and finds out how it is stored.
func (f *file) identify(decode Decoder) (err error) {
	if f.start, err = f.read(make([]byte, window), 0); err != nil || len(f.start) == 0 {
		return err
	}
	// Only the start is given to the decoder, since the file may change meanwhile.
	if text, err := decode(bytes.NewReader(f.start)); err == nil {
		decoded, _ := io.ReadAll(io.LimitReader(text, window)) // a cut-off archive differs all the same
		if _ = text.Close(); bytes.Equal(decoded, f.start) {
			return nil
		}
	}
	f.packed = &unpacker{open: func() (io.ReadCloser, error) { return decode(io.NewSectionReader(f.stored, 0, math.MaxInt64)) }}
	if f.start, _ = f.read(make([]byte, window), 0); len(f.start) == 0 && f.packed.damage != nil {
		return notText{fmt.Errorf("%s: %w", f.stored.Name(), f.packed.damage)}
	}
	return nil
}

// notText is the error of a file that can be read, and is no log.
type notText struct{ error }

// read fills buffer from this offset in the text, or as far as the text goes.
func (f *file) read(buffer []byte, offset int64) ([]byte, error) {
	if f.packed != nil {
		return f.packed.read(buffer, offset), nil
	}
	n, err := f.stored.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// before gives the window that ends at end.
func (f *file) before(end int64) (text []byte, whole bool, err error) {
	size := min(end, window)
	text, err = f.read(make([]byte, size), end-size)
	return text, int64(len(text)) == size, err
}

func (f *file) startsLike(m mark) bool {
	return len(f.start) >= m.HeadSize && xxhash.Sum64(f.start[:m.HeadSize]) == m.Head
}

// fit compares the file, as it is now, with a mark.
func (f *file) fit(m mark) (fit, error) {
	if f.packed == nil {
		start, err := f.read(make([]byte, window), 0)
		if err != nil {
			return different, err
		}
		f.start = start
	}
	if !f.startsLike(m) {
		return different, nil
	}
	switch text, whole, err := f.before(m.Seen); {
	case err != nil:
		return different, err
	case !whole:
		return shorter, nil
	case m.Seen == 0 || xxhash.Sum64(text) == m.Tail:
		return same, nil
	default:
		return different, nil
	}
}

// markAt marks a place in the text.
func (f *file) markAt(end int64) (m mark, err error) {
	text, _, err := f.before(end)
	m.setHead(f.start)
	m.setTail(text, end)
	return m, err
}

// size gives the length of the text that the file had when it was opened.
func (f *file) size() int64 {
	if f.packed != nil {
		return f.packed.size()
	}
	return f.info.Size()
}

// lineStart gives the start of the line that holds the byte at offset.
func (f *file) lineStart(offset int64) (int64, error) {
	if f.packed != nil { // going back is slow
		text, _, err := f.before(offset)
		return offset - int64(len(text)-1-bytes.LastIndexByte(text, '\n')), err
	}
	for offset > 0 {
		text, _, err := f.before(offset)
		offset -= min(offset, window)
		if end := bytes.LastIndexAny(text, "\n\x00"); end >= 0 || err != nil {
			return offset + int64(end) + 1, err
		}
	}
	return 0, nil
}
