package dialect

import "unsafe"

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

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsAlphanumeric reports whether c is an ASCII letter or digit.
func IsAlphanumeric(c byte) bool { return IsDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// Fold fills a buffer with a name's letters and digits in lower case, so `@timeStamp` and `time_stamp` are the same.
// It reads no more of the name than the buffer can hold.
func Fold(buffer []byte, name string) []byte {
	for _, c := range []byte(name[:min(len(name), cap(buffer))]) {
		if IsAlphanumeric(c) {
			buffer = append(buffer, c|0x20)
		}
	}
	return buffer
}

// TrimEnd removes trailing white space. It and the loops below run on every line, and are small enough to inline.
func TrimEnd(s string) string {
	for s != "" && (s[len(s)-1] == ' ' || s[len(s)-1] == '\r' || s[len(s)-1] == '\t' || s[len(s)-1] == '\n') {
		s = s[:len(s)-1]
	}
	return s
}

func trimSpaces(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return s
}

func trimDigits(s string) string {
	for s != "" && IsDigit(s[0]) {
		s = s[1:]
	}
	return s
}

// LeadingDigits gives the digits that s starts with.
func LeadingDigits(s string) string { return s[:len(s)-len(trimDigits(s))] }

// leadingNumber gives the value of the digits that s starts with. Unlike strconv, it allocates no error.
func leadingNumber(s string) (n int64) {
	for ; s != "" && IsDigit(s[0]); s = s[1:] {
		n = n*10 + int64(s[0]-'0')
	}
	return n
}
