package logfile

import (
	"bytes"
	"sort"

	"github.com/cespare/xxhash/v2"
)

// window is how many bytes a signature covers at each of its ends.
const window = 1024

// A signature identifies a text by hashes of its first line and of the bytes before the offset Seen. Unlike a name or
// an inode, a signature survives copying and compression.
type signature struct {
	Head     uint64 `json:"head"`
	HeadSize int    `json:"head_size"`
	Seen     int64  `json:"seen"`
	Tail     uint64 `json:"tail"`
}

// hasText is false for a file that was empty when it was last read. Nothing identifies such a file.
func (s *signature) hasText() bool { return s.HeadSize > 0 }

func (s *signature) setHead(start []byte) {
	if end := bytes.IndexByte(start, '\n'); end >= 0 {
		start = start[:end+1]
	}
	s.Head, s.HeadSize = xxhash.Sum64(start), len(start)
}

func (s *signature) setTail(text []byte, end int64) {
	s.Seen, s.Tail = end, xxhash.Sum64(text[max(0, len(text)-window):])
}

// A fit says how a file's text relates to a signature.
type fit int

const (
	different fit = iota
	shorter       // it has the first line, and ends before Seen
	same
)

func (f *file) startsLike(s signature) bool {
	return len(f.start) >= s.HeadSize && xxhash.Sum64(f.start[:s.HeadSize]) == s.Head
}

// fit compares the file, as it is now, with a signature.
func (f *file) fit(s signature) (fit, error) {
	if f.packed == nil {
		if err := f.readStart(); err != nil {
			return different, err
		}
	}
	if !f.startsLike(s) {
		return different, nil
	}
	switch text, whole, err := f.before(s.Seen); {
	case err != nil:
		return different, err
	case !whole:
		return shorter, nil
	case s.Seen == 0 || xxhash.Sum64(text) == s.Tail:
		return same, nil
	default:
		return different, nil
	}
}

// signatureAt gives the signature of the text up to end.
func (f *file) signatureAt(end int64) (s signature, err error) {
	text, _, err := f.before(end)
	s.setHead(f.start)
	s.setTail(text, end)
	return s, err
}

// sharedLength gives the offset at which two plain files begin to differ, or the shorter ends. Like a signature, it
// compares only the window before an offset.
func sharedLength(a, b *file) int64 {
	return int64(sort.Search(int(min(a.info.Size(), b.info.Size())), func(offset int) bool {
		textA, _, errA := a.before(int64(offset) + 1)
		textB, _, errB := b.before(int64(offset) + 1)
		return errA != nil || errB != nil || !bytes.Equal(textA, textB)
	}))
}
