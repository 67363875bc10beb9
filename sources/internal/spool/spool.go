// Package spool holds a pipe's text in memory while the pipeline is behind, so that
// the process that writes to the pipe is not held up. Start with [New].
//
// The text comes out in sections. A section ends where a writer did, or where text was dropped.
package spool

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// chunkSize is about how much is dropped at a time.
	chunkSize = 64 << 10
	// chunkCost is counted for each chunk besides its text, so that the number of tiny chunks is bounded too.
	chunkCost = 64
	// checkInterval is how often a write that waits asks again whether it may drop.
	checkInterval = time.Second
)

// A Gap is text that was dropped. The zero value is none.
type Gap struct{ Bytes, Lines int64 }

// A chunk ends with a line, unless it is the newest or the line is longer than chunkSize.
type chunk struct {
	gapBefore   Gap
	text        []byte
	endsSection bool
}

// A Spool is a bounded queue of text, for one writing and one reading goroutine.
type Spool struct {
	limit   int
	mayDrop func() bool

	mutex     sync.Mutex
	changed   *sync.Cond
	chunks    []chunk
	size      int
	inSection bool // whether text was written since the last EndSection
	closed    bool
}

// New returns a spool for about limit bytes. When it is full, a write waits
// for room unless mayDrop agrees, in which case the oldest lines make way.
func New(limit int, mayDrop func() bool) *Spool {
	s := &Spool{limit: limit, mayDrop: mayDrop}
	s.changed = sync.NewCond(&s.mutex)
	return s
}

// Write fails only after [Spool.Close].
func (s *Spool) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for written := 0; written < len(p); {
		s.makeRoom()
		if s.closed {
			return written, io.ErrClosedPipe
		}
		written += s.add(p[written:min(len(p), written+chunkSize)])
		s.changed.Broadcast()
	}
	return len(p), nil
}

func (s *Spool) makeRoom() {
	for !s.closed && s.size+len(s.chunks)*chunkCost >= s.limit && len(s.chunks) > 2 {
		if s.mayDrop() {
			s.dropSecond()
			continue
		}
		timer := time.AfterFunc(checkInterval, s.changed.Broadcast)
		s.changed.Wait()
		timer.Stop()
	}
}

// dropSecond spares the first chunk, since the reader may have begun its first line.
func (s *Spool) dropSecond() {
	dropped, gap := s.chunks[1], &s.chunks[2].gapBefore
	gap.Bytes += dropped.gapBefore.Bytes + int64(len(dropped.text))
	gap.Lines += dropped.gapBefore.Lines + int64(bytes.Count(dropped.text, []byte("\n")))
	s.size -= len(dropped.text)
	s.chunks[1] = s.chunks[0]
	s.chunks[1].endsSection = s.chunks[1].endsSection || dropped.endsSection
	s.removeFirst()
}

func (s *Spool) removeFirst() {
	s.chunks[0] = chunk{} // which frees its text
	s.chunks = s.chunks[1:]
}

// add appends as much of p as belongs in the newest chunk, and gives the number of bytes.
func (s *Spool) add(p []byte) int {
	if len(s.chunks) == 0 || s.newest().isFull() {
		s.chunks = append(s.chunks, chunk{})
	}
	newest := s.newest()
	room := min(len(p), max(0, chunkSize-len(newest.text)))
	if end := bytes.IndexByte(p[room:], '\n'); end >= 0 {
		p = p[:room+end+1]
	}
	newest.text, s.size, s.inSection = append(newest.text, p...), s.size+len(p), true
	return len(p)
}

func (s *Spool) newest() *chunk { return &s.chunks[len(s.chunks)-1] }

func (c *chunk) isFull() bool {
	return c.endsSection || len(c.text) >= 2*chunkSize || len(c.text) >= chunkSize && c.text[len(c.text)-1] == '\n'
}

// EndSection marks the end of one writer's text.
func (s *Spool) EndSection() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.inSection {
		return
	}
	if len(s.chunks) == 0 {
		s.chunks = append(s.chunks, chunk{})
	}
	s.newest().endsSection, s.inSection = true, false
	s.changed.Broadcast()
}

// Close ends the writing. What the spool holds can still be read.
func (s *Spool) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	s.changed.Broadcast()
}

// NextSection waits for a section, and gives the gap before it. Once the spool is closed and empty, ok is false.
func (s *Spool) NextSection() (before Gap, ok bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.awaitChunk() {
		return Gap{}, false
	}
	before, s.chunks[0].gapBefore = s.chunks[0].gapBefore, Gap{}
	return before, true
}

// Read reads the present section, and gives io.EOF once at its end.
func (s *Spool) Read(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.awaitChunk() && s.chunks[0].gapBefore == (Gap{}) {
		first := s.chunks[0]
		if len(first.text) > 0 {
			n := copy(p, first.text)
			s.chunks[0].text, s.size = first.text[n:], s.size-n
			s.changed.Broadcast()
			return n, nil
		}
		s.removeFirst()
		if first.endsSection {
			break
		}
	}
	return 0, io.EOF
}

func (s *Spool) awaitChunk() bool {
	for len(s.chunks) == 0 && !s.closed {
		s.changed.Wait()
	}
	return len(s.chunks) > 0
}
