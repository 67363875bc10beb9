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
	// The order is settled once the steps in time go one way decisiveLead times more often than the other way,
	// or else after maxUnsettled lines.
	decisiveLead = 8
	maxUnsettled = 1000
	// maxReversed bounds the memory for the lines of a stream that is newest first.
	maxReversed = 48 << 20
)

// heldLines keeps copies of lines that cannot be framed yet.
type heldLines struct {
	lines []*line
	size  int
}

func (h *heldLines) add(l *line) {
	kept := *l
	for _, s := range [...]*string{
		&kept.Text, &kept.Stored, &kept.prefixed, &kept.Substream, &kept.outerSubstream,
		&kept.At.Cursor, &kept.Unit, &kept.Cursor, &kept.Writer,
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

// An order finds out whether stored lines are newest first, and in which zone their times are.
type order struct {
	heldLines
	settled, newestFirst bool
	// backwards is the number of steps back in time, less the number of steps forward.
	backwards           int
	lastStored, lastOwn time.Time
	// zone is how far stored times without a zone are ahead of the entries' own times, which are UTC.
	zone    time.Duration
	hasZone bool
}

// inOrder joins a line, or holds the line back while the stream is or may be newest first.
func (f *Framer) inOrder(l *line) {
	o := &f.order
	if !o.newestFirst && len(o.lines) == 0 && (o.settled || l.Time.IsZero() && !l.InExport) {
		f.joinInZone(l)
		return
	}
	if o.newestFirst {
		l.Stored, l.prefixed = "", "" // saves memory: no entry quotes a whole export
	}
	o.add(l)
	if !o.settled {
		back := stepBack(&o.lastStored, l.Time)
		if l.InExport { // where an export's times are equal or missing, the entries' own times count
			back = cmp.Or(back, stepBack(&o.lastOwn, ownTime(l)))
		}
		o.backwards += back
		if max(o.backwards, -o.backwards) >= decisiveLead || len(o.lines) == maxUnsettled || o.size > dialect.MaxEntry {
			o.settle()
		}
	}
	if o.size > maxReversed {
		f.Unread = cmp.Or(f.Unread, tooLongToReverse)
	}
	if o.settled && !o.newestFirst || o.size > maxReversed {
		f.releaseOrdered()
	}
}

// stepBack gives 1 if now is before last, and -1 if it is after. Then now becomes last, unless it is zero.
func stepBack(last *time.Time, now time.Time) (back int) {
	if !now.IsZero() && !last.IsZero() {
		back = last.Compare(now)
	}
	*last = cmp.Or(now, *last)
	return back
}

// settle decides by the held lines. In plain text, a single step back may only be stderr printed before stdout.
// Without any step, a crash's header as the last line shows that its message came first.
func (o *order) settle() {
	last := o.lines[len(o.lines)-1]
	endsInHeader := last.Kind == dialect.Crash && strings.HasSuffix(last.Text, ":") && len(o.lines) > 1
	o.settled = true
	o.newestFirst = o.backwards > 1 || last.InExport && (o.backwards == 1 || o.backwards == 0 && endsInHeader)
}

// releaseOrdered joins the held lines, oldest first.
func (f *Framer) releaseOrdered() {
	if !f.order.settled && len(f.order.lines) > 0 {
		f.order.settle()
	}
	lines := f.order.take()
	if f.order.newestFirst {
		// The lines of one record share an offset, so they keep their order.
		slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.At.Offset, a.At.Offset) })
		// An export may list one writer after another, so sort by time too if every line has a full date.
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
	if l.LocalTime {
		l.Time = f.order.inUTC(l)
	}
	f.join(l, l.Kind, l.Level, l.starts)
	if l.EndsEntry {
		f.finish(f.openIn(l.Substream))
		f.release(time.Time{})
	}
}

// inUTC converts the local time at which a line was stored. It gives zero while the zone or the year is unknown.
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
	stamp, _ := dialect.CutStamp(l.Text)
	return dialect.ParseStamp(stamp)
}
