// Package literals finds many fixed strings in one pass, in pure Go.
package literals

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"
)

// A Hit is an occurrence of the literal with this index, ending before End.
type Hit struct{ Literal, End uint32 }

// MinLength is the length of the shortest literal that a [Set] takes.
const MinLength = 4

const (
	// longLength is the shortest literal that holds eight grams of eight bytes, and so allows steps of eight.
	longLength = 15
	hashBits   = 17
	bucketBits = 13
)

// A Set searches for long and short literals separately, since long literals allow longer steps.
type Set struct{ long, short sampler }

// A sampler looks at a gram of a few bytes at every step-th position of a text. It indexes the last step grams of each
// literal, so it meets an indexed gram wherever the literal lies.
type sampler struct {
	literals       []string
	gramSize, step int
	// factor hashes a word. Its low zeros shift out the bytes that are past the gram.
	factor uint64
	// distances has, by a gram's hash, bit n set if some literal's last gram starts n bytes later.
	distances [1 << hashBits]uint8
	// A bucket is a chain of the literals with one last gram, each given as its index plus one. Zero ends it.
	first [1 << bucketBits]uint32
	next  []uint32
}

func hash(word []byte, factor uint64) uint32 {
	return uint32(binary.LittleEndian.Uint64(word) * factor >> (64 - hashBits))
}

func (s *sampler) hashAt(text []byte, at int) uint32 {
	if at+8 <= len(text) {
		return hash(text[at:], s.factor)
	}
	var word [8]byte
	copy(word[:], text[at:])
	return hash(word[:], s.factor)
}

// New indexes the literals.
func New(literals []string) *Set {
	s := new(Set)
	s.long.index(literals, 8, func(length int) bool { return length >= longLength })
	s.short.index(literals, MinLength, func(length int) bool { return length < longLength })
	return s
}

func (s *sampler) index(literals []string, gramSize int, takes func(length int) bool) {
	s.literals, s.gramSize, s.step, s.next = literals, gramSize, 8, make([]uint32, len(literals))
	s.factor = 0x9E3779B97F4A7C15 << (64 - 8*gramSize)
	for _, literal := range literals {
		if takes(len(literal)) {
			s.step = min(s.step, len(literal)-gramSize+1)
		}
	}
	for i, literal := range literals {
		if !takes(len(literal)) {
			continue
		}
		bytes, last := []byte(literal), len(literal)-gramSize
		for n := range s.step {
			s.distances[s.hashAt(bytes, last-n)] |= 1 << n
		}
		first := &s.first[s.hashAt(bytes, last)%(1<<bucketBits)]
		s.next[i], *first = *first, uint32(i)+1
	}
}

// Scan appends every occurrence in text to hits, in no order. It is safe for concurrent use.
func (s *Set) Scan(hits []Hit, text []byte) []Hit {
	return s.short.scan(s.long.scan(hits, text), text)
}

func (s *sampler) scan(hits []Hit, text []byte) []Hit {
	view := unsafe.String(unsafe.SliceData(text), len(text))
	for at := s.skip(text, 0); at < len(text); at = s.skip(text, at+s.step) {
		for distances := s.distances[s.hashAt(text, at)]; distances != 0; distances &= distances - 1 {
			last := at + bits.TrailingZeros8(distances)
			end := last + s.gramSize
			if end > len(text) {
				break
			}
			h := s.hashAt(text, last)
			for link := s.first[h%(1<<bucketBits)]; link != 0 && s.distances[h]&1 != 0; link = s.next[link-1] {
				if strings.HasSuffix(view[:end], s.literals[link-1]) {
					hits = append(hits, Hit{link - 1, uint32(end)})
				}
			}
		}
	}
	return hits
}

// skip passes over the positions whose gram no literal has. It stops in the last eight bytes of the text.
func (s *sampler) skip(text []byte, at int) int {
	for factor, step := s.factor, s.step; at+8 <= len(text) && s.distances[hash(text[at:at+8], factor)] == 0; {
		at += step
	}
	return at
}
