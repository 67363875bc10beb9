package logfile

import (
	"math"
	"slices"
	"time"

	"sidenote/annotator"
)

const (
	// turnSize is how much a log reads before the others have their turn.
	turnSize = 4 << 20
	// linger is how long a rotated or deleted file stays open after its last change, for a writer that reopens late.
	linger = 5 * time.Second
	// orphanTime takes its place while nothing shows that the writer has moved on.
	// It is finite because an open file keeps its disk space.
	orphanTime = time.Minute
	// coldTime is the age at which a file is closed, and only checked now and then.
	coldTime = 48 * time.Hour
)

// A Log is one path and the files that were rotated away from it.
type Log struct {
	set     *Set
	path    string
	info    annotator.StreamInfo
	pinned  bool
	parts   []*part // oldest first
	skipped map[string]skipped

	surveyed []entry
	unsure   bool // a survey is due even if no name has changed
	blind    bool // a file could not be read, and may hold a missing part

	through, endAt time.Time
}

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
	entries, _ := l.family() // the survey meets the error again
	l.skipped = map[string]skipped{}
	for _, e := range entries {
		l.skipped[e.path] = skipped{inodeOf(e.info), e.info.Size()}
	}
}

// Locate finds and opens the log's files, and reads nothing. It reports whether they held still for that.
func (l *Log) Locate(now time.Time) bool {
	entries, err := l.family()
	if err != nil {
		l.set.Warn(err)
	}
	if err == nil && !l.unsure && !l.changed(entries) {
		return true
	}
	l.unsure, l.blind = false, err != nil
	s := survey{Log: l, now: now, entries: entries, homes: map[*part]*entry{}}
	ok := s.run()
	l.unsure = l.unsure || !ok || l.blind
	return ok
}

// Poll hands over what has been written since the last poll, or a turn's worth of
// it. If there is anything, it first asks mayRead.
func (l *Log) Poll(now time.Time, mayRead func() bool) Need {
	if !l.Locate(now) {
		return Soon
	}
	// With the sizes taken newest first, whatever a writer put in an old file
	// before it moved on is read before what it put in the new one.
	limits := make([]int64, len(l.parts))
	for i, p := range slices.Backward(l.parts) {
		limits[i] = p.limit(now)
	}
	newest := -1 // of the parts that have any text
	for i, p := range l.parts {
		if p.HeadSize > 0 {
			newest = i
		} else if limits[i] > 0 { // it cannot be read before a survey has identified it
			l.unsure = true
			return Soon
		}
	}
	turn, need := turnSize, Rest
	for i, p := range l.parts {
		if limits[i] > p.next && !mayRead() {
			return Soon
		}
		for p.file != nil {
			n, ok := p.readBlock(limits[i], now)
			if turn -= n; !ok && p.file == nil {
				return Now
			} else if !ok { // a read error, which must not keep other logs waiting
				l.through = now
				return Rest
			} else if turn <= 0 {
				return Now
			} else if n == 0 || p.next >= limits[i] {
				break
			}
		}
		need = max(need, l.atEnd(p, i < newest, now))
	}
	l.forget(func(p *part) bool {
		return p.file == nil && p.home == nil && !l.blind && (p.Done != stamp{} || p.HeadSize == 0)
	})
	l.noteEnd(now)
	return need
}

// limit gives the offset up to which this poll reads.
func (p *part) limit(now time.Time) int64 {
	if p.file == nil {
		return 0
	}
	if p.file.packed != nil {
		return math.MaxInt64 * int64(min(p.HeadSize, 1))
	}
	if info, err := p.file.stored.Stat(); err != nil {
		p.log.set.Warn(err)
	} else if info.Size() != p.file.info.Size() {
		p.file.info, p.changed, p.Growing = info, now, true
	}
	return p.file.info.Size()
}

// atEnd looks after a part that has nothing more for now. It is superseded if a later one has text.
func (l *Log) atEnd(p *part, superseded bool, now time.Time) Need {
	if superseded || now.Sub(p.readAt) >= annotator.IdleTime {
		p.idle()
	}
	if p.pending {
		return Soon
	}
	if p.file == nil {
		return Rest
	}
	if superseded && p.Growing && !p.isLive() {
		p.Growing, l.set.Moved = false, true
	}
	quiet, named := now.Sub(p.changed), p.isNamed(p.home)
	switch {
	case p.file.packed != nil:
		if damage := p.file.packed.damage; damage != nil {
			p.reportGap(rotationFix, "%s is damaged (%v): what it held after byte %d is lost", p.Path, damage, p.next)
		}
		l.unsure = true // it may have changed while it was open
	case p.isLive():
		if l.pinned || quiet < coldTime {
			return Rest
		}
	case quiet < linger:
		return Soon
	case l.pinned && !superseded && p.HeadSize > 0:
		if named || quiet < orphanTime {
			return Rest
		}
		p.reportGap("The node never reopens its log: restart it, and rotate with `copytruncate` from now on.",
			"%s was removed and nothing has been written in its place: if its writer still has it open, what it writes is lost", l.path)
	}
	p.endStream(!p.isLive())
	if p.Done, p.Growing = stampOf(p.file.info), false; p.home != nil && !named { // its archive has no more than it had
		p.Done = stampOf(p.home.info)
	}
	p.detach()
	return Rest
}

func (l *Log) forget(gone func(*part) bool) {
	l.parts = slices.DeleteFunc(l.parts, func(p *part) bool {
		if !gone(p) {
			return false
		}
		if l.set.Moved = true; l.set.owners[p.Inode] == p {
			delete(l.set.owners, p.Inode)
		}
		return true
	})
}

// noteEnd records a poll that reached the log's end. An entry that was open at
// such a poll has, an idle time later, been ended or followed by more.
func (l *Log) noteEnd(now time.Time) {
	if !slices.ContainsFunc(l.parts, func(p *part) bool { return p.pending }) {
		l.through, l.endAt = now, now
	} else if now.Sub(l.endAt) >= annotator.IdleTime {
		l.through, l.endAt = l.endAt, now
	}
}

// Through gives the time up to which the log's entries have been handed over.
func (l *Log) Through() time.Time { return l.through }

// Files lists the log's files, oldest first.
func (l *Log) Files() (paths []string) {
	for _, e := range l.surveyed {
		paths = append(paths, e.path)
	}
	return paths
}

// Hot gives the path at which the log is being written, or "" if none is worth watching.
func (l *Log) Hot() string {
	for _, p := range l.parts {
		if p.isLive() && p.file != nil {
			return p.Path
		}
	}
	return ""
}

// Gone reports whether nothing is left of the log.
func (l *Log) Gone() bool { return len(l.parts) == 0 && len(l.surveyed) == 0 && !l.unsure }

// Save hands over the entries that are whole, and gives the position after them.
func (l *Log) Save() Saved {
	saved := Saved{Skipped: l.skipped}
	for _, p := range l.parts {
		if p.stream != nil {
			p.Offset = p.stream.Safe().Offset
		}
		if p.HeadSize > 0 {
			saved.Parts = append(saved.Parts, p.position)
		}
	}
	return saved
}
