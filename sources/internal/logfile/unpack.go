package logfile

import (
	"errors"
	"io"
	"math"
	"os"
)

// An unpacker reads at any offset in a text that can only be decoded from its
// start. Going back by up to a window costs nothing.
type unpacker struct {
	onRead func()
	text   io.Reader // nil until the next read begins anew
	at     int64
	last   []byte // the window before at
	end    error  // what ended the text, or nil
}

func (u *unpacker) read(stored *os.File, buffer []byte, offset int64) []byte {
	if u.text == nil || offset < u.at-int64(len(u.last)) {
		u.at, u.last = 0, nil
		u.text, u.end = OpenText(io.NewSectionReader(stored, 0, math.MaxInt64))
	}
	// An error is kept in u.end.
	if _, _ = io.CopyN(io.Discard, u, offset-u.at); u.at < offset {
		return nil
	}
	kept := copy(buffer, u.last[len(u.last)-int(u.at-offset):])
	fresh, _ := io.ReadFull(u, buffer[kept:])
	return buffer[:kept+fresh]
}

// Read decodes the next bytes, and keeps their last window.
func (u *unpacker) Read(buffer []byte) (n int, _ error) {
	if u.end == nil {
		n, u.end = u.text.Read(buffer)
		u.onRead()
	}
	u.at, u.last = u.at+int64(n), append(u.last, buffer[max(0, n-window):n]...)
	u.last = u.last[max(0, len(u.last)-window):]
	return n, u.end
}

func (u *unpacker) isDamaged() bool { return u.end != nil && !errors.Is(u.end, io.EOF) }
