// Package frame turns a stream's bytes into whole entries: it cuts lines, takes each line out of its
// transport (a prefix, an export or the journal), and joins the lines of an entry. Start with [Framer].
package frame

import (
	"runtime"
	"slices"
	"sync/atomic"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// An Entry describes the text of a whole entry.
type Entry struct {
	Offset    int64 // of its first line
	Kind      dialect.Kind
	Level     dialect.Level
	Truncated bool
	Envelope  export.Envelope // of its first line
}

// A Framer reads one stream. It gives the same entries, in the order of their first lines, however the
// stream's bytes are divided among calls of Write.
type Framer struct {
	joiner

	// Lines counts the lines read.
	Lines int64
	// Unread says why some of the stream could not be read properly. It is empty if all could.
	Unread string
	// Offset is that of the next byte. After a write that ended in a NUL, it may be moved past further NULs.
	Offset int64

	lastCursor   string       // of the last record, if the stream is a journal
	unfinished   dialect.Clip // the line whose end has not come yet
	unfinishedAt int64
	overlong     bool // the unfinished line is being cut to lineLimit
	lineLimit    int  // less than MaxLine while the budget is spent
	budget       *Budget
	share        *atomic.Int64 // of the budget
	holes        holes

	// The stages that a line passes, in their order.
	preamble     heldLines
	pastPreamble bool
	inMarkdown   bool // the stream has had a code fence
	exports      export.Reader
	prefixes     prefixReader
	order        order

	simple            Entry // used again for each entry of the fast path
	parser            dialect.Parser
	decoded, repaired []byte // for a line whose text has to change
}

// New returns a framer for a stream that is read from this offset on. Emit only borrows an entry and its text.
func New(channel Channel, offset int64, budget *Budget, emit func(e *Entry, text string)) *Framer {
	f := &Framer{joiner: joiner{channel: channel, receiver: emit}, Offset: offset, lineLimit: dialect.MaxLine}
	f.exports = export.Reader{MaxRow: dialect.MaxEntry, MaxRecord: dialect.MaxLine, Emit: f.readRecord}
	f.budget, f.share = budget, new(atomic.Int64)
	// A stream may be dropped without Close. Its share then returns to the budget with the framer's memory.
	runtime.AddCleanup(f, func(share *atomic.Int64) { budget.held.Add(-share.Load()) }, f.share)
	return f
}

// Record takes the next record of a stream that is a journal.
func (f *Framer) Record(r *export.JournalRecord) {
	f.Lines++
	f.order.settled = true // a journal is read oldest first
	f.exports.ReadJournal(r, &export.Record{At: export.Position{Offset: f.Offset, Cursor: f.lastCursor}})
	f.Offset, f.lastCursor = f.Offset+1, r.Cursor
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

// Safe is the position of the oldest text that is in no emitted entry yet.
func (f *Framer) Safe() export.Position {
	safe := f.exports.Safe(export.Position{Offset: f.Offset, Cursor: f.lastCursor})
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

// MayGoOn reports whether a rotation at the end of what was read may have split a record or an error.
func (f *Framer) MayGoOn() bool {
	if len(f.unfinished.Bytes) > 0 || f.exports.WantsEveryLine() || f.Unread != "" {
		return false
	}
	f.releasePreamble()
	f.releaseOrdered()
	return !f.order.newestFirst && (f.exports.Held() > 0 || slices.ContainsFunc(f.open, (*pending).isError))
}

// SplitLine finds a split line that lacks its end, which may come only in the next file.
func (f *Framer) SplitLine() (offset int64, found bool) { return f.exports.SplitLine() }
