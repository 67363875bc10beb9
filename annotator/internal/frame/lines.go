package frame

import (
	"strings"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
)

// A block is handed over, without waiting for more, at so many bytes or entries.
// Each entry may become an event, which is far larger than a short line.
const (
	blockSize    = 512 << 10
	blockEntries = 2048
)

// Config says what a framer reads, and where its blocks come from and go.
type Config struct {
	Channel dialect.Channel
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

	offset    int64 // of the next byte
	carry     clip  // the line that is not whole yet
	carriedAt int64

	export        exportReader
	parser        fastjson.Parser
	innerParser   fastjson.Parser
	uncoloured    []byte
	decoded       []byte
	partials      []*partial
	indent        []byte
	composeNames  []string
	containerLane []byte
	shortLane     []byte // of the last line, if `journalctl` printed it
}

// New returns a framer whose first byte has this offset in its stream.
func New(config Config, offset int64) *Framer {
	return &Framer{joiner: joiner{Config: config}, offset: offset}
}

// Write takes the stream's next bytes and hands over the entries that they complete.
func (f *Framer) Write(p []byte) {
	text := dialect.View(p)
	has := contentsOf(text)
	for text != "" {
		if n := f.export.takeBinary(text); n > 0 {
			text, f.offset = text[n:], f.offset+int64(n)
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
		if end < 0 {
			f.hold(text)
			f.offset += int64(len(text))
			break
		}
		isHole := end == 0 && text[0] == 0
		if len(f.carry.bytes) > 0 || end > MaxLine {
			f.hold(text[:end])
			f.releaseCarry()
		} else if !isHole {
			f.unwrap(text[:end], f.offset, false)
		}
		text, f.offset = text[size:], f.offset+int64(size)
	}
	f.Flush()
}

func (f *Framer) hold(text string) {
	if len(f.carry.bytes) == 0 {
		f.carriedAt = f.offset
	}
	f.carry.append(text, MaxLine)
}

func (f *Framer) releaseCarry() {
	text := f.carry.finish(MaxLine)
	f.unwrap(dialect.View(text), f.carriedAt, f.carry.cut)
	f.carry.reset()
}

// Idle ends the open entries, because the stream has nothing more for now.
// A line that is half written still waits for its end.
func (f *Framer) Idle() {
	for len(f.partials) > 0 {
		f.releasePartial(0)
	}
	f.endAll()
	f.Flush()
}

// Close ends the stream: what is half written counts as whole.
func (f *Framer) Close() {
	if len(f.carry.bytes) > 0 {
		f.releaseCarry()
	}
	f.endExport()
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
	if f.export.active {
		earlier(position{offset: f.export.offset})
	}
	for _, p := range f.partials {
		earlier(p.position)
	}
	for _, d := range f.queue {
		earlier(d.position)
	}
	return Position{safe.offset, safe.cursor}
}
