package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// Write takes the stream's next bytes and hands over the entries that they complete.
func (f *Framer) Write(p []byte) {
	text := dialect.View(p)
	has := contentsOf(text)
	for text != "" {
		if n := f.exports.TakeBinary(text); n > 0 {
			text, f.offset = text[n:], f.offset+int64(n)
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
			text, f.offset = text[room:], f.offset+int64(room)
			f.readLongLine()
			continue
		}
		if end < 0 {
			f.hold(text)
			f.offset += int64(len(text))
			break
		}
		isHole := end == 0 && text[0] == 0
		f.holes.atStart = f.holes.atStart || isHole && f.offset == 0
		if text[end] == 0 && (end > 0 || len(f.unfinished.Bytes) > 0) {
			f.noteHole(f.offset + int64(end))
		}
		if len(f.unfinished.Bytes) > 0 {
			f.hold(text[:end])
			f.releaseUnfinished()
		} else if !isHole {
			f.unwrap(text[:end], f.offset, false)
		}
		text, f.offset = text[size:], f.offset+int64(size)
	}
	f.Flush()
	f.decoded, f.repaired = dialect.Emptied(f.decoded), dialect.Emptied(f.repaired)
	f.keepToBudget()
}

// Skip passes over further NULs after a write that ended in one.
func (f *Framer) Skip(size int64) { f.offset += size }

func (f *Framer) hold(text string) {
	if len(f.unfinished.Bytes) == 0 {
		f.unfinishedAt = f.offset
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
		rest := part[f.exports.ReadPart(part, f.offset-int64(len(part))):]
		f.unfinished.Bytes, f.unfinishedAt = append(f.unfinished.Bytes[:0], rest...), f.offset-int64(len(rest))
	}
	f.overlong = len(f.unfinished.Bytes) > 0
}
