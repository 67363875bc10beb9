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

// headOf gives the signature of a text of which nothing has been read.
func headOf(start []byte) (s signature) {
	s.setHead(start)
	return s
}

func (s *signature) setTail(text []byte, end int64) {
	s.Seen, s.Tail = end, xxhash.Sum64(text[max(0, len(text)-window):])
}

func (f *file) startsLike(s signature) bool {
	return len(f.start) >= s.HeadSize && xxhash.Sum64(f.start[:s.HeadSize]) == s.Head
}

// holds reports whether the file, as it is now, has the text of a signature.
func (f *file) holds(s signature) (bool, error) {
	if f.packed == nil {
		if err := f.readStart(); err != nil {
			return false, err
		}
	}
	if !f.startsLike(s) {
		return false, nil
	}
	text, err := f.before(s.Seen)
	return err == nil && (s.Seen == 0 || xxhash.Sum64(text) == s.Tail), err
}

// signatureAt gives the signature of the text up to end.
func (f *file) signatureAt(end int64) (s signature, err error) {
	text, err := f.before(end)
	s.setHead(f.start)
	s.setTail(text, end)
	return s, err
}

// sharedLength gives the offset at which two plain files begin to differ, or the shorter ends. Like a signature, it
// compares only the window before an offset.
func sharedLength(a, b *file) int64 {
	return int64(sort.Search(int(min(a.info.Size(), b.info.Size())), func(offset int) bool {
		textA, errA := a.before(int64(offset) + 1)
		textB, errB := b.before(int64(offset) + 1)
		return errA != nil || errB != nil || !bytes.Equal(textA, textB)
	}))
}
