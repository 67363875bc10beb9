package annotator

import (
	"encoding/binary"
	"encoding/hex"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/slab"
	"sidenote/patterns"
)

// An arena holds the strings and slices of one job's events until the sink has had them.
// The zero arena puts them on the heap, where they last.
type arena struct {
	text     *slab.Slab[byte]
	spans    *slab.Slab[patterns.Span]
	captures *slab.Slab[Capture]
	also     *slab.Slab[Also]
}

func newArena() arena {
	return arena{new(slab.Slab[byte]), new(slab.Slab[patterns.Span]), new(slab.Slab[Capture]), new(slab.Slab[Also])}
}

func (a *arena) reset() {
	a.text.Reset()
	a.spans.Reset()
	a.captures.Reset()
	a.also.Reset()
}

func (a *arena) keep(s string) string { return slab.String(a.text, s) }

func (a *arena) keepBytes(b []byte) string { return a.keep(dialect.View(b)) }

func (a *arena) keepID(hash uint64) string {
	var raw [8]byte
	var text [16]byte
	binary.BigEndian.PutUint64(raw[:], hash)
	hex.Encode(text[:], raw[:])
	return a.keepBytes(text[:])
}

func hexID(hash uint64) string { return new(arena).keepID(hash) }
