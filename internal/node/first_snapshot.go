package node

import (
	"bytes"
	"strings"
	"time"
)

// TookFirstSnapshot reports whether a node's log says that it wrote a database's snapshot of transaction 0
// in the minute up to a time, and has not opened that database empty since. It reads the mebibyte
// before a position, or with 0 before the end.
func TookFirstSnapshot(log string, position int64, identity string, at time.Time) bool {
	const size = 1 << 20
	from := int64(-size)
	if position > 0 {
		from = max(0, position-size)
	}
	text, _ := readPart(log, from, size) // what cannot be read shows nothing
	took := false
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte(identity)) {
			continue
		}
		stamp, entry, _ := strings.Cut(string(colourCode.ReplaceAll(line, nil)), " ")
		written, err := time.Parse(time.RFC3339Nano, stamp)
		switch {
		case err != nil || written.After(at):
		case strings.Contains(entry, "DATABASE: durable_tx_offset is None"):
			took = false
		case strings.Contains(entry, "Captured snapshot of database "+identity+" at TX offset 0 "):
			took = at.Sub(written) < time.Minute
		}
	}
	return took
}
