package logfile

import (
	"time"

	"sidenote/annotator"
)

// A rotation may split an entry. The part that has the entry's start then passes its stream on to the next part.

// A stream is a part's place in an [annotator.Stream].
type stream struct {
	*annotator.Stream
	start int64 // the stream's offset at the part's first byte
}

// safe gives the offset in the part of the oldest text that is still held. It is negative for an earlier part's text.
func (s *stream) safe() int64 { return s.Safe().Offset - s.start }

// passStreamTo lets the next part go on with this part's last entry, if that part has not begun.
func (p *part) passStreamTo(next *part, now time.Time) {
	hasBegun := next.stream != nil || next.next > 0 || next.Restored || next.file == nil
	if p.stream == nil || p.foundAt == nil || hasBegun || !p.stream.NextFile(next.streamInfo().Path) {
		return
	}
	next.stream, next.pending, next.readAt = &stream{p.stream.Stream, p.stream.start + p.next}, true, now
	p.passed, p.passedAt, p.Offset, p.stream, p.pending = p.stream, p.next, p.next, nil, false
}

// awaitsPiece reports whether a split line is still worth waiting for. Its writer may have died in the middle of it.
func (p *part) awaitsPiece(now time.Time) bool {
	const patience = 10 * time.Second
	var from int64
	var found bool
	if p.pending {
		from, found = p.stream.SplitLine()
	}
	if !found {
		p.splitAt = time.Time{}
		return false
	}
	if p.splitAt.IsZero() || from != p.splitFrom {
		p.splitAt, p.splitFrom = now, from
	}
	return now.Sub(p.splitAt) < patience
}

// StopWaiting hands over the split lines that were last seen to lack their ends. It is for the last save.
func (l *Log) StopWaiting() {
	for _, p := range l.parts {
		if !p.splitAt.IsZero() && p.file != nil && p.next >= p.file.info.Size() {
			p.endEntry()
		}
	}
}

// checkpoint hands over the entries that are whole, and gives the position after them.
func (p *part) checkpoint() position {
	if p.stream != nil {
		p.Offset = max(0, p.stream.safe())
	}
	at := p.position
	if p.passed != nil && p.passed.safe() < p.passedAt {
		at.Offset = max(0, p.passed.safe())
	} else {
		p.passed = nil
	}
	return at
}
