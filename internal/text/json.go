package text

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// AppendPrintableJSON appends JSON with DEL and the C1 controls escaped. JSON allows
// them raw, and a terminal would obey them.
func AppendPrintableJSON(dst, line []byte) []byte {
	if bytes.IndexByte(line, 0xc2) < 0 && bytes.IndexByte(line, 0x7f) < 0 {
		return append(dst, line...)
	}
	for _, r := range string(line) {
		if 0x7f <= r && r <= 0x9f {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}
