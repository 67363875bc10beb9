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
		if n := f.journalExport.takeBinary(text); n > 0 {
			text, f.offset = text[n:], f.offset+int64(n)
			continue
		}
		if f.inLongLine {
			text = f.continueLongLine(text)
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
		if room := MaxLine - len(f.unfinished.bytes); !f.overlong && len(text) > room && (end < 0 || end > room) {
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
		if text[end] == 0 && (end > 0 || len(f.unfinished.bytes) > 0) {
			f.noteHole(f.offset + int64(end))
		}
		if len(f.unfinished.bytes) > 0 {
			f.hold(text[:end])
			f.releaseUnfinished()
		} else if !isHole {
			f.unwrap(text[:end], f.offset, false)
		}
		text, f.offset = text[size:], f.offset+int64(size)
	}
	f.Flush()
	f.dropLargeBuffers()
	f.keepToBudget()
}

func (f *Framer) hold(text string) {
	if len(f.unfinished.bytes) == 0 {
		f.unfinishedAt = f.offset
	}
	f.unfinished.append(text, f.lineLimit)
}

func (f *Framer) releaseUnfinished() {
	text := f.unfinished.finish(f.lineLimit)
	f.unwrap(text, f.unfinishedAt, f.unfinished.cut)
	f.unfinished.reset()
	f.overlong, f.lineLimit = false, MaxLine
}

// beginLongLine handles a line that has reached MaxLine. A list of JSON records is read on, and any other line is cut.
func (f *Framer) beginLongLine() {
	start := strings.TrimPrefix(dialect.View(f.unfinished.bytes), "\ufeff")
	isExport := f.exports.InDocument() || f.mayHaveTransport() && !f.inBareEntry() && export.ListsRecords(start)
	if !isExport {
		f.overlong = true
		return
	}
	f.endPreamble()
	f.unfinished, f.inLongLine, f.offset = clip{}, true, f.offset-int64(len(start))
	rest := f.continueLongLine(start)
	f.hold(rest)
	f.offset, f.overlong = f.offset+int64(len(rest)), len(rest) == MaxLine
}

// continueLongLine returns the text after the line's end, or from where the line stops being JSON.
func (f *Framer) continueLongLine(text string) (rest string) {
	part, _, ends := strings.Cut(text, "\n")
	taken := f.exports.ReadPart(part, f.offset)
	f.offset += int64(taken)
	f.inLongLine = !ends && taken == len(part)
	return text[taken:]
}
