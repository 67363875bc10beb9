package frame

import "cmp"

// The causes for which a stream, or a part of it, is not read properly.
const (
	notUTF8 = "some or all of it is UTF-16 without a byte order mark, as PowerShell's `>>` leaves it, " +
		"and was not read: save it as UTF-8"
	notText          = "some or all of it is binary data, not text"
	onlyNULs         = "it holds nothing but NUL bytes"
	tooLongToReverse = "it is newest first and too long to turn round at once, so it was read in parts, " +
		"the newest part first: export it oldest first"
)

// NULs end lines, since a crash can leave a hole in a file. Many holes show that the input is not text.
const (
	maxHolesInARow = 16 // one byte apart, as in UTF-16
	maxHoles       = 32 // within holeWindow bytes
	holeWindow     = 64 << 10
)

// holes counts the runs of NULs in a stream.
type holes struct {
	last, windowStart int64
	inARow, inWindow  int
	atStart           bool
}

// noteHole takes note of NULs that follow text at this offset.
func (f *Framer) noteHole(offset int64) {
	h := &f.holes
	if offset != h.last+2 {
		h.inARow = 0
	}
	if offset > h.windowStart+holeWindow {
		h.windowStart, h.inWindow = offset, 0
	}
	h.last, h.inARow, h.inWindow = offset, h.inARow+1, h.inWindow+1
	switch {
	case !f.mayHaveTransport() && f.Recognised: // in a node's own files, NULs come from a client
	case h.inARow == maxHolesInARow:
		f.Unread = cmp.Or(f.Unread, notUTF8)
	case h.inWindow == maxHoles:
		f.Unread = cmp.Or(f.Unread, notText)
	}
}
