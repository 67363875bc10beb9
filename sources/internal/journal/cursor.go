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
	parts := make(map[string]string, 8)
	for part := range strings.SplitSeq(text, ";") {
		key, value, _ := strings.Cut(part, "=")
		parts[key] = value
	}
	c := Cursor{text: text, series: parts["s"], boot: parts["b"], uptime: parts["m"], hash: parts["x"]}
	var numberErr, timeErr error
	c.number, numberErr = strconv.ParseUint(parts["i"], 16, 64)
	c.micros, timeErr = strconv.ParseUint(parts["t"], 16, 63)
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
