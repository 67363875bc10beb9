package logfile

import (
	"path/filepath"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/sources/internal/folders"
)

const (
	// turnSize is how much a log reads before the others have their turn.
	turnSize = 4 << 20
	// linger is how long a rotated or deleted file stays open after its last change, for a writer that reopens late.
	linger = 5 * time.Second
	// longLinger replaces linger while nothing shows that the writer has moved on. It is finite because an open file
	// keeps its disk space.
	longLinger = time.Minute
	// removalTime is how long a finished part outlives its file, in case the folder is being removed too.
	removalTime = 2 * time.Second
	// A live file is closed once it has been quiet for inactiveTime, or for inactiveTimeNearLimit
	// if descriptors are scarce. It is opened again when it changes.
	inactiveTime          = 48 * time.Hour
	inactiveTimeNearLimit = time.Second
)

// A Log is one path and the files that were rotated away from it.
type Log struct {
	// Info describes the log's streams, and Pattern is the path or glob that it is followed for.
	Info    annotator.StreamInfo
	Pattern string
	// SkipBefore has the log skip the text of a file that appears later, but was last written before this time.
	SkipBefore time.Time
	// HasSkipped is set when text is skipped, and is saved. The caller clears it.
	HasSkipped bool
	// Through is the time up to which the log's entries have been handed over.
	Through time.Time

	set     *Set
	parts   []*part // oldest first
	skipped map[string]skipped

	listed      []listedFile
	folder      *folders.Folder // as it was at listedAt
	listedAt    time.Time
	needsRescan bool // even if no file has changed
	unreadable  bool // a file could not be read, and may hold a missing part
	copying     copyProgress
	endAt       time.Time // of an earlier poll that reached the end
}

// IsPinned reports whether the log was named without a glob. It is then kept open however long it is quiet.
func (l *Log) IsPinned() bool { return l.Pattern == l.Info.Path }

// A Need says how soon a log wants its next poll.
type Need int

// The needs.
const (
	// Rest: when its path changes, and now and then.
	Rest Need = iota
	// Soon: within a fraction of [annotator.IdleTime].
	Soon
	// Now: it has more to read.
	Now
)

// SkipPresent makes the log begin after what its files hold now.
func (l *Log) SkipPresent() {
	files, _ := l.list() // the rescan meets the error again
	l.skipped, l.HasSkipped = map[string]skipped{}, true
	for _, f := range files {
		l.skipped[f.path] = skipped{inodeOf(f.info), f.info.Size()}
	}
}

// Locate finds and opens the log's files, and reads nothing. It reports false if the files changed meanwhile.
func (l *Log) Locate(now time.Time) bool {
	if !l.needsRescan && l.mayPutOffListing(now) {
		return true
	}
	if len(l.listed) > manyFiles {
		l.folder, l.listedAt = l.set.Folders.List(filepath.Dir(l.Info.Path)), now
	}
	files, err := l.list()
	l.set.warn(err)
	if err == nil && !l.needsRescan && !l.changed(l.listed, files) {
		return true
	}
	l.needsRescan, l.unreadable = false, err != nil
	ok := newRescan(l, files, now).run()
	l.needsRescan = l.needsRescan || !ok || l.unreadable
	return ok
}

// Poll hands over what has been written since the last poll, up to turnSize bytes. Before it reads anything, it asks
// mayRead.
func (l *Log) Poll(now time.Time, mayRead func() bool) Need {
	if !l.Locate(now) {
		return Soon
	}
	limits, ok := l.limits(now)
	if !ok {
		l.needsRescan = true
		return Soon
	}
	turn, need := turnSize, Rest
	for i, p := range l.parts {
		if limits[i] > p.next && !mayRead() {
			return Soon
		}
		for more := p.file != nil; more; {
			n, ok := p.readBlock(limits[i], now)
			turn -= n
			switch {
			case p.file == nil, turn <= 0:
				return Now
			case !ok: // a read error, which must not keep other logs waiting
				l.Through = now
				return Rest
			}
			more = n > 0 && p.next < limits[i]
		}
		later := slices.IndexFunc(l.parts[i+1:], (*part).hasText)
		if later >= 0 {
			p.passStreamTo(l.parts[i+1+later], now)
		}
		need = max(need, l.atEnd(p, later >= 0, now))
	}
	// A part that may have unread lines is kept if a rescan is due, since the rescan may find it.
	l.dropMissing(now, func(p *part) bool { return p.isDone() || !p.hasText() || !l.needsRescan })
	l.noteEnd(now)
	if slices.ContainsFunc(l.parts, (*part).wasJustDeleted) && !l.unreadable {
		return Soon
	}
	return need
}

// limits gives the offset up to which each part is to be read. It fails if a rescan must come first.
func (l *Log) limits(now time.Time) (limits []int64, ok bool) {
	limits = make([]int64, len(l.parts))
	// The sizes are taken newest first. So all that a writer put in the old file is read before its lines in the new
	// file.
	for i, p := range slices.Backward(l.parts) {
		wasOpen := p.file != nil
		limits[i] = p.limit(now)
		if wasOpen && p.file == nil || limits[i] > 0 && !p.hasText() {
			return nil, false
		}
	}
	return limits, true
}

// atEnd ends the entry of a part that has nothing more for now, and closes the part when it is time. A part is
// superseded if a later part has text.
func (l *Log) atEnd(p *part, superseded bool, now time.Time) Need {
	quiet := now.Sub(p.changedAt)
	// Quiet files leave their descriptors to busy files. Past the limit even a busy file goes, for its stream's memory.
	makesRoom := !l.IsPinned() && (l.set.kept > l.set.MaxOpen*3/4 && quiet >= inactiveTimeNearLimit ||
		l.set.attached > l.set.MaxOpen && p.isBetweenEntries())
	if superseded || makesRoom || !p.awaitsPiece(now) && now.Sub(p.readAt) >= annotator.IdleTime {
		p.endEntry()
	}
	if p.pending {
		return Soon
	}
	if p.file == nil {
		return Rest
	}
	// The writer has left a file that was rotated, or that went with its folder.
	if p.Growing && !p.isLive() && (superseded || p.foundAt == nil && p.lostItsFolder()) {
		p.Growing, l.set.Unsaved = false, true
	}
	hasName := p.isOpenAt(p.foundAt)
	switch {
	case p.file.packed != nil:
		if archive := p.file.packed; archive.isDamaged() {
			p.reportGap(rotationFix, "%s is damaged (%v): what it held after byte %d is lost",
				p.Path, archive.end, p.next)
		}
		l.needsRescan = true // it may have changed while it was open
	case p.isLive():
		p.checkMount()
		if l.IsPinned() || quiet < inactiveTime && !makesRoom {
			return Rest
		}
	case quiet < linger:
		return Soon
	case l.IsPinned() && !superseded && p.hasText() && !p.inCopy:
		if hasName || quiet < longLinger {
			return Rest
		}
		if isDeleted(p.file.info) || !p.lostItsFolder() {
			p.reportGap(removalFix, "%s was removed and nothing has been written in its place: "+
				"if its writer still has it open, what it writes is lost", l.Info.Path)
		}
	}
	mayGoOn := p.isLive() || p.foundAt == nil && !superseded && p.lostItsFolder()
	p.endStream(!mayGoOn)
	p.Done, p.Growing = stampOf(p.file.info), false
	if p.foundAt != nil && !hasName { // the archive holds no more than the open file did
		p.Done = stampOf(p.foundAt.info)
	}
	p.detach()
	return Rest
}

// dropMissing gives up each eligible part that is closed and was found in no file.
func (l *Log) dropMissing(now time.Time, eligible func(*part) bool) {
	if l.unreadable {
		return
	}
	hasLiveText := slices.ContainsFunc(l.parts, func(p *part) bool { return p.isLive() && p.hasText() })
	// A folder that was unmounted, or is being copied, may come back with its files. Once the live file has text again,
	// an unfinished part is a gap at once, and a finished part is awaited for longLinger.
	mayComeBack := func(p *part) bool {
		if hasLiveText && p.awaitedAt.IsZero() {
			p.awaitedAt = now
		}
		waiting := !hasLiveText || !p.Growing && now.Sub(p.awaitedAt) < longLinger
		if !p.hasText() || !p.lostItsFolder() {
			return now.Sub(p.deletedAt) < removalTime
		}
		p.deletedAt = time.Time{}
		return waiting
	}
	l.forget(func(p *part) bool {
		gone := p.foundAt == nil && p.file == nil && eligible(p) && !mayComeBack(p)
		if gone && p.hasText() {
			p.giveUp()
		}
		return gone
	})
}

func (l *Log) forget(gone func(*part) bool) {
	l.parts = slices.DeleteFunc(l.parts, func(p *part) bool {
		if !gone(p) {
			return false
		}
		l.set.Unsaved = true
		if l.set.owners[p.Inode] == p {
			delete(l.set.owners, p.Inode)
		}
		return true
	})
}

// noteEnd records a poll that reached the log's end. If an entry is still open, the log counts as read only up to an
// earlier poll, at least the idle time ago.
func (l *Log) noteEnd(now time.Time) {
	if !slices.ContainsFunc(l.parts, func(p *part) bool { return p.pending }) {
		l.Through, l.endAt = now, now
	} else if now.Sub(l.endAt) >= annotator.IdleTime {
		l.Through, l.endAt = l.endAt, now
	}
}

// Files lists the log's files, oldest first.
func (l *Log) Files() (paths []string) {
	for _, f := range l.listed {
		paths = append(paths, f.path)
	}
	return paths
}

// Target gives the file that is being written if the log's path is a link, and otherwise "".
func (l *Log) Target() string {
	if live := liveFile(l.listed); live != nil && live.path != l.Info.Path {
		return live.path
	}
	return ""
}

// Gone reports whether the log has no files, and nothing left to hand over. Any parts that remain vanished with their
// folder, and may come back.
func (l *Log) Gone() bool {
	isActive := func(p *part) bool { return p.file != nil || p.pending }
	return len(l.listed) == 0 && !l.needsRescan && !slices.ContainsFunc(l.parts, isActive)
}

// Save hands over the entries that are whole, and gives the position after them.
func (l *Log) Save() Saved {
	saved := Saved{Pattern: l.Pattern, Skipped: l.skipped, HasSkipped: l.HasSkipped}
	for _, p := range l.parts {
		if at := p.checkpoint(); p.hasText() {
			saved.Parts = append(saved.Parts, at)
		}
	}
	return saved
}
