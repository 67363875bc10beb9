package controldb

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"sidenote/internal/node/internal/raw"
)

// The sizes in sled's log.
const (
	segmentSize       = 512 << 10
	segmentHeaderSize = 20
	maxMessageHeader  = 32 // no message starts closer than this to a segment's end
)

// The kinds of message.
const (
	kindCap      = 2
	kindFree     = 4
	kindMeta     = 6
	kindBlobMeta = 7
	kindNode     = 8
	kindBlobNode = 9
	kindLink     = 10
	kindBlobLink = 11
)

// A segment is a part of the log. Segments are reused, so their order is not that of the file.
type segment struct {
	position int64
	// sequence is the log sequence number of its first byte. The log was on disk up to synced when the segment began.
	sequence, synced int64
	badHeader        bool
}

func (s segment) number() uint64 { return uint64(s.sequence / segmentSize) }

// listSegments gives the segments in the log's order.
func listSegments(file io.ReaderAt, size int64, buffer []byte) (segments []segment, _ error) {
	for position := int64(0); position+segmentHeaderSize <= size; position += segmentSize {
		data, err := raw.ReadAt(file, buffer, position)
		if err != nil {
			return nil, err
		}
		if s, ok := parseSegmentHeader(data); ok {
			s.position = position
			segments = append(segments, s)
		} else if _, m, found := nextMessage(data, segmentHeaderSize, func(uint64) bool { return true }); found {
			// The header is damaged, so the segment's number is taken from a message. Without messages it is unused.
			sequence := int64(m.segment%(math.MaxInt64/segmentSize)) * segmentSize
			segments = append(segments, segment{position: position, sequence: sequence, badHeader: true})
		}
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(a.sequence, b.sequence) })
	return segments, nil
}

func parseSegmentHeader(data []byte) (segment, bool) {
	c := raw.Cursor{Rest: data}
	checksum := ^uint32(c.Uint(4))
	s := segment{sequence: int64(c.Uint(8)) ^ math.MaxInt64, synced: int64(c.Uint(8)) ^ math.MaxInt64}
	return s, !c.Short && s.sequence >= 0 && checksum == crc32.ChecksumIEEE(data[4:segmentHeaderSize])
}

type message struct {
	kind          byte
	segment, page uint64
	header, body  []byte
}

func (m message) size() int { return len(m.header) + len(m.body) }

// parseMessage takes a message apart, without looking at its checksum.
func parseMessage(data []byte) (m message, ok bool) {
	c := raw.Cursor{Rest: data}
	c.Bytes(4)
	m.kind = byte(c.Uint(1))
	if m.kind == 0 || m.kind > kindBlobLink {
		return m, false
	}
	size := varint(&c)
	m.segment, m.page = varint(&c), varint(&c)
	m.header = data[:len(data)-len(c.Rest)]
	m.body = c.Bytes(size)
	return m, !c.Short
}

// difference is the computed checksum xor the stored checksum, so zero if they match.
func (m message) difference() uint32 {
	stored := ^binary.LittleEndian.Uint32(m.header)
	return crc32.Update(crc32.ChecksumIEEE(m.body), crc32.IEEETable, m.header[4:]) ^ stored
}

func soundMessage(data []byte, s segment) (message, bool) {
	m, ok := parseMessage(data)
	return m, ok && m.segment == s.number() && m.difference() == 0
}

// nextMessage searches byte by byte for a sound message of a wanted segment.
func nextMessage(data []byte, from int, wanted func(segment uint64) bool) (at int, _ message, found bool) {
	budget := 64 * segmentSize // bounds the bytes that are checksummed for false leads
	for at = from; at < len(data) && budget > 0; at++ {
		if m, ok := parseMessage(data[at:]); ok && wanted(m.segment) {
			if m.difference() == 0 {
				return at, m, true
			}
			budget -= m.size()
		}
	}
	return 0, message{}, false
}

// mendMessage repairs the message at the start of data, if a single flipped bit explains its damage.
func mendMessage(data []byte, s segment) (at int, mended bool) {
	if m, ok := parseMessage(data); ok && m.segment == s.number() {
		at, mask, found := raw.FindFlip(crc32.IEEE, m.difference(), int64(m.size()-4))
		if found && at < int64(len(m.body)) {
			m.body[at] ^= mask
			return len(m.header) + int(at), true
		}
	}
	return raw.TryFlips(data[:min(len(data), maxMessageHeader)], func() bool {
		_, ok := soundMessage(data, s)
		return ok
	})
}

// varint takes one of sled's numbers, whose first byte gives their size.
func varint(c *raw.Cursor) uint64 {
	switch first := c.Uint(1); {
	case first <= 240:
		return first
	case first <= 248:
		return 240 + 256*(first-241) + c.Uint(1)
	case first == 249:
		return 2288 + 256*c.Uint(1) + c.Uint(1)
	default:
		return c.Uint(first - 247)
	}
}

func sized(c *raw.Cursor) []byte { return c.Bytes(varint(c)) }
