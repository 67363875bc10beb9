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

// The limits. Longer text keeps its start and its end, since an error's cause comes last.
const (
	// MaxEntry bounds an entry.
	MaxEntry = 2 << 20
	// MaxLine bounds a line as it is stored. JSON's escapes can make a line several times longer.
	MaxLine = 12 << 20
)

// SmallBuffer is the size of a buffer that is worth keeping for the next line.
const SmallBuffer = 64 << 10

// CutMark holds no quote or line end, so that a line of JSON usually stays valid when cut.
const CutMark = " [... cut by sidenote ...] "

// A Clip collects text of any length in bounded memory. The result does not depend on how the text was divided.
type Clip struct {
	Bytes []byte
	Cut   bool
}

// Append adds text. The clip may pass the limit by a quarter until [Clip.Finish].
func (c *Clip) Append(text string, limit int) {
	for len(text) > 0 {
		n := min(len(text), limit/4)
		c.Bytes, text = append(c.Bytes, text[:n]...), text[n:]
		if len(c.Bytes) > limit+limit/4 {
			c.Finish(limit)
		}
	}
}

// Finish gives the text, of at most limit bytes.
func (c *Clip) Finish(limit int) string {
	if len(c.Bytes) > limit {
		tail := c.Bytes[len(c.Bytes)-limit/2+len(CutMark):]
		c.Bytes, c.Cut = append(append(c.Bytes[:limit/2], CutMark...), tail...), true
	}
	return View(c.Bytes)
}

// Reset empties the clip.
func (c *Clip) Reset() { *c = Clip{Bytes: Emptied(c.Bytes)} }

// Emptied gives a buffer for reuse, unless a huge line has grown it.
func Emptied(buffer []byte) []byte {
	if cap(buffer) > SmallBuffer {
		return nil
	}
	return buffer[:0]
}
