package commitlog

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"time"
)

// A commit is its first transaction (u64), an epoch (u64), a count of
// transactions (u16), a length (u32), so many bytes, and a CRC-32C of it all.
const (
	// CommitHeaderSize is the size of the fields before the payload. The node does not take fewer bytes for a commit.
	CommitHeaderSize = 22
	checksumSize     = 4
	framingSize      = CommitHeaderSize + checksumSize
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

// A Commit describes a commit without its payload, which holds players' data and never leaves this package.
type Commit struct {
	Position, Size int64
	First          uint64
	Count          uint16
	Checksum       uint32
}

// End is the position after the commit, and Next the transaction after it.
func (c Commit) End() int64   { return c.Position + c.Size }
func (c Commit) Next() uint64 { return c.First + uint64(c.Count) }

func parseHeader(header []byte, position int64) Commit {
	size := framingSize + int64(le.Uint32(header[18:]))
	return Commit{Position: position, Size: size, First: le.Uint64(header), Count: le.Uint16(header[16:])}
}

func (c Commit) header() []byte {
	header := le.AppendUint64(le.AppendUint64(nil, c.First), 0)
	return le.AppendUint32(le.AppendUint16(header, c.Count), uint32(c.Size-framingSize))
}

// A Stop says why no sound commit starts at a position.
type Stop int

// The stops.
const (
	// Sound means that a sound commit does start there.
	Sound Stop = iota
	// End is the end of the segment.
	End
	// Stub is less than a commit's header.
	Stub
	// Short is a commit whose length reaches beyond the end.
	Short
	// Mismatch is a commit that fails its checksum.
	Mismatch
	// Jump is a sound commit that does not have the next number.
	Jump
)

// Claimed gives what the header at a position says, unchecked. It is zero if no whole header is there.
func (f *File) Claimed(position int64) Commit {
	if header := f.peek(position, CommitHeaderSize); len(header) >= CommitHeaderSize {
		return parseHeader(header, position)
	}
	return Commit{}
}

// CommitAt reads and checks the commit at a position.
func (f *File) CommitAt(position int64) (Commit, Stop) {
	c := f.Claimed(position)
	switch {
	case c.Size == 0 && (position >= f.Size || position < 0):
		return c, End
	case c.Size == 0:
		return c, Stub
	case c.End() > f.Size:
		return c, Short
	}
	f.peek(position, min(c.Size, windowSize)) // one read for the whole commit, so that its payload stays at hand
	computed, stored := f.checksums(0, position, c.Size-checksumSize)
	c.Checksum = stored
	if computed != stored || f.err != nil {
		return c, Mismatch
	}
	return c, Sound
}

// checksums continues a CRC over a range of bytes, and reads the stored CRC after them.
// The two differ if the file is too short.
func (f *File) checksums(computed uint32, position, size int64) (_, stored uint32) {
	for end := position + size; position < end; {
		piece := f.peek(position, 1)
		if len(piece) == 0 {
			return computed, ^computed
		}
		piece = piece[:min(int64(len(piece)), end-position)]
		computed, position = crc32.Update(computed, castagnoli, piece), position+int64(len(piece))
	}
	if after := f.peek(position, checksumSize); len(after) >= checksumSize {
		return computed, le.Uint32(after)
	}
	return computed, ^computed
}

// A payload that has inputs begins with flags, their length (u32), the
// reducer's name after its length (u8), the caller, the connection and the time.
const (
	hasInputs      = 0x80
	nameOffset     = 1 + 4 + 1
	callerSize     = 32 + 16
	maxInputsStart = nameOffset + 255 + callerSize + 8
)

// inputs gives the reducer and the time of a payload's first transaction. Both may be absent.
func inputs(payload []byte) (reducer []byte, at time.Time) {
	if len(payload) < nameOffset || payload[0]&hasInputs == 0 {
		return nil, at
	}
	nameEnd := nameOffset + int(payload[nameOffset-1])
	if len(payload) < nameEnd+callerSize+8 {
		return nil, at
	}
	const year9999 = 253370764800e6
	if micros := int64(le.Uint64(payload[nameEnd+callerSize:])); micros > 0 && micros < year9999 {
		at = time.UnixMicro(micros).UTC()
	}
	return payload[nameOffset:nameEnd], at
}

func (f *File) payloadStart(c Commit) []byte {
	size := min(c.Size-framingSize, maxInputsStart)
	payload := f.peek(c.Position+CommitHeaderSize, size)
	return payload[:min(int64(len(payload)), size)]
}

// Call gives the reducer that made a sound commit, and when. Both are zero if no reducer made it.
func (f *File) Call(c Commit) (reducer string, at time.Time) {
	name, at := inputs(f.payloadStart(c))
	return string(name), at
}

// Holds reports whether some bytes lie between two positions.
func (f *File) Holds(wanted []byte, position, end int64) bool {
	for size := int64(len(wanted)); size > 0 && position+size <= end; {
		piece := f.peek(position, size)
		piece = piece[:min(int64(len(piece)), end-position)]
		if int64(len(piece)) < size {
			return false
		}
		if bytes.Contains(piece, wanted) {
			return true
		}
		position += int64(len(piece)) - size + 1
	}
	return false
}

// Mentions reports whether a commit holds an identity. The one that sets a database up holds its own and its owner's.
func (f *File) Mentions(c Commit, identity string) bool {
	wanted, _ := hex.DecodeString(identity) // text that is not hex is found nowhere
	slices.Reverse(wanted)
	return f.Holds(wanted, c.Position, c.End())
}
