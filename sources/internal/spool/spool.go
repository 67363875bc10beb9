// Package spool holds a pipe's text in memory while the pipeline is behind, so that
// the process that writes to the pipe is not held up. Start with [Relay].
package spool

import (
	"bytes"
	"context"
	"time"
)

const (
	// chunkSize is about how much is dropped at a time.
	chunkSize = 64 << 10
	// chunkCost is counted for each chunk besides its text, so that the number of tiny chunks is bounded too.
	chunkCost = 64
	// checkInterval is how often a full spool asks again whether it may drop.
	checkInterval = time.Second
)

// A Gap is text that was dropped. The zero value is none.
type Gap struct{ Bytes, Lines int64 }

// A Chunk is either text or a break in it. The text breaks where a writer has ended, and at a gap.
type Chunk struct {
	Text    []byte
	IsBreak bool
	Gap     Gap
}

// Relay copies chunks from in to out, and holds up to about limit bytes in between. When it is full, it takes no more
// unless mayDrop agrees, in which case the oldest lines make way. Once in is closed or ctx is done, it sends what it
// still holds, and closes out.
func Relay(ctx context.Context, in <-chan Chunk, out chan<- Chunk, limit int, mayDrop func() bool) {
	var q queue
	for open := true; open && ctx.Err() == nil; {
		from, to, first := in, out, Chunk{}
		var askAgain <-chan time.Time
		if q.size+len(q.chunks)*chunkCost >= limit && len(q.chunks) > 3 {
			if mayDrop() {
				q.dropOldest()
				continue
			}
			from, askAgain = nil, time.After(checkInterval)
		}
		if len(q.chunks) == 0 {
			to = nil
		} else {
			first = q.chunks[0]
		}
		var chunk Chunk
		select {
		case chunk, open = <-from:
			q.add(chunk)
		case to <- first:
			q.removeFirst()
		case <-askAgain:
		case <-ctx.Done():
		}
	}
	for _, chunk := range q.chunks {
		out <- chunk
	}
	close(out)
}

// Each chunk of a queue ends with a line, unless it is the newest or the line is longer than chunkSize.
type queue struct {
	chunks  []Chunk
	size    int
	hasText bool // since the last writer ended
}

func (q *queue) add(chunk Chunk) {
	if chunk.IsBreak && q.hasText {
		q.chunks, q.hasText = append(q.chunks, chunk), false
	}
	for text := chunk.Text; len(text) > 0; {
		if len(q.chunks) == 0 || q.chunks[len(q.chunks)-1].isFull() {
			q.chunks = append(q.chunks, Chunk{})
		}
		newest, n := &q.chunks[len(q.chunks)-1], min(len(text), chunkSize)
		room := min(n, max(0, chunkSize-len(newest.Text)))
		if end := bytes.IndexByte(text[room:n], '\n'); end >= 0 {
			n = room + end + 1
		}
		newest.Text, text = append(newest.Text, text[:n]...), text[n:]
		q.size, q.hasText = q.size+n, true
	}
}

func (c *Chunk) isFull() bool {
	return c.IsBreak || len(c.Text) >= 2*chunkSize || len(c.Text) >= chunkSize && c.Text[len(c.Text)-1] == '\n'
}

// dropOldest makes one gap of two chunks. It spares the first chunk, since the reader may have begun its first line.
func (q *queue) dropOldest() {
	var gap Gap
	for _, dropped := range q.chunks[1:3] {
		gap.Bytes += dropped.Gap.Bytes + int64(len(dropped.Text))
		gap.Lines += dropped.Gap.Lines + int64(bytes.Count(dropped.Text, []byte("\n")))
	}
	q.size -= len(q.chunks[2].Text)
	q.chunks[0], q.chunks[1], q.chunks[2] = q.chunks[1], q.chunks[0], Chunk{IsBreak: true, Gap: gap}
	q.removeFirst()
}

func (q *queue) removeFirst() {
	q.size -= len(q.chunks[0].Text)
	q.chunks[0] = Chunk{} // which frees its text
	q.chunks = q.chunks[1:]
}
