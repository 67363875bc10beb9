package frame

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"sidenote/annotator/internal/dialect"
)

// maxReversed bounds the memory for the lines of a stream that is newest first.
const maxReversed = 48 << 20

// heldLines keeps copies of lines that cannot be framed yet.
type heldLines struct {
	lines []*line
	size  int
}

func (h *heldLines) add(l *line) {
	kept := *l
	for _, s := range [...]*string{
		&kept.text, &kept.stored, &kept.untrimmed, &kept.prefixed, &kept.substream, &kept.outerSubstream,
		&kept.at.Cursor, &kept.Unit, &kept.Cursor, &kept.Writer,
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

// inOrder joins a line, or holds the line back while the stream is or may be newest first.
func (f *Framer) inOrder(l *line) {
	o := &f.order
	if !o.NewestFirst && len(f.unordered.lines) == 0 && (o.Settled || l.Time.IsZero() && !l.inExport) {
		f.joinInZone(l)
		return
	}
	if o.NewestFirst {
		l.stored, l.untrimmed, l.prefixed = "", "", "" // saves memory: no entry quotes a whole export
	}
	f.unordered.add(l)
	if !o.Settled {
		o.Add(l.text, l.kind, l.Time, l.inExport)
	}
	if f.unordered.size > MaxEntry {
		o.Settle()
	}
	if f.unordered.size > maxReversed {
		f.Unread = cmp.Or(f.Unread, tooLongToReverse)
	}
	if o.Settled && !o.NewestFirst || f.unordered.size > maxReversed {
		f.releaseOrdered()
	}
}

// releaseOrdered joins the held lines, oldest first.
func (f *Framer) releaseOrdered() {
	f.order.Settle()
	lines := f.unordered.take()
	if f.order.NewestFirst {
		// The lines of one record share an offset, so they keep their order.
		slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.at.Offset, a.at.Offset) })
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
	if l.localTime {
		l.Time = f.zone.InUTC(l.Time, l.text)
	}
	f.join(l, l.kind, l.ownLevel, l.starts)
	if l.endsEntry {
		f.end(l.substream)
	}
}
