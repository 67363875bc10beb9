package commitlog

import (
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"sidenote/internal/node/internal/raw"
)

// Bounds on mending.
const (
	maxMendedCommits = 64
	// In a longer commit, a flip would too often fit the checksum by chance.
	maxFlipSearch = 4 << 20
	maxMendedSize = 256 << 20
)

// Mend repairs the damaged commits from an entry up to a position, as far as their own checksums
// confirm the repair. That works for one flipped bit anywhere, and for any damage to a header.
// It gives the patches, and the entry after the last repaired commit.
func (f *File) Mend(from Entry, end int64) (patches []Patch, reached Entry) {
	if f.Compressed {
		return f.mendCompressed(from, end)
	}
	for len(patches) < maxMendedCommits && from.Position+framingSize <= end {
		c, patch, ok := f.mendCommitHeader(from, end)
		if !ok {
			c, patch, ok = f.mendBit(from, end)
		}
		if !ok {
			break
		}
		patches, from = append(patches, patch), Entry{c.Next(), c.End()}
	}
	return patches, from
}

// mendCommitHeader tries each header that could be right, given the commit's position and number.
func (f *File) mendCommitHeader(at Entry, end int64) (Commit, Patch, bool) {
	claimed := f.Claimed(at.Position)
	sizes := []int64{claimed.Size, end - at.Position}
	for bit := range 32 {
		sizes = append(sizes, framingSize+((claimed.Size-framingSize)^(1<<bit)))
	}
	for _, size := range sizes {
		if size < framingSize || size > min(end-at.Position, maxMendedSize) {
			continue
		}
		for _, count := range slices.Compact([]uint16{1, claimed.Count}) {
			c := Commit{Position: at.Position, Size: size, First: at.Transaction, Count: count}
			header := c.header()
			computed, stored := f.checksums(crc32.Checksum(header, castagnoli), c.Position+CommitHeaderSize,
				size-framingSize)
			if computed == stored {
				return c, f.patchTo(c.Position, header), true
			}
		}
	}
	return Commit{}, Patch{}, false
}

// patchTo gives the shortest patch that puts these bytes at a position.
func (f *File) patchTo(position int64, right []byte) Patch {
	present := f.peek(position, int64(len(right)))
	for len(right) > 1 && len(present) > 0 && right[0] == present[0] {
		position, right, present = position+1, right[1:], present[1:]
	}
	for len(right) > 1 && len(right) <= len(present) && right[len(right)-1] == present[len(right)-1] {
		right = right[:len(right)-1]
	}
	return Patch{Position: position, Data: right}
}

// mendBit finds one flipped bit in the payload, the checksum or the count of transactions.
func (f *File) mendBit(at Entry, end int64) (Commit, Patch, bool) {
	c := f.Claimed(at.Position)
	if c.First != at.Transaction || c.Size < framingSize || c.End() > end || c.Size > maxFlipSearch {
		return c, Patch{}, false
	}
	computed, stored := f.checksums(0, c.Position, c.Size-checksumSize)
	offset, mask, found := raw.FindFlip(crc32.Castagnoli, computed^stored, c.Size-checksumSize)
	present := f.peek(c.Position+offset, 1)
	inCount := offset == 16 || offset == 17
	if !found || len(present) == 0 || offset < CommitHeaderSize && !inCount {
		return c, Patch{}, false
	}
	if inCount {
		c.Count ^= uint16(mask) << (8 * (offset - 16))
	}
	return c, Patch{Position: c.Position + offset, Data: []byte{present[0] ^ mask}}, true
}

// MendHeader gives the patch that puts the segment's own header right, if it can be worked out.
func (f *File) MendHeader() []Patch {
	switch start := f.peek(0, HeaderSize); {
	case f.Header == HeaderSound, f.Header == HeaderShort, len(start) == 0:
		return nil
	case f.Header == BadTable:
		return f.mendTable()
	case f.Compressed:
		return f.flipInFrames(0, HeaderSize, func(data []byte) bool { return string(data) == Header })
	case bits.OnesCount32(le.Uint32(start)^le.Uint32([]byte(raw.ZstdMagic))) == 1:
		return []Patch{f.patchTo(0, []byte(raw.ZstdMagic))}
	default:
		return []Patch{f.patchTo(0, []byte(Header))}
	}
}

// Blank gives the patches that replace the bytes between two entries with one commit of empty transactions.
func Blank(from, to Entry) (_ []Patch, ok bool) {
	count, zeros := to.Transaction-from.Transaction, to.Position-from.Position-framingSize
	if count == 0 || count > math.MaxUint16 || zeros < int64(count) || zeros > maxMendedSize {
		return nil, false
	}
	header := Commit{Size: zeros + framingSize, First: from.Transaction, Count: uint16(count)}.header()
	checksum, block := crc32.Checksum(header, castagnoli), make([]byte, 4096)
	for left := zeros; left > 0; left -= int64(len(block)) {
		checksum = crc32.Update(checksum, castagnoli, block[:min(left, int64(len(block)))])
	}
	return []Patch{
		{Position: from.Position, Data: header},
		{Position: from.Position + CommitHeaderSize, Zeros: zeros},
		{Position: to.Position - checksumSize, Data: le.AppendUint32(nil, checksum)},
	}, true
}

// BlankSegment gives a whole segment that holds one transaction, which changes nothing.
func BlankSegment(transaction uint64) []byte {
	commit := append(Commit{Size: framingSize + 1, First: transaction, Count: 1}.header(), 0)
	return append([]byte(Header), le.AppendUint32(commit, crc32.Checksum(commit, castagnoli))...)
}
