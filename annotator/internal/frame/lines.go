package frame

import (
	"cmp"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// Write takes the stream's next bytes and emits the entries that they complete.
func (f *Framer) Write(p []byte) {
	text := dialect.View(p)
	has := contentsOf(text)
	for text != "" {
		if n := f.exports.TakeBinary(text); n > 0 {
			text, f.Offset = text[n:], f.Offset+int64(n)
			continue
		}
		text = f.fastPath(text, has)
		end := strings.IndexByte(text, '\n')
		size := end + 1
		if has.nul { // a run of NULs is a hole in the file, and ends a line like a newline
			end = strings.IndexAny(text, "\n\x00")
			if end >= 0 && text[end] == 0 {
				size = len(text) - len(strings.TrimLeft(text[end:], "\x00"))
			}
		}
		room := dialect.MaxLine - len(f.unfinished.Bytes)
		if !f.overlong && len(text) > room && (end < 0 || end > room) {
			f.hold(text[:room])
			text, f.Offset = text[room:], f.Offset+int64(room)
			f.readLongLine()
			continue
		}
		if end < 0 {
			f.hold(text)
			f.Offset += int64(len(text))
			break
		}
		isHole := end == 0 && text[0] == 0
		f.holes.atStart = f.holes.atStart || isHole && f.Offset == 0
		if text[end] == 0 && (end > 0 || len(f.unfinished.Bytes) > 0) {
			f.noteHole(f.Offset + int64(end))
		}
		if len(f.unfinished.Bytes) > 0 {
			f.hold(text[:end])
			f.releaseUnfinished()
		} else if !isHole {
			f.unwrap(text[:end], f.Offset, false)
		}
		text, f.Offset = text[size:], f.Offset+int64(size)
	}
	f.decoded, f.repaired = dialect.Emptied(f.decoded), dialect.Emptied(f.repaired)
	f.keepToBudget()
}

func (f *Framer) hold(text string) {
	if len(f.unfinished.Bytes) == 0 {
		f.unfinishedAt = f.Offset
	}
	f.unfinished.Append(text, f.lineLimit)
}

func (f *Framer) releaseUnfinished() {
	text := f.unfinished.Finish(f.lineLimit)
	f.unwrap(text, f.unfinishedAt, f.unfinished.Cut)
	f.unfinished.Reset()
	f.overlong, f.lineLimit = false, dialect.MaxLine
}

// readLongLine handles a line that has reached MaxLine. A list of JSON records is read
// in parts of that size. Any other line is cut, as is the rest of a list that breaks off.
func (f *Framer) readLongLine() {
	part := strings.TrimPrefix(dialect.View(f.unfinished.Bytes), "\ufeff")
	if f.exports.InDocument() || f.mayHaveTransport() && !f.inBareEntry() && export.ListsRecords(part) {
		f.endPreamble()
		rest := part[f.exports.ReadPart(part, f.Offset-int64(len(part))):]
		f.unfinished.Bytes, f.unfinishedAt = append(f.unfinished.Bytes[:0], rest...), f.Offset-int64(len(rest))
	}
	f.overlong = len(f.unfinished.Bytes) > 0
}

// The causes for which a stream, or a part of it, is not read properly.
const (
	notUTF8 = "some or all of it is UTF-16 without a byte order mark, as PowerShell's `>>` leaves it, " +
		"and was not read: save it as UTF-8"
	notText          = "some or all of it is binary data, not text"
	onlyNULs         = "it holds nothing but NUL bytes"
	tooLongToReverse = "it is newest first and too long to turn round at once, so it was read in parts, " +
		"the newest part first: export it oldest first"
)

// NULs end lines, since a crash can leave a hole in a file. Many holes show that the input is not text.
const (
	maxHolesInARow = 16 // one byte apart, as in UTF-16
	maxHoles       = 32 // within holeWindow bytes
	holeWindow     = 64 << 10
)

// holes counts the runs of NULs in a stream.
type holes struct {
	last, windowStart int64
	inARow, inWindow  int
	atStart           bool
}

// noteHole takes note of NULs that follow text at this offset.
func (f *Framer) noteHole(offset int64) {
	h := &f.holes
	if offset != h.last+2 {
		h.inARow = 0
	}
	if offset > h.windowStart+holeWindow {
		h.windowStart, h.inWindow = offset, 0
	}
	h.last, h.inARow, h.inWindow = offset, h.inARow+1, h.inWindow+1
	switch {
	case !f.mayHaveTransport() && f.Recognised: // in a node's own files, NULs come from a client
	case h.inARow == maxHolesInARow:
		f.Unread = cmp.Or(f.Unread, notUTF8)
	case h.inWindow == maxHoles:
		f.Unread = cmp.Or(f.Unread, notText)
	}
}

// contents says which rare bytes one write has, which saves searching each line for them.
type contents struct{ nul, carriageReturn, colour, hash bool }

func contentsOf(text string) contents {
	has := func(c byte) bool { return strings.IndexByte(text, c) >= 0 }
	return contents{has(0), has('\r'), has(dialect.Escape), has('#')}
}

// fastPath frames the commonest input as unwrap and join would, but with less work: a node's line that is
// followed by another node's line is a whole entry. It returns the text that is left.
func (f *Framer) fastPath(text string, has contents) string {
	othersWait := len(f.queue) > 1 || len(f.queue) == 1 && f.openIn("") == nil ||
		len(f.preamble.lines) > 0 || len(f.order.lines) > 0 || f.order.newestFirst
	midRecord := len(f.unfinished.Bytes) > 0 || f.exports.WantsEveryLine()
	if has.nul || has.carriageReturn || midRecord || othersWait || f.channel == ModuleLog {
		return text
	}
	this, other := &f.repaired, &f.decoded
	line, level, size := simpleLine(text, has, this)
	for level != 0 {
		next, nextLevel, nextSize := simpleLine(text[size:], has, other)
		if nextLevel == 0 {
			break
		}
		if len(f.queue) > 0 {
			f.endAll()
		}
		f.simple.Offset, f.simple.Kind, f.simple.Level = f.Offset, dialect.Node, level
		f.emit(&f.simple, line)
		text, f.Offset = text[size:], f.Offset+int64(size)
		f.Lines++
		line, level, size, this, other = next, nextLevel, nextSize, other, this
	}
	return text
}

// simpleLine gives text's first line and its stored size.
// The level is 0 unless the line is a whole line of a node's log, and cannot be a trap's frame.
func simpleLine(text string, has contents, buffer *[]byte) (line string, level dialect.Level, size int) {
	if text == "" || text[0] != '2' && text[0] != dialect.Escape {
		return "", 0, 0
	}
	end := strings.IndexByte(text, '\n')
	if end < 0 || end > dialect.MaxEntry {
		return "", 0, 0
	}
	line = dialect.TrimEnd(text[:end])
	if has.colour {
		line = dialect.Uncoloured(buffer, line)
	}
	level = dialect.NodeLevel(line)
	if level == 0 || has.hash && strings.IndexByte(line, '#') >= 0 {
		return "", 0, 0
	}
	return line, level, end + 1
}
