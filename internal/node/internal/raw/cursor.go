package raw

import (
	"encoding/hex"
	"slices"
)

// A Cursor takes values off the front of some bytes. Once it has run out, Short
// is set and every value is zero, so a caller can check once, at the end.
type Cursor struct {
	Rest  []byte
	Short bool
}

// Bytes takes n bytes, without copying them.
func (c *Cursor) Bytes(n uint64) []byte {
	if n > uint64(len(c.Rest)) {
		c.Rest, c.Short = nil, true
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Uint takes a little-endian number of so many bytes.
func (c *Cursor) Uint(size uint64) (n uint64) {
	for i, b := range c.Bytes(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// Identity takes an identity, which is stored with its bytes reversed, and gives it in hex.
func (c *Cursor) Identity() string {
	identity := slices.Clone(c.Bytes(32))
	slices.Reverse(identity)
	return hex.EncodeToString(identity)
}
