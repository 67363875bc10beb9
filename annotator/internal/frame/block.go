// Package frame turns a stream's bytes into blocks of whole entries: it cuts
// lines, removes their transport, and joins those of one entry.
package frame

import (
	"time"

	"sidenote/annotator/internal/dialect"
)

// A Block is many whole entries of one stream, in the order of their first lines.
type Block struct {
	// Text holds the entries, each followed by a newline.
	Text    []byte
	Entries []Entry

	envelopes []envelopeSpan
	strings   []byte // the envelopes' text
}

// An Entry is one entry of a block.
type Entry struct {
	Offset     int64 // of its first line in the stream
	Start, End int32 // in the block's text
	envelope   int32 // counted from 1
	Kind       dialect.Kind
	Level      dialect.Level
	Truncated  bool
}

// An Envelope is what a transport says about a line.
type Envelope struct {
	Time         time.Time
	Unit, Cursor string
	// Writer names the program, where a transport carries several. It is the same for stdout and stderr.
	Writer string
}

type envelopeSpan struct {
	time                      time.Time
	unit, cursor, writer, end int // offsets in the block's strings
}

// Envelope gives the envelope of an entry's first line. Its strings share the block's memory.
func (b *Block) Envelope(e *Entry) Envelope {
	if e.envelope == 0 {
		return Envelope{}
	}
	span := b.envelopes[e.envelope-1]
	all := dialect.View(b.strings)
	return Envelope{span.time, all[span.unit:span.cursor], all[span.cursor:span.writer], all[span.writer:span.end]}
}

// IsHuge reports whether the block has an entry far larger than a usual block.
func (b *Block) IsHuge() bool { return len(b.Text) > 2*blockSize }

// Reset empties the block, and lets go of the memory that a huge entry took.
func (b *Block) Reset() {
	if cap(b.Text) > 2*blockSize {
		b.Text = nil
	}
	b.Text, b.Entries, b.envelopes, b.strings = b.Text[:0], b.Entries[:0], b.envelopes[:0], b.strings[:0]
}

func (b *Block) add(e Entry, text string, envelope *keptEnvelope) {
	e.Start, e.End = int32(len(b.Text)), int32(len(b.Text)+len(text))
	b.Text = append(append(b.Text, text...), '\n')
	if envelope != nil && (!envelope.time.IsZero() || len(envelope.cursor)+len(envelope.writer) > 0) {
		span := envelopeSpan{time: envelope.time, unit: len(b.strings)}
		span.cursor, span.writer = b.appendString(envelope.unit), b.appendString(envelope.cursor)
		span.end = b.appendString(envelope.writer)
		b.envelopes = append(b.envelopes, span)
		e.envelope = int32(len(b.envelopes))
	}
	b.Entries = append(b.Entries, e)
}

// appendString gives the offset at which the string ends.
func (b *Block) appendString(s []byte) int {
	b.strings = append(b.strings, s...)
	return len(b.strings)
}

// A keptEnvelope owns its memory, which is reused.
type keptEnvelope struct {
	time                 time.Time
	unit, cursor, writer []byte
}

func (k *keptEnvelope) keep(e Envelope) {
	k.time, k.unit, k.cursor = e.Time, append(k.unit[:0], e.Unit...), append(k.cursor[:0], e.Cursor...)
	k.writer = append(k.writer[:0], e.Writer...)
}

func (k *keptEnvelope) view() Envelope {
	return Envelope{k.time, dialect.View(k.unit), dialect.View(k.cursor), dialect.View(k.writer)}
}
