package dialect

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
