package journal

import (
	"cmp"
	"fmt"
	"syscall"
	"time"

	"sidenote/annotator"
)

// filesChanged is what a wait gives when files have come or gone: SD_JOURNAL_INVALIDATE.
const filesChanged = 2

// End gives the cursor of the journal's last record, or zero if it has none.
func (q Query) End() (Cursor, error) {
	h, err := open(q.Dir)
	if err != nil {
		return Cursor{}, err
	}
	defer h.close()
	if err := h.SeekTail(); err != nil {
		return Cursor{}, err
	}
	return h.previous()
}

// A Tail reads on from a cursor while the journal is written, rotated and
// vacuumed. It belongs to one goroutine.
//
// It looks at every record, not only the node's. So its position is recent
// however quiet the node is, and a hole in journald's numbering shows where
// libsystemd has passed over records, which it does without an error.
type Tail struct {
	onRecord  func(*annotator.JournalRecord)
	onGap     func(annotator.Event)
	selection *selection
	handle    *handle // nil until it is opened
	last      Cursor
	// lastGone is set when the last record is no longer in the journal.
	lastGone bool
	// highest is the highest number seen in each series.
	highest map[string]uint64
	// failed is the record that could not be read at the last attempt.
	failed Cursor
}

// Tail reads what comes after a cursor. It gives the node's records to onRecord, and tells onGap what was lost.
func (q Query) Tail(after Cursor, onRecord func(*annotator.JournalRecord), onGap func(annotator.Event)) *Tail {
	highest := map[string]uint64{after.series: after.number}
	return &Tail{onRecord: onRecord, onGap: onGap, selection: newSelection(q), last: after, highest: highest}
}

// Position is the last record that Next read.
func (t *Tail) Position() Cursor { return t.last }

// Release closes the journal. Next opens it again, at the same position.
func (t *Tail) Release() {
	if t.handle != nil {
		t.handle.close()
		t.handle = nil
	}
}

// Wait returns when the journal may have changed, or after the timeout. It also takes in new files and closes deleted
// files, so call it even when more records are waiting.
func (t *Tail) Wait(timeout time.Duration) error {
	if t.handle == nil {
		return nil
	}
	switch code := t.handle.Wait(timeout); {
	case code == filesChanged:
		t.Release() // the files may have moved to a folder that is not watched
	case code < 0 && syscall.Errno(-code) != syscall.EINTR:
		t.Release()
		return fmt.Errorf("watching its files: %w", syscall.Errno(-code))
	}
	return nil
}

// Next reads the next record, and reports whether there was one. After an error, try again.
func (t *Tail) Next() (ok bool, err error) {
	// A vacuum wipes the file under a reader, which a second attempt gets past.
	for range 2 {
		if ok, err = t.next(); err == nil {
			break
		}
		t.Release()
	}
	return ok, err
}

func (t *Tail) next() (ok bool, err error) {
	if t.handle == nil {
		t.handle, err = open(t.selection.Dir)
		if err == nil {
			t.handle.Wait(0) // starts to watch; a failure shows in the next Wait
			err = t.seek()
		}
		if err != nil {
			return false, err
		}
	}
	if ok, err := t.handle.step(); !ok {
		return false, err
	}
	cursor, record, err := t.selection.read(t.handle)
	if cursor.text == "" {
		return false, err
	}
	highest, known := t.highest[cursor.series]
	if !known || cursor.number > highest+1 {
		// The missing records may be in a file that is new, or grew after libsystemd had looked at it.
		t.highest[cursor.series] = cursor.number - 1
		if t.Wait(0) == nil && t.handle != nil {
			if err := t.seek(); err != nil {
				return false, err
			}
		}
		return t.next()
	}
	if err != nil && t.failed != cursor {
		t.failed = cursor
		return false, err
	}
	follows := cursor.series == t.last.series && cursor.number == t.last.number+1
	if err != nil || t.lastGone && !follows {
		t.onGap(t.gapBefore(cursor, err != nil))
	}
	if err == nil && record != nil {
		t.onRecord(record)
	}
	t.last, t.lastGone, t.highest[cursor.series] = cursor, false, max(highest, cursor.number)
	return true, nil
}

// GapSlug is the slug of an event about records that may be lost.
const GapSlug = "sidenote-journal-gap"

// gapBefore tells of the records between the last one and next, or of next itself if that is damaged.
func (t *Tail) gapBefore(next Cursor, isDamaged bool) annotator.Event {
	query := t.selection.Query
	e := annotator.Event{
		Time: next.Time(), Slug: GapSlug,
		Message: fmt.Sprintf("lines may have been lost: %s no longer has the last record read, of %s, "+
			"and goes on at %s; it was vacuumed, or is another journal",
			query, t.last.Time().Format(time.RFC3339), next.Time().Format(time.RFC3339)),
		Fix: "Read that period in the node's own log with `sidenote replay`; it has everything but stderr. " +
			"To keep more of the journal, set `Storage=persistent` and raise `SystemMaxUse=` in journald.conf.",
		Source: annotator.Place{Kind: annotator.FromJournal, Path: query.Dir, Cursor: next.String()},
	}
	if isDamaged {
		e.Message = fmt.Sprintf("a line may have been lost: a record of %s cannot be read", query)
		e.Fix = "Check the journal's files with `journalctl --verify`, " +
			"and read that period in the node's own log with `sidenote replay`."
	}
	return e
}

// seek goes to where the next step gives the first unread record.
func (t *Tail) seek() error {
	h := t.handle
	if t.last.text == "" {
		return h.SeekHead()
	}
	found, err := h.find(t.last)
	if !found && h.Wait(0) == filesChanged { // its file may have been renamed just as the folder was listed
		found, err = h.find(t.last)
	}
	t.lastGone = !found && err == nil
	if !t.lastGone {
		return err
	}
	// Seeking to a record that is gone goes by the clock, which may have been set
	// since. Only the same boot's records are known to have been read.
	if err := cmp.Or(h.narrow(term{{"_BOOT_ID", t.last.boot}}), h.SeekCursor(t.last.text)); err != nil {
		return err
	}
	earlier, err := h.previous()
	if h.FlushMatches(); earlier.text != "" {
		found, err = h.find(earlier)
	}
	if found || err != nil {
		return err
	}
	return h.SeekHead()
}

// find moves to a record, and reports whether it is there. The record is found even after journald has moved it to /var
// and renumbered it.
func (h *handle) find(wanted Cursor) (bool, error) {
	if err := h.SeekCursor(wanted.text); err != nil {
		return false, err
	}
	for {
		if ok, err := h.step(); !ok {
			return false, err
		}
		// Several records can have the same time, so the hash decides.
		c, err := h.cursor()
		if err != nil || c.boot != wanted.boot || c.uptime != wanted.uptime {
			return false, err
		}
		if c.hash == wanted.hash {
			return true, nil
		}
	}
}
