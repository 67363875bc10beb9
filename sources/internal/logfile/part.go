package logfile

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"sidenote/annotator"
	"sidenote/internal/paths"
)

// A position is what is saved of a part.
type position struct {
	// Path, Inode and Born describe the file in which the part was last seen, and Folder is the [FolderID] there.
	Path   string `json:"path"`
	Inode  uint64 `json:"inode"`
	Born   int64  `json:"born,omitempty"`
	Folder uint64 `json:"folder,omitempty"`
	// Offset is where to read on. The signature may reach past it.
	Offset int64 `json:"offset"`
	signature
	// Done is the stamp of a file that was read to its end and closed.
	Done stamp `json:"done,omitzero"`
	// Growing is set while the file may hold unread lines. Losing the file is then a gap.
	Growing bool `json:"growing,omitempty"`
	// LastEntry is the [TimeOf] the last entry that was read or skipped. Restored is set while an earlier copy is
	// skipped, up to its first entry after LastEntry.
	LastEntry int64 `json:"last_entry,omitempty"`
	Restored  bool  `json:"restored,omitempty"`
}

// A part is what was written to one file of a log.
type part struct {
	position
	log     *Log
	foundAt *listedFile // nil if the last rescan found the part nowhere
	file    *file       // nil if it is closed

	stream    *stream
	next      int64     // the offset of the next byte to read
	pending   bool      // the stream may have an open entry
	readAt    time.Time // when it last gave bytes
	changedAt time.Time // when it last grew or moved
	deletedAt time.Time // when its file was deleted from a folder that still exists
	awaitedAt time.Time // when the log first went on without it

	// passed is the stream that went on to the next part at the offset passedAt, while it may hold this part's text.
	passed   *stream
	passedAt int64
	// splitAt is since when the split line at the offset splitFrom has lacked its end.
	splitAt   time.Time
	splitFrom int64

	truncated bool // its file has other content now, so only a copy can hold it
	inCopy    bool // its file is a rotated copy, which no writer has open
	searched  bool // its folder has been searched for it

	mountedFrom string // the host's name for its file, if only that file is mounted here
}

func (p *part) isLive() bool { return p.foundAt != nil && p.foundAt.live }

func (p *part) isDone() bool { return p.Done != stamp{} }

func (p *part) wasJustDeleted() bool { return !p.deletedAt.IsZero() }

// isOpenAt reports whether a listed file is the open file itself, and no copy of it.
func (p *part) isOpenAt(listed *listedFile) bool {
	return listed != nil && p.file != nil && os.SameFile(listed.info, p.file.info)
}

// wasLastIn reports whether this is the very file in which the part was last seen, under any name.
func (p *part) wasLastIn(path string, info fs.FileInfo) bool {
	return p.Inode == inodeOf(info) && (p.Born == 0 || p.Born == paths.Born(path))
}

// lostItsFolder reports whether the folder in which the part was last seen is gone or was replaced.
func (p *part) lostItsFolder() bool {
	id := FolderID(filepath.Dir(p.Path))
	return id == 0 || p.Folder != 0 && id != p.Folder
}

func (p *part) attach(f *file, now time.Time) {
	p.file, p.Done, p.Growing, p.truncated = f, stamp{}, true, false
	p.changedAt, p.mountedFrom = f.info.ModTime(), paths.MountedFrom(f.path)
	if p.changedAt.After(now) {
		p.changedAt = now
	}
	if f.packed == nil {
		f.consumed.Store(p.next)
		f.start = nil // each check reads it anew, and there may be thousands of files
	}
	f.hasPart = true
	_, _ = f.descriptor() // the next poll meets an error again
	p.findLastEntry()
	p.log.set.reading.Store(f, f.info.Size())
	p.log.set.attached++
}

func (p *part) detach() {
	if p.file != nil {
		p.log.set.reading.Delete(p.file)
		p.log.set.attached--
		p.file.close()
		p.file = nil
	}
}

// failed deals with an error of the part's file.
func (p *part) failed(err error) {
	p.log.set.warn(err)
	if !p.file.isOpen() {
		p.detach()
		p.log.needsRescan = true
	}
}

// intact reports whether the open file still holds the part. If the file was truncated, the part closes it, and the
// next rescan looks for a copy.
func (p *part) intact() bool {
	if p.file.packed != nil || !p.hasText() {
		return true
	}
	switch holds, err := p.file.holds(p.signature); {
	case err != nil:
		p.failed(err)
		return false
	case !holds:
		p.detach()
		p.truncated, p.log.needsRescan = true, true
		return false
	default:
		p.setHead(p.file.start) // the first line may have been half written
		p.file.start = nil
		return true
	}
}

// limit gives the offset up to which this poll reads.
func (p *part) limit(now time.Time) int64 {
	switch {
	case p.file == nil, p.file.packed != nil && !p.hasText():
		return 0
	case p.file.packed != nil:
		return math.MaxInt64
	}
	size := p.file.info.Size()
	info, err := p.file.stat()
	if err != nil {
		p.failed(err)
		return size
	}
	if info.Size() != size {
		p.changedAt, p.Growing = now, true
	}
	p.file.info = info
	return info.Size()
}

// nuls is a window within a hole. A signature that ends with it is the same after the rest of the hole.
var nuls [window]byte

// readBlock hands over the next bytes before limit, and gives their number.
func (p *part) readBlock(limit int64, now time.Time) (n int, ok bool) {
	// The bytes just before are read again, so that the new signature has a whole window.
	buffer, lead := p.log.set.Buffer, min(p.next, window)
	text, err := p.file.read(buffer[:lead+min(max(0, limit-p.next), int64(len(buffer))-lead)], p.next-lead)
	if err != nil {
		p.failed(err)
		return 0, false
	}
	var hole int64
	if p.file.packed == nil && !p.Restored && bytes.HasSuffix(text, nuls[:]) {
		hole = SkipHole(p.file.stored.Load(), p.next-lead+int64(len(text)), limit)
	}
	// Checking after the read proves that the bytes were still this part's.
	if !p.intact() {
		return 0, false
	}
	n = len(text) - int(lead)
	if n <= 0 {
		return 0, true
	}
	end, fresh := p.next+int64(n), text[lead:]
	if p.Restored {
		// The last block may have ended in the middle of a line's time.
		fresh = p.fromNewEntry(text[bytes.LastIndexByte(text[:lead], '\n')+1:], now)
		p.next = end - int64(len(fresh))
		p.Offset, p.Restored = p.next, len(fresh) == 0
	}
	if !p.Restored {
		if p.stream == nil {
			p.stream = &stream{Stream: p.log.set.Intake.Open(p.streamInfo())}
		}
		_, _ = p.stream.Write(fresh) // never fails
		p.stream.Skip(hole)
		p.noteLastEntry(text)
		p.pending, p.readAt = true, now
	}
	p.next, p.log.set.Unsaved = end+hole, true
	if p.next > p.Seen {
		p.setTail(text, p.next)
	}
	if p.file.packed == nil {
		p.file.consumed.Store(p.next)
	}
	return n, true
}

func (p *part) streamInfo() annotator.StreamInfo {
	info := p.log.Info
	info.Offset = p.next
	if !p.isLive() {
		info.Path = p.Path
	}
	return info
}

// isBetweenEntries reports whether all that was read has been handed over.
func (p *part) isBetweenEntries() bool { return p.stream == nil || p.stream.safe() == p.next }

// endEntry ends the last entry.
func (p *part) endEntry() {
	if p.pending {
		p.stream.Idle()
		p.pending, p.log.set.Unsaved = false, true
	}
}

// endStream hands over what is left. A last line without its newline is either
// taken as whole, or left to be read again.
func (p *part) endStream(whole bool) {
	p.endEntry()
	if p.stream != nil && (whole || p.stream.safe() < 0) { // an earlier part is not read again
		p.stream.Close()
	} else if p.stream != nil {
		p.next = p.stream.safe()
	}
	p.Offset, p.stream, p.log.set.Unsaved = p.next, nil, true
}

// What to do about each kind of gap.
const (
	rotationFix = "Keep rotated files beside the log until sidenote has read them, " +
		"plain or compressed with gzip or zstd. To see what is missing, replay a backup of the file."
	copyFix = "Lines written between copying and truncating a log are in no file. " +
		"Rotate when the node is quiet, or read its journal with --unit."
	removalFix = "The node never reopens its log: restart it, and rotate with `copytruncate` from now on."
	mountFix   = "Mount the log's folder instead of the file, and restart sidenote. " +
		"To see what is missing, replay the host's newer files."
)

func (p *part) reportGap(fix, format string, args ...any) {
	p.log.set.Gap(p.streamInfo(), fmt.Sprintf(format, args...), fix)
}

// checkMount tells once that the host has rotated a mounted file. The mount keeps the old file under the log's name.
func (p *part) checkMount() {
	if p.mountedFrom == "" {
		return
	}
	if now := paths.MountedFrom(p.Path); now != "" && now != p.mountedFrom || isDeleted(p.file.info) {
		p.reportGap(mountFix, "%s is mounted as a single file, which the host has renamed or removed: "+
			"what is written to the file that took its place cannot be seen from here", p.Path)
		p.mountedFrom = ""
	}
}

// giveUp ends a part that is in no file any more.
func (p *part) giveUp() {
	const lost = "%s was %s and no copy was found: anything written to it after byte %d is lost"
	p.endStream(true)
	switch {
	case p.truncated:
		p.reportGap(rotationFix, lost, p.Path, "truncated", p.next)
	case p.Growing:
		p.reportGap(rotationFix, lost, p.Path, "deleted, replaced or truncated", p.next)
	}
}

// shorten moves a part to a copy that ends before what was seen of it.
func (p *part) shorten(copied *file) {
	end, _ := copied.signatureAt(copied.size()) // a wrong signature only leads to another rescan
	if p.Growing {
		p.reportGap(copyFix,
			"the copy of %s has %d bytes, and %d had been seen: lines written while it was rotated may be lost",
			p.Path, end.Seen, p.Seen)
	}
	p.signature = end
	if p.next > end.Seen {
		p.endStream(true)
		p.next, p.Offset = end.Seen, end.Seen
	}
}
