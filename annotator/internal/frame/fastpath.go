package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/scrub"
)

// contents says which rare bytes one write has, which saves searching each line for them.
type contents struct{ nul, carriageReturn, colour, hash bool }

func contentsOf(text string) contents {
	has := func(c byte) bool { return strings.IndexByte(text, c) >= 0 }
	return contents{has(0), has('\r'), has(scrub.Escape), has('#')}
}

// fastPath frames the commonest input as unwrap and join would, but with less work: a node's line that is
// followed by another node's line is a whole entry. It returns the text that is left.
func (f *Framer) fastPath(text string, has contents) string {
	othersWait := len(f.queue) > 1 || len(f.queue) == 1 && f.openIn("") == nil ||
		len(f.preamble.lines) > 0 || len(f.order.lines) > 0 || f.order.newestFirst
	midRecord := len(f.unfinished.Bytes) > 0 || f.exports.WantsEveryLine()
	if has.nul || has.carriageReturn || midRecord || othersWait || f.Channel == dialect.ModuleLog {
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
		f.emit(&Entry{Offset: f.offset, Kind: dialect.Node, Level: level}, line)
		text, f.offset = text[size:], f.offset+int64(size)
		f.Lines++
		line, level, size, this, other = next, nextLevel, nextSize, other, this
	}
	return text
}

// simpleLine gives text's first line and its stored size.
// The level is 0 unless the line is a whole line of a node's log, and cannot be a trap's frame.
func simpleLine(text string, has contents, buffer *[]byte) (line string, level dialect.Level, size int) {
	if text == "" || text[0] != '2' && text[0] != scrub.Escape {
		return "", 0, 0
	}
	end := strings.IndexByte(text, '\n')
	if end < 0 || end > dialect.MaxEntry {
		return "", 0, 0
	}
	line = dialect.TrimEnd(text[:end])
	if has.colour {
		line = scrub.Uncoloured(buffer, line)
	}
	level = dialect.NodeLevel(line)
	if level == 0 || has.hash && strings.IndexByte(line, '#') >= 0 {
		return "", 0, 0
	}
	return line, level, end + 1
}
