package frame

import "sidenote/annotator/internal/dialect"

// The limits. Longer text keeps its start and its end, since an error's cause comes last.
const (
	// MaxEntry bounds an entry.
	MaxEntry = 2 << 20
	// MaxLine bounds a line as it is stored. JSON's escapes can make a line several times longer.
	MaxLine = 12 << 20
)

// smallBuffer is the size of a buffer that is worth keeping for the next line.
const smallBuffer = 64 << 10

// cutMark holds no quote or line end, so that a line of JSON usually stays valid when cut.
const cutMark = " [... cut by sidenote ...] "

// A clip collects text of any length in bounded memory. The result does not depend on how the text was divided.
type clip struct {
	bytes []byte
	cut   bool
}

func (c *clip) append(text string, limit int) {
	for len(text) > 0 {
		n := min(len(text), limit/4)
		c.bytes, text = append(c.bytes, text[:n]...), text[n:]
		if len(c.bytes) > limit+limit/4 {
			c.shrink(limit)
		}
	}
}

func (c *clip) shrink(limit int) {
	tail := c.bytes[len(c.bytes)-limit/2+len(cutMark):]
	c.bytes = append(append(c.bytes[:limit/2], cutMark...), tail...)
	c.cut = true
}

// finish gives the text, of at most limit bytes.
func (c *clip) finish(limit int) string {
	if len(c.bytes) > limit {
		c.shrink(limit)
	}
	return dialect.View(c.bytes)
}

func (c *clip) reset() {
	c.bytes, c.cut = c.bytes[:0], false
	if cap(c.bytes) > smallBuffer {
		c.bytes = nil
	}
}

// Clip cuts a message that was decoded after framing to [MaxEntry].
func Clip(message string) (clipped string, cut bool) {
	if len(message) <= MaxEntry {
		return message, false
	}
	var c clip
	c.append(message, MaxEntry)
	return c.finish(MaxEntry), true
}
