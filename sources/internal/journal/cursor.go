package journal

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Cursor names a record. The zero value is the place before the first.
type Cursor struct {
	text string
	// journald numbers the records of a series without holes, across its files.
	series string
	number uint64
	// These stay the same when journald moves a record from /run to /var.
	boot, uptime, hash string
	micros             uint64
}

// ParseCursor reads what [Cursor.String] or journalctl gave.
func ParseCursor(text string) (Cursor, error) {
	c := Cursor{text: text}
	var number, micros string
	for part := range strings.SplitSeq(text, ";") {
		switch key, value, _ := strings.Cut(part, "="); key {
		case "s":
			c.series = value
		case "i":
			number = value
		case "b":
			c.boot = value
		case "m":
			c.uptime = value
		case "t":
			micros = value
		case "x":
			c.hash = value
		}
	}
	var numberErr, timeErr error
	c.number, numberErr = strconv.ParseUint(number, 16, 64)
	c.micros, timeErr = strconv.ParseUint(micros, 16, 63)
	isHexadecimal := isHex(c.series, 32, 32) && isHex(c.boot, 32, 32) && isHex(c.uptime, 1, 16) && isHex(c.hash, 1, 16)
	if text != "" && (numberErr != nil || timeErr != nil || !isHexadecimal) {
		return Cursor{}, fmt.Errorf("%q is not a journal cursor", text)
	}
	return c, nil
}

func isHex(text string, shortest, longest int) bool {
	return len(text) >= shortest && len(text) <= longest && strings.Trim(text, "0123456789abcdef") == ""
}

func (c Cursor) String() string { return c.text }

// Time is when journald took the record.
func (c Cursor) Time() time.Time { return time.UnixMicro(int64(c.micros)).UTC() }
