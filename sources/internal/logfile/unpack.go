package logfile

import (
	"errors"
	"io"
)

// An unpacker reads at any offset in a text that can only be decoded from its
// start. Going back by up to a window costs nothing.
type unpacker struct {
	open   func() (io.ReadCloser, error)
	text   io.ReadCloser
	at     int64
	last   []byte // the window before at
	ended  bool
	damage error // what ended the text early
}

func (u *unpacker) read(buffer []byte, offset int64) []byte {
	if u.text == nil || offset < u.at-int64(len(u.last)) {
		u.close()
		text, err := u.open()
		u.at, u.last, u.ended, u.damage = 0, nil, err != nil, err
		if err == nil {
			u.text = text
		}
	}
	u.skipTo(offset)
	if u.at < offset {
		return nil
	}
	n := copy(buffer, u.last[len(u.last)-int(u.at-offset):])
	return buffer[:n+u.fill(buffer[n:])]
}

func (u *unpacker) skipTo(offset int64) {
	if u.at >= offset || u.ended {
		return
	}
	for waste := make([]byte, 64<<10); u.at < offset && !u.ended; {
		u.fill(waste[:min(int64(len(waste)), offset-u.at)])
	}
}

func (u *unpacker) fill(buffer []byte) (filled int) {
	for filled < len(buffer) && !u.ended {
		n, err := u.text.Read(buffer[filled:])
		filled, u.ended = filled+n, err != nil
		if u.ended && !errors.Is(err, io.EOF) {
			u.damage = err
		}
	}
	u.at += int64(filled)
	u.last = append(u.last, buffer[max(0, filled-window):filled]...)
	u.last = u.last[max(0, len(u.last)-window):]
	return filled
}

func (u *unpacker) close() {
	if u.text != nil {
		_ = u.text.Close() // it was only read
		u.text = nil
	}
}
