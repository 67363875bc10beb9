// Package literals finds many fixed strings in one pass, in pure Go.
package literals

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"
)

// A Hit is an occurrence of the literal with this index, ending before End.
type Hit struct{ Literal, End uint32 }

// MinLength is the length of the shortest literal that a [Set] takes.
const MinLength = 4

const (
	filterBits = 18
	bucketBits = 13
)

// A Set files each literal under its last four bytes. A bit filter that fits
// the processor's cache rules most positions out before a bucket is read.
type Set struct {
	literals []string
	filter   [1 << filterBits / 64]uint64
	// A bucket is a chain of literals, each given as its index plus one. Zero ends it.
	first [1 << bucketBits]uint32
	next  []uint32
}

func hash(last4 []byte) uint32 {
	return binary.LittleEndian.Uint32(last4) * 0x9E3779B1 >> (32 - filterBits)
}

// New indexes the literals.
func New(literals []string) *Set {
	s := &Set{literals: literals, next: make([]uint32, len(literals))}
	for i, literal := range slices.Backward(literals) {
		h := hash([]byte(literal[len(literal)-MinLength:]))
		s.filter[h/64] |= 1 << (h % 64)
		first := &s.first[h%(1<<bucketBits)]
		s.next[i], *first = *first, uint32(i)+1
	}
	return s
}

// Scan appends every occurrence in text to hits. It is safe for concurrent use.
func (s *Set) Scan(hits []Hit, text []byte) []Hit {
	view := unsafe.String(unsafe.SliceData(text), len(text))
	for end := MinLength; end <= len(text); end++ {
		h := hash(text[end-MinLength : end])
		if s.filter[h/64]&(1<<(h%64)) == 0 {
			continue
		}
		for link := s.first[h%(1<<bucketBits)]; link != 0; link = s.next[link-1] {
			if id := link - 1; strings.HasSuffix(view[:end], s.literals[id]) {
				hits = append(hits, Hit{id, uint32(end)})
			}
		}
	}
	return hits
}
