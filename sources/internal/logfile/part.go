package logfile

import (
	"fmt"
	"os"
	"time"

	"sidenote/annotator"
)

// A position is what is saved of a part.
type position struct {
	// Path and Inode are where it was last seen.
	Path  string `json:"path"`
	Inode uint64 `json:"inode"`
	// Offset is where to read on. The mark may lie past it.
	Offset int64 `json:"offset"`
	mark
	// Done is the stamp of a file that was read to its end and closed.
	Done stamp `json:"done,omitzero"`
	// Growing is set while it may hold more than was read.
	Growing bool `json:"growing,omitempty"`
}

type part struct {
	position
	log  *Log
	home *entry // nil if it has no name that we know
	file *file

	stream  *annotator.Stream
	next    int64     // the offset of the next byte to read
	pending bool      // the stream may have an open entry
	readAt  time.Time // when it last gave bytes
	changed time.Time // when it last grew or moved

	cut      bool // its file was truncated
	searched bool // for under other names
}

func (p *part) isLive() bool { return p.home != nil && p.home.live }

// isNamed reports whether an entry is the open file itself, and no copy of it.
func (p *part) isNamed(e *entry) bool {
	return e != nil && p.file != nil && os.SameFile(e.info, p.file.info)
}

func (p *part) attach(f *file, now time.Time) {
	p.file, p.Done, p.Growing, p.cut = f, stamp{}, true, false
	if p.changed = f.info.ModTime(); p.changed.After(now) {
		p.changed = now
	}
	if f.packed == nil {
		f.consumed.Store(p.next)
	}
	p.log.set.open.Store(f, nil)
}

func (p *part) detach() {
	if p.file != nil {
		p.log.set.open.Delete(p.file)
		p.file.close()
		p.file = nil
	}
}

// intact reports whether the open file still holds the part. If it was
// truncated, the part lets go of it, and the next survey looks for a copy.
func (p *part) intact() bool {
	if p.file.packed != nil || p.HeadSize == 0 {
		return true
	}
	switch fit, err := p.file.fit(p.mark); {
	case err != nil:
		p.log.set.Warn(err)
		return false
	case fit != same:
		p.detach()
		p.cut, p.log.unsure = true, true
		return false
	default:
		p.setHead(p.file.start) // the first line may have been half written
		return true
	}
}

// readBlock hands over the next bytes before limit, and gives their number.
func (p *part) readBlock(limit int64, now time.Time) (n int, ok bool) {
	buffer, lead := p.log.set.Buffer, min(p.next, window)
	text, err := p.file.read(buffer[:lead+min(max(0, limit-p.next), int64(len(buffer))-lead)], p.next-lead)
	if err != nil {
		p.log.set.Warn(err)
	}
	// Checking after the read proves that the bytes were still this part's.
	if err != nil || !p.intact() {
		return 0, false
	}
	if n = len(text) - int(lead); n <= 0 {
		return 0, true
	}
	if p.stream == nil {
		p.stream = p.log.set.Intake.Open(p.streamInfo())
	}
	_, _ = p.stream.Write(text[lead:]) // never fails
	if p.next += int64(n); p.next > p.Seen {
		p.setTail(text, p.next)
	}
	if p.file.packed == nil {
		p.file.consumed.Store(p.next)
	}
	p.pending, p.readAt, p.log.set.Moved = true, now, true
	return n, true
}

func (p *part) streamInfo() annotator.StreamInfo {
	info := p.log.info
	if info.Offset = p.next; !p.isLive() {
		info.Path = p.Path
	}
	return info
}

// idle ends the last entry.
func (p *part) idle() {
	if p.pending {
		p.stream.Idle()
		p.pending, p.log.set.Moved = false, true
	}
}

// endStream hands over what is left. A last line without its newline is either
// taken as whole, or left to be read again.
func (p *part) endStream(whole bool) {
	if p.idle(); p.stream != nil && whole {
		p.stream.Close()
	} else if p.stream != nil {
		p.next = p.stream.Safe().Offset
	}
	p.Offset, p.stream, p.log.set.Moved = p.next, nil, true
}

const rotationFix = "Keep rotated files beside the log until sidenote has read them, plain or compressed with gzip or zstd. " +
	"To see what is missing, replay a backup of the file."

func (p *part) reportGap(fix, format string, args ...any) {
	p.log.set.Gap(p.streamInfo(), fmt.Sprintf(format, args...), fix)
}

// giveUp ends a part that is in no file any more.
func (p *part) giveUp() {
	p.endStream(true)
	switch {
	case p.cut:
		p.reportGap(rotationFix, "%s was truncated and no copy was found: anything written to it after byte %d is lost", p.Path, p.next)
	case p.Growing:
		p.reportGap(rotationFix, "%s was deleted, replaced or truncated and no copy was found: anything written to it after byte %d is lost", p.Path, p.next)
	}
}

// shorten moves a part to a copy that ends before what was seen of it.
func (p *part) shorten(end mark) {
	if p.Growing {
		p.reportGap("Lines written between copying and truncating a log are in no file. Rotate when the node is quiet, or read its journal with --unit.",
			"the copy of %s has %d bytes, and %d had been seen: lines written while it was rotated may be lost", p.Path, end.Seen, p.Seen)
	}
	if p.mark = end; p.next > end.Seen {
		p.endStream(true)
		p.next, p.Offset = end.Seen, end.Seen
	}
}
