// Package frame turns a stream's bytes into blocks of whole entries: it cuts lines, takes each line out of its
// transport (a prefix, an export or the journal), and joins the lines of an entry. Start with [Framer].
package frame

import (
	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// A Block is many whole entries of one stream, in the order of their first lines.
type Block struct {
	// Text holds the entries, each followed by a newline.
	Text    []byte
	Entries []Entry
	// Path is the file in which they begin, unless that is the stream's first.
	Path string

	strings []byte // the envelopes' text
}

// An Entry is one entry of a block.
type Entry struct {
	Offset     int64 // of its first line in its file
	Start, End int32 // in the block's text
	Kind       dialect.Kind
	Level      dialect.Level
	Truncated  bool
	// Envelope is that of its first line. Its strings share the block's memory.
	Envelope export.Envelope
}

// IsHuge reports whether the block has an entry far larger than a usual block.
func (b *Block) IsHuge() bool { return len(b.Text) > 2*blockSize }

// Reset empties the block, and lets go of the memory that a huge entry took.
func (b *Block) Reset() {
	if cap(b.Text) > 2*blockSize {
		b.Text = nil
	}
	b.Text, b.Entries, b.strings = b.Text[:0], b.Entries[:0], b.strings[:0]
}

func (b *Block) add(e *Entry, text string) {
	e.Start, e.End = int32(len(b.Text)), int32(len(b.Text)+len(text))
	e.Envelope.MoveTo(&b.strings)
	b.Text = append(append(b.Text, text...), '\n')
	b.Entries = append(b.Entries, *e)
}
