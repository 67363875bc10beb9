package scrub

import "strings"

// Echoes blots out the SQL that a message only repeats, so that a query cannot
// pass for an error. Offsets stay as they are. With no SQL it returns message
// itself; otherwise the result is in buffer, which it also returns.
func Echoes(buffer []byte, message string) (blotted []byte, changed bool) {
	buffer = buffer[:0]
	if !strings.Contains(message, `="`) && !strings.Contains(message, "xecuting") { // rare first bytes are found sooner
		return buffer, false
	}
	blot := func(start, end int) {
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
		for at = start; at < len(message) && message[at] != '"'; at++ {
			if message[at] == '\\' && at+1 < len(message) {
				at++
			}
		}
		blot(start, at)
	}
	if i := strings.Index(message, executing); i >= 0 {
		start := i + len(executing)
		if length := strings.LastIndexByte(message[start:], '`'); length > 0 {
			blot(start, start+length)
		}
	}
	return buffer, changed
}
