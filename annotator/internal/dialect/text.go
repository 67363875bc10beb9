package dialect

import (
	"unsafe"

	"sidenote/internal/ascii"
)

// View gives bytes as a string without a copy. The string is valid until the bytes change.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// CopyTo appends a borrowed string to a buffer. The copy is valid until the buffer is reused.
func CopyTo(buffer *[]byte, s string) string {
	if s == "" {
		return ""
	}
	*buffer = append(*buffer, s...)
	return View((*buffer)[len(*buffer)-len(s):])
}

// Fold fills a buffer with a name's letters and digits in lower case, so `@timeStamp` and `time_stamp` are the same.
// It reads no more of the name than the buffer can hold.
func Fold(buffer []byte, name string) []byte {
	for _, c := range []byte(name[:min(len(name), cap(buffer))]) {
		if ascii.Alphanumeric[c] {
			buffer = append(buffer, c|0x20)
		}
	}
	return buffer
}

// TrimEnd removes trailing white space.
func TrimEnd(s string) string { return ascii.White.TrimRight(s) }

var spaces = ascii.SetOf(" ")

func trimSpaces(s string) string { return spaces.TrimLeft(s) }

// leadingNumber gives the value of the digits that s starts with. Unlike strconv, it allocates no error.
func leadingNumber(s string) (n int64) {
	for ; s != "" && ascii.Digits[s[0]]; s = s[1:] {
		n = n*10 + int64(s[0]-'0')
	}
	return n
}
