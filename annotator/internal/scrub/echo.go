package scrub

import (
	"strings"

	"sidenote/internal/ascii"
)

// Echoes masks the SQL that a message only repeats, so that a query cannot pass for an error.
// Offsets stay the same. The result reuses buffer, and is empty if the message has no SQL.
func Echoes(buffer []byte, message string) (masked []byte, changed bool) {
	buffer = buffer[:0]
	// These two start with rarer bytes than the markers below, so the search is faster.
	if !strings.Contains(message, `="`) && !strings.Contains(message, "xecuting") {
		return buffer, false
	}
	mask := func(start, end int) {
		if !changed {
			buffer, changed = append(buffer, message...), true
		}
		for i := start; i < end; i++ {
			buffer[i] = '_'
		}
	}
	const field, executing = `sql="`, "executing: `"
	for at := 0; ; {
		i := strings.Index(message[at:], field)
		if i < 0 {
			break
		}
		start := at + i + len(field)
		if at = ascii.ClosingQuote(message, start-1); at < 0 {
			at = len(message)
		}
		mask(start, at)
	}
	if i := strings.Index(message, executing); i >= 0 {
		start := i + len(executing)
		if length := strings.LastIndexByte(message[start:], '`'); length > 0 {
			mask(start, start+length)
		}
	}
	return buffer, changed
}
