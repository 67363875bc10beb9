package frame

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"sidenote/annotator/internal/dialect"
)

const (
	// A stream's direction is settled once this many more steps in time go one way
	// than the other, or else by the steps of its first maxUnsettled lines.
	settlingLead = 8
	maxUnsettled = 1000
	// maxReversed bounds the memory for the lines of a stream that is newest first.
	maxReversed = 48 << 20
)

// heldLines are lines with memory of their own.
type heldLines struct {
	lines []*line
	size  int
}

func (h *heldLines) add(l *line) {
	kept := *l
	for _, s := range [...]*string{
		&kept.text, &kept.stored, &kept.untrimmed, &kept.prefixed, &kept.lane, &kept.outerLane,
		&kept.cursor, &kept.Unit, &kept.Cursor, &kept.Writer,
	} {
		*s = strings.Clone(*s)
		h.size += len(*s)
	}
	h.lines, h.size = append(h.lines, &kept), h.size+int(unsafe.Sizeof(kept))
}

func (h *heldLines) take() (lines []*line) {
	lines, *h = h.lines, heldLines{}
	return lines
}

// An order finds out whether a transport gives its lines newest first, and holds them back if it does.
type order struct {
	heldLines
	settled, newestFirst bool
	// backwards is by how many the steps back in time outnumber those forward.
	backwards         int
	lastTime, lastOwn time.Time
	// zone is how far the transport's times without a zone are ahead of UTC, once an entry has shown that.
	zone    time.Duration
	hasZone bool
}

// inOrder joins a line in its turn.
func (f *Framer) inOrder(l *line) {
	o := &f.order
	if !o.newestFirst && len(o.lines) == 0 && (o.settled || l.Time.IsZero() && !l.inExport) {
		f.joinInZone(l)
		return
	}
	if o.newestFirst {
		l.stored, l.untrimmed, l.prefixed = "", "", "" // no entry is quoting a whole export
	}
	o.add(l)
	if !o.settled {
		o.countStep(l)
	}
	switch {
	case o.newestFirst && o.size > maxReversed:
		f.Unread = cmp.Or(f.Unread, tooLongToReverse)
		f.releaseOrdered()
	case o.settled:
	case o.backwards >= settlingLead:
		o.settled, o.newestFirst = true, true
	case o.backwards <= -settlingLead || len(o.lines) == maxUnsettled || o.size > MaxEntry:
		o.settle()
		if !o.newestFirst {
			f.releaseOrdered()
		}
	}
}

// countStep goes by the transport's time and, in an export where that stands still, by the entry's own.
func (o *order) countStep(l *line) {
	step := func(last *time.Time, now time.Time) (back int) {
		if !now.IsZero() && !last.IsZero() {
			back = last.Compare(now)
		}
		*last = cmp.Or(now, *last)
		return back
	}
	back := step(&o.lastTime, l.Time)
	if l.inExport {
		back = cmp.Or(back, step(&o.lastOwn, ownTime(l)))
	}
	o.backwards += back
}

func (o *order) settle() {
	last := o.lines[len(o.lines)-1]
	// One step back in plain text is no more than stderr printed before stdout.
	isBackwards := o.backwards > 1 || o.backwards == 1 && last.inExport
	endsBeforeItsCause := last.kind == dialect.Crash && strings.HasSuffix(last.text, ":") && len(o.lines) > 1
	o.settled, o.newestFirst = true, isBackwards || o.backwards == 0 && last.inExport && endsBeforeItsCause
}

// releaseOrdered joins the lines that are held, oldest first.
func (f *Framer) releaseOrdered() {
	o := &f.order
	if !o.settled && len(o.lines) > 0 {
		o.settle()
	}
	lines := o.take()
	if o.newestFirst {
		// The lines of one record have one offset, and keep their order.
		slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.offset, a.offset) })
		// An export may list one writer after another.
		if !slices.ContainsFunc(lines, func(l *line) bool { return l.Time.Year() <= dialect.Yearless }) {
			slices.SortStableFunc(lines, func(a, b *line) int { return a.Time.Compare(b.Time) })
		}
	}
	for i, l := range lines {
		f.joinInZone(l)
		lines[i] = nil
	}
}

func (f *Framer) joinInZone(l *line) {
	if l.localTime {
		l.Time = f.order.inUTC(l)
	}
	f.join(l, l.kind, l.ownLevel, l.starts)
	if l.endsEntry {
		f.end(l.lane)
	}
}

// inUTC gives a line's local time once an entry's own time has shown the zone, and zero before that.
func (o *order) inUTC(l *line) time.Time {
	if l.Time.Year() <= dialect.Yearless {
		return time.Time{}
	}
	if own := ownTime(l); !own.IsZero() {
		ahead := l.Time.Sub(own)
		if zone := ahead.Round(15 * time.Minute); zone.Abs() <= 14*time.Hour && (ahead-zone).Abs() <= time.Minute {
			o.zone, o.hasZone = zone, true
		}
	}
	if !o.hasZone {
		return time.Time{}
	}
	return l.Time.Add(-o.zone)
}

func ownTime(l *line) time.Time {
	stamp, _ := dialect.CutStamp(l.text)
	return dialect.ParseStamp(stamp)
}
