package annotator

import (
	"encoding/binary"
	"encoding/hex"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/internal/slab"
	"sidenote/patterns"
)

// A block is full at this many bytes or entries. Entries are counted too,
// because each may become an event, which is far larger than a short line.
const (
	blockSize    = 512 << 10
	blockEntries = 512
)

// A job is a block of one stream's entries on its way through the pipeline. It is used again once it is delivered.
type job struct {
	stream    *Stream
	files     []file // the stream's, when the job was handed over
	block     []byte // the entries' text
	envelopes []byte // their envelopes' strings
	entries   []framed
	results   []result
	events    []Event // one for each result
	done      chan struct{}

	// These hold the strings and slices of the events.
	strings  slab.Slab[byte]
	spans    slab.Slab[patterns.Span]
	captures slab.Slab[Capture]
	also     slab.Slab[Also]
}

// A framed entry is one entry of a block.
type framed struct {
	frame.Entry
	text string // with its header
}

// add copies an entry into the block, and reports whether that is full.
func (j *job) add(e *frame.Entry, text string) (full bool) {
	e.Envelope.MoveTo(&j.envelopes)
	j.entries = append(j.entries, framed{*e, dialect.CopyTo(&j.block, text)})
	return len(j.block) >= blockSize || len(j.entries) == blockEntries
}

func (j *job) addResult() (*result, *Event) {
	j.results, j.events = append(j.results, result{}), append(j.events, Event{})
	return &j.results[len(j.results)-1], &j.events[len(j.events)-1]
}

// isHuge reports whether the block has an entry far larger than a usual block.
func (j *job) isHuge() bool { return len(j.block) > 2*blockSize }

func (j *job) reset() {
	if cap(j.block) > 2*blockSize { // lets go of the memory that a huge entry took
		j.block, j.entries, j.results, j.events = nil, nil, nil, nil
	}
	j.block, j.envelopes, j.entries = j.block[:0], j.envelopes[:0], j.entries[:0]
	j.results, j.events = j.results[:0], j.events[:0]
	j.strings.Reset()
	j.spans.Reset()
	j.captures.Reset()
	j.also.Reset()
}

func (j *job) keep(s string) string { return slab.String(&j.strings, s) }

// hexID is small enough to be inlined, so an id that is only copied takes no allocation.
func hexID(hash uint64) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(make([]byte, 0, 8), hash))
}
