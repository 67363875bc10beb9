package logfile

import (
	"bytes"
	"cmp"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
)

// A restored backup begins like a part, and lacks the part's end. The node may have written to it already, and no
// signature tells from where. The entries' times do. They are compared only between files with the same first entry,
// so a new file is read whatever its dates.

// isDated is true only for a node's and a module's log. What is new in another log may have no time.
func (l *Log) isDated() bool {
	return l.Info.Channel == annotator.NodeLog || l.Info.Channel == annotator.ModuleLog
}

// noteLastEntry takes the time of the last entry that begins in text, if there is one.
func (p *part) noteLastEntry(text []byte) {
	for end := len(text); end > 0 && p.log.isDated(); {
		end = bytes.LastIndexByte(text[:end], '\n')
		if at := node.TimeOf(text[end+1:]); at != 0 {
			p.LastEntry = at
			return
		}
	}
}

// findLastEntry looks back through text that was skipped. Most entries are short, so it begins with a window.
func (p *part) findLastEntry() {
	buffer := p.log.set.Buffer
	for size := window; p.LastEntry == 0 && p.next > 0 && p.log.isDated() && size <= len(buffer); size *= 16 {
		from := max(0, p.next-int64(size))
		text, _ := p.file.read(buffer[:p.next-from], from) // the next read meets an error again
		p.noteLastEntry(text)
	}
}

// inherit makes a new part skip the entries of the earlier parts that its file is a copy of.
func (p *part) inherit(copied *file) {
	for _, earlier := range p.log.parts {
		if !p.log.isDated() || !copied.startsLike(earlier.signature) ||
			node.TimeOf(copied.start[:earlier.HeadSize]) == 0 {
			continue
		}
		// An older state has no LastEntry. For a closed file, the time of its last write stands in.
		p.LastEntry = max(p.LastEntry, cmp.Or(earlier.LastEntry, earlier.Done.Time/1000))
		p.Restored = p.LastEntry != 0
		if earlier.foundAt == nil {
			// Its folder is no longer awaited. A restore is a gap only if it took text that is known to be unread.
			earlier.Folder = 0
			earlier.Growing = earlier.Growing && (earlier.file != nil || earlier.next < earlier.Seen)
		}
	}
}

// fromNewEntry gives text from its first entry that is later than LastEntry. If the clock has been set back, any entry
// may be new.
func (p *part) fromNewEntry(text []byte, now time.Time) []byte {
	for len(text) > 0 {
		if at := node.TimeOf(text); at > p.LastEntry || at != 0 && p.LastEntry > now.UnixMicro() {
			break
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text
}
