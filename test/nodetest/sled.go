package nodetest

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"path/filepath"
	"slices"
	"testing"
)

const sledSegment = 512 << 10

var le = binary.LittleEndian

// A Sled writes sled's log: one leaf for each tree, and a link for each change.
type Sled struct {
	// End is where the next message goes.
	End int64

	t     testing.TB
	dir   string
	trees []string
}

// Path is the file of the log.
func (s *Sled) Path() string { return filepath.Join(s.dir, "db") }

func (s *Sled) create() {
	settings := []byte("segment_size: 524288\nuse_compression: false\nversion: 0.34\n")
	WriteFile(s.t, filepath.Join(s.dir, "conf"), le.AppendUint32(settings, crc32.ChecksumIEEE(settings)))
	s.beginSegment()
	s.Message(6, 0, nil)
}

func (s *Sled) beginSegment() {
	numbers := le.AppendUint64(le.AppendUint64(nil, uint64(s.End^math.MaxInt64)), uint64(s.End^math.MaxInt64))
	Overwrite(s.t, s.Path(), s.End, append(le.AppendUint32(nil, ^crc32.ChecksumIEEE(numbers)), numbers...))
	s.End += 20
}

// NextSegment caps the present segment.
func (s *Sled) NextSegment() {
	s.write(2, math.MaxUint64, make([]byte, sledSegment-s.End%sledSegment-32))
	s.End += sledSegment - s.End%sledSegment
	s.beginSegment()
}

// Message adds a message of one of sled's kinds.
func (s *Sled) Message(kind byte, page uint64, body []byte) {
	if s.End%sledSegment+int64(len(body))+100 > sledSegment {
		s.NextSegment()
	}
	s.write(kind, page, body)
}

func (s *Sled) write(kind byte, page uint64, body []byte) {
	header := slices.Concat([]byte{kind}, Varint(uint64(len(body))), Varint(uint64(s.End/sledSegment)), Varint(page))
	message := slices.Concat(le.AppendUint32(nil, ^crc32.ChecksumIEEE(slices.Concat(body, header))), header, body)
	Overwrite(s.t, s.Path(), s.End, message)
	s.End += int64(len(message))
}

// Page gives the page of a tree's root, and makes the tree if need be.
func (s *Sled) Page(tree string) uint64 {
	const firstPage = 2
	if !slices.Contains(s.trees, tree) {
		s.Message(8, uint64(firstPage+len(s.trees)), make([]byte, 8)) // an empty leaf
		s.trees = append(s.trees, tree)
		var roots []byte
		for i, name := range s.trees {
			roots = slices.Concat(roots, Sized(name), Varint(uint64(firstPage+i)))
		}
		s.Message(6, 0, roots)
	}
	return uint64(firstPage + slices.Index(s.trees, tree))
}

// Set gives a key a value.
func (s *Sled) Set(tree, key string, value []byte) {
	s.Message(10, s.Page(tree), slices.Concat([]byte{0}, Sized(key), Sized(value)))
}

// Delete removes a key.
func (s *Sled) Delete(tree, key string) {
	s.Message(10, s.Page(tree), append([]byte{1}, Sized(key)...))
}

// Restart leaves the note of how far the log went that sled writes when it opens.
func (s *Sled) Restart() {
	note := le.AppendUint64(le.AppendUint64(nil, uint64(s.End+1)), 1)
	file := le.AppendUint32(le.AppendUint64(slices.Clone(note), uint64(len(note))), crc32.ChecksumIEEE(note))
	WriteFile(s.t, filepath.Join(s.dir, fmt.Sprintf("snap.%016X", s.End)), file)
}

// Sized gives bytes after their length.
func Sized[T string | []byte](data T) []byte { return append(Varint(uint64(len(data))), data...) }

// Varint gives a number as sled writes it.
func Varint(n uint64) []byte {
	switch {
	case n <= 240:
		return []byte{byte(n)}
	case n <= 2287:
		return []byte{byte((n-240)/256 + 241), byte(n - 240)}
	case n <= 67823:
		return []byte{249, byte((n - 2288) / 256), byte(n - 2288)}
	case n < 1<<24:
		return le.AppendUint32([]byte{250}, uint32(n))[:4]
	default:
		return le.AppendUint64([]byte{255}, n)
	}
}
