package frame

import (
	"sync/atomic"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// A block is full at this many bytes or entries. Entries are counted too,
// because each may become an event, which is far larger than a short line.
const (
	blockSize    = 512 << 10
	blockEntries = 512
)

// Config says what a framer reads, and where its blocks come from and go.
type Config struct {
	Channel dialect.Channel
	// Budget is shared by all streams of a run.
	Budget *Budget
	// Take gives an empty block, and Give receives the filled block.
	Take func() *Block
	Give func(*Block)
	// Skip reports whether nobody needs an entry.
	Skip func(kind dialect.Kind, level dialect.Level, text string) bool
}

// A Framer reads one stream. Its blocks hold the same entries however the
// stream's bytes are divided among calls of Write.
type Framer struct {
	joiner

	// Lines counts the lines read.
	Lines int64
	// Unread says why some of the stream could not be read properly. It is empty if all could.
	Unread string
	// Path is the file being read, unless that is the stream's first.
	Path string

	offset       int64        // of the next byte
	lastCursor   string       // of the last record, if the stream is a journal
	unfinished   dialect.Clip // the line whose end has not come yet
	unfinishedAt int64
	overlong     bool          // the unfinished line is being cut to lineLimit
	lineLimit    int           // less than MaxLine while the budget is spent
	share        *atomic.Int64 // of the budget
	holes        holes

	// The stages that a line passes, in their order.
	preamble     heldLines
	pastPreamble bool
	inMarkdown   bool // the stream has had a code fence
	exports      export.Reader
	prefixes     prefixReader
	order        order

	parser            dialect.Parser
	decoded, repaired []byte // for a line whose text has to change
}

// New returns a framer whose first byte has this offset in its stream.
func New(config Config, offset int64) *Framer {
	f := &Framer{joiner: joiner{Config: config}, offset: offset, lineLimit: dialect.MaxLine}
	f.exports = export.Reader{
		MaxRow: dialect.MaxEntry, MaxRecord: dialect.MaxLine, Emit: f.readRecord, InEntry: f.inBareEntry,
	}
	f.share = config.Budget.share(f)
	return f
}

// Record takes the next record of a stream that is a journal.
func (f *Framer) Record(r *export.JournalRecord) {
	f.Lines++
	f.order.settled = true // a journal is read oldest first
	f.exports.ReadJournal(r, &export.Record{At: export.Position{Offset: f.offset, Cursor: f.lastCursor}})
	f.offset, f.lastCursor = f.offset+1, r.Cursor
}

// Idle ends the open entries, because the stream has nothing more for now.
// A line that is half written still waits for its end.
func (f *Framer) Idle() {
	f.releasePreamble()
	f.exports.Idle(len(f.unfinished.Bytes) == 0)
	if !f.exports.InDocument() {
		f.releaseOrdered()
	}
	if f.holes.atStart && f.Lines == 0 && f.heldBytes() == 0 {
		f.Unread = onlyNULs
	}
	f.endAll()
	f.Flush()
	f.countHeld()
}

// Close ends the stream: a half-written line or record counts as whole.
func (f *Framer) Close() {
	if len(f.unfinished.Bytes) > 0 {
		f.releaseUnfinished()
	}
	f.exports.Flush(false)
	f.Idle()
}

// Safe is the position of the oldest text that is in no block yet.
func (f *Framer) Safe() export.Position {
	safe := f.exports.Safe(export.Position{Offset: f.offset, Cursor: f.lastCursor})
	if len(f.unfinished.Bytes) > 0 {
		safe = safe.Min(export.Position{Offset: f.unfinishedAt})
	}
	for _, held := range [...][]*line{f.preamble.lines, f.order.lines} {
		for _, l := range held {
			safe = safe.Min(l.At)
		}
	}
	for _, p := range f.queue {
		safe = safe.Min(p.at)
	}
	return safe
}
