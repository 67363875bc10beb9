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

	offset       int64  // of the next byte
	lastCursor   string // of the last record, if the stream is a journal
	unfinished   clip   // the line whose end has not come yet
	unfinishedAt int64
	lineLimit    int           // less than MaxLine while the budget is spent
	share        *atomic.Int64 // of the budget

	// A line past MaxLine is either cut (overlong), or read as an export while it arrives (inLongLine).
	overlong, inLongLine bool
	holes                holes

	// The stages that a line passes, in their order.
	journalExport journalExportReader
	preamble      heldLines
	pastPreamble  bool
	inMarkdown    bool // the stream has had a code fence
	exports       export.Reader
	recordSource  source
	partials      []*partial
	prefixes      prefixReader
	order         export.Order
	unordered     heldLines
	zone          export.Zone

	parser                                            dialect.Parser
	uncoloured, decoded, repaired, containerSubstream []byte
}

// New returns a framer whose first byte has this offset in its stream.
func New(config Config, offset int64) *Framer {
	f := &Framer{joiner: joiner{Config: config}, offset: offset, lineLimit: MaxLine}
	f.exports.Config = f.exportConfig()
	f.share = config.Budget.share(f)
	return f
}

// Idle ends the open entries, because the stream has nothing more for now.
// A line that is half written still waits for its end.
func (f *Framer) Idle() {
	if len(f.preamble.lines) > 0 {
		f.endPreamble()
		f.pastPreamble = false // a later line may still show a table
	}
	if !f.inLongLine && len(f.unfinished.bytes) == 0 {
		f.exports.Idle()
	}
	for len(f.partials) > 0 {
		f.releasePartial(0)
	}
	if !f.exports.InDocument() {
		f.releaseOrdered()
	}
	f.endAll()
	f.Flush()
	f.countHeld()
}

// Close ends the stream: a half-written line or record counts as whole.
func (f *Framer) Close() {
	if len(f.unfinished.bytes) > 0 {
		f.releaseUnfinished()
	}
	f.endJournalExport()
	f.exports.Flush()
	f.Idle()
}

// A Position says where to resume a stream: at a byte's offset, or after the journal record with a cursor.
type Position struct {
	Offset int64
	Cursor string
}

// Safe is the position of the oldest text that is in no block yet.
func (f *Framer) Safe() Position {
	safe := Position{f.offset, f.lastCursor}
	include := func(held Position) {
		if held.Offset < safe.Offset {
			safe = held
		}
	}
	if len(f.unfinished.bytes) > 0 {
		include(Position{Offset: f.unfinishedAt})
	}
	if f.journalExport.active {
		include(Position{Offset: f.journalExport.offset})
	}
	include(Position{Offset: f.exports.Safe(f.offset)})
	for _, held := range [...][]*line{f.preamble.lines, f.unordered.lines} {
		for _, l := range held {
			include(l.at)
		}
	}
	for _, p := range f.partials {
		include(p.first.at)
	}
	for _, p := range f.queue {
		include(p.at)
	}
	return safe
}
