// Package slab holds many small values in memory that is used again, so that a storm leaves no garbage.
package slab

import (
	"slices"
	"unsafe"
)

// chunkBytes is how much a slab grows at a time.
const chunkBytes = 32 << 10

// A Slab holds copies until it is reset. Copying into a nil slab puts them on the heap, where they last.
type Slab[T any] struct {
	chunks [][]T
	begun  int // how many chunks are in use
	free   []T // the rest of the last chunk in use
}

// Copy gives a copy of the items, or nil if there are none.
func (s *Slab[T]) Copy(items ...T) []T {
	if len(items) == 0 {
		return nil
	}
	perChunk := chunkBytes / int(unsafe.Sizeof(items[0]))
	if s == nil || len(items) > perChunk/4 {
		return slices.Clone(items)
	}
	if len(items) > len(s.free) {
		if s.begun == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, perChunk))
		}
		s.free, s.begun = s.chunks[s.begun], s.begun+1
	}
	n := copy(s.free, items)
	kept := s.free[:n:n]
	s.free = s.free[n:]
	return kept
}

// Reset wipes all copies, and lets later ones take their place.
func (s *Slab[T]) Reset() {
	for i, chunk := range s.chunks[:s.begun] {
		if i == s.begun-1 {
			chunk = chunk[:len(chunk)-len(s.free)]
		}
		clear(chunk)
	}
	s.begun, s.free = 0, nil
}

// Spare gives the bytes that wait to be used again.
func (s *Slab[T]) Spare() int { return (len(s.chunks) - s.begun) * chunkBytes }

// Trim lets go of the spare bytes.
func (s *Slab[T]) Trim() { s.chunks = slices.Delete(s.chunks, s.begun, len(s.chunks)) }

// String copies a string into a slab of bytes.
func String(s *Slab[byte], text string) string {
	kept := s.Copy(unsafe.Slice(unsafe.StringData(text), len(text))...)
	return unsafe.String(unsafe.SliceData(kept), len(kept))
}
