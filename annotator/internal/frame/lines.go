package frame

import (
	"strings"
	"sync/atomic"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// A block is handed over, without waiting for more, at so many bytes or entries.
// Each entry may become an event, which is far larger than a short line.
const (
	blockSize    = 512 << 10
	blockEntries = 512
)

// Config says what a framer reads, and where its blocks come from and go.
type Config struct {
	Channel dialect.Channel
	// Budget is shared by all streams of a run.
	Budget *Budget
	// Take gives an empty block, and Give receives it filled.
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
	// Unread says why some of the stream could not be read as it should be, or is empty.
	Unread string

	offset    int64 // of the next byte
	carry     clip  // the line that is not whole yet
	carriedAt int64
	lineLimit int           // less than MaxLine while the budget is spent
	share     *atomic.Int64 // of the budget

	// Past MaxLine a line is either overlong, and is cut, or goes to the document as it comes.
	overlong, inLongLine bool
	holes                holes

	// The stages that a line passes, in their order.
	journalExport journalExportReader
	leadIn        heldLines
	begun         bool // the lead-in is over
	inMarkdown    bool // it has had a code fence, which is no line of the log
	exports       export.Reader
	recordSource  source
	partials      []*partial
	prefixes      prefixReader
	order         export.Order
	unordered     heldLines
	zone          export.Zone

	parser                                      dialect.Parser
	uncoloured, decoded, respelt, containerLane []byte
}

// New returns a framer whose first byte has this offset in its stream.
func New(config Config, offset int64) *Framer {
	f := &Framer{joiner: joiner{Config: config}, offset: offset, lineLimit: MaxLine}
	f.exports.Config = f.exportConfig()
	f.share = config.Budget.share(f)
	return f
}

// Write takes the stream's next bytes and hands over the entries that they complete.
func (f *Framer) Write(p []byte) {
	text := dialect.View(p)
	has := contentsOf(text)
	for text != "" {
		if n := f.journalExport.takeBinary(text); n > 0 {
			text, f.offset = text[n:], f.offset+int64(n)
			continue
		}
		if f.inLongLine {
			text = f.continueLongLine(text)
			continue
		}
		text = f.shortcut(text, has)
		end := strings.IndexByte(text, '\n')
		size := end + 1
		if has.nul { // a run of NULs is a hole in the file, and ends a line like a newline
			end = strings.IndexAny(text, "\n\x00")
			if end >= 0 && text[end] == 0 {
				size = len(text) - len(strings.TrimLeft(text[end:], "\x00"))
			}
		}
		if room := MaxLine - len(f.carry.bytes); !f.overlong && len(text) > room && (end < 0 || end > room) {
			f.hold(text[:room])
			text, f.offset = text[room:], f.offset+int64(room)
			f.beginLongLine()
			continue
		}
		if end < 0 {
			f.hold(text)
			f.offset += int64(len(text))
			break
		}
		isHole := end == 0 && text[0] == 0
		if text[end] == 0 && (end > 0 || len(f.carry.bytes) > 0) {
			f.noteHole(f.offset + int64(end))
		}
		if len(f.carry.bytes) > 0 {
			f.hold(text[:end])
			f.releaseCarry()
		} else if !isHole {
			f.unwrap(text[:end], f.offset, false)
		}
		text, f.offset = text[size:], f.offset+int64(size)
	}
	f.Flush()
	f.dropLargeBuffers()
	f.keepToBudget()
}

// beginLongLine hands a line that has reached MaxLine to the document, if it lists records. Any other is cut.
func (f *Framer) beginLongLine() {
	start := strings.TrimPrefix(dialect.View(f.carry.bytes), "\ufeff")
	f.overlong = !f.exports.InDocument() && (!f.mayHaveTransport() || f.inBareEntry() || !export.ListsRecords(start))
	if f.overlong {
		return
	}
	f.endLeadIn()
	f.carry, f.inLongLine, f.offset = clip{}, true, f.offset-int64(len(start))
	rest := f.continueLongLine(start)
	f.hold(rest)
	f.offset, f.overlong = f.offset+int64(len(rest)), len(rest) == MaxLine
}

// continueLongLine returns the text after the line's end, or after the place where it stops being JSON.
func (f *Framer) continueLongLine(text string) (rest string) {
	part, _, ends := strings.Cut(text, "\n")
	taken := f.exports.ReadPart(part, f.offset)
	f.offset += int64(taken)
	f.inLongLine = !ends && taken == len(part)
	return text[taken:]
}

// dropLargeBuffers lets go of the memory that a huge line took.
func (f *Framer) dropLargeBuffers() {
	for _, buffer := range [...]*[]byte{&f.uncoloured, &f.decoded, &f.respelt} {
		if cap(*buffer) > smallBuffer {
			*buffer = nil
		}
	}
}

func (f *Framer) hold(text string) {
	if len(f.carry.bytes) == 0 {
		f.carriedAt = f.offset
	}
	f.carry.append(text, f.lineLimit)
}

func (f *Framer) releaseCarry() {
	text := f.carry.finish(f.lineLimit)
	f.unwrap(dialect.View(text), f.carriedAt, f.carry.cut)
	f.carry.reset()
	f.overlong, f.lineLimit = false, MaxLine
}

// Idle ends the open entries, because the stream has nothing more for now.
// A line that is half written still waits for its end.
func (f *Framer) Idle() {
	if len(f.leadIn.lines) > 0 {
		f.endLeadIn()
		f.begun = false // a later line may still show a table
	}
	if !f.inLongLine && len(f.carry.bytes) == 0 {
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

// Close ends the stream: what is half written counts as whole.
func (f *Framer) Close() {
	if len(f.carry.bytes) > 0 {
		f.releaseCarry()
	}
	f.endJournalExport()
	f.exports.Flush()
	f.Idle()
}

// A Position is a place in a stream from which to read on: the offset of the
// next byte, or the cursor of the journal record before it.
type Position struct {
	Offset int64
	Cursor string
}

// Safe is the position of the first thing that is in no block yet.
func (f *Framer) Safe() Position {
	safe := position{f.offset, f.lastCursor}
	earlier := func(m position) {
		if m.offset < safe.offset {
			safe = m
		}
	}
	if len(f.carry.bytes) > 0 {
		earlier(position{offset: f.carriedAt})
	}
	if f.journalExport.active {
		earlier(position{offset: f.journalExport.offset})
	}
	earlier(position{offset: f.exports.Safe(f.offset)})
	for _, held := range [...][]*line{f.leadIn.lines, f.unordered.lines} {
		for _, l := range held {
			earlier(l.position)
		}
	}
	for _, p := range f.partials {
		earlier(p.position)
	}
	for _, d := range f.queue {
		earlier(d.position)
	}
	return Position{safe.offset, safe.cursor}
}
