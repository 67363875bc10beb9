package commitlog

import (
	"hash/crc32"
	"slices"

	"sidenote/internal/node/internal/raw"
)

func (f *File) frames() *frames { return f.data.(*frames) }

// mendCompressed is [File.Mend] for a compressed segment. Its patch is to the compressed bytes.
func (f *File) mendCompressed(from Entry, end int64) ([]Patch, Entry) {
	var next uint64
	patches := f.flipInFrames(from.Position, end, func(data []byte) (ok bool) {
		next, ok = soundThrough(data, from.Transaction)
		return ok
	})
	if patches == nil {
		return nil, from
	}
	return patches, Entry{next, end}
}

// flipInFrames looks for one flipped bit in the first frames of a range of bytes that makes the range sound.
func (f *File) flipInFrames(from, to int64, sound func([]byte) bool) []Patch {
	const maxStored, maxRange, framesTried = 8 << 10, 1 << 20, 2
	z := f.frames()
	if from >= to || to > z.size() {
		return nil
	}
	first, last := z.at(from), z.at(to-1)
	start := z.bounds[first].plain
	if z.bounds[last+1].plain-start > maxRange {
		return nil
	}
	damaged := make([]byte, z.bounds[last+1].plain-start)
	if _, err := z.ReadAt(damaged, start); err != nil {
		return nil
	}
	z.current = -1 // unpack resets the decoder, so the next read must too
	for i := first; i <= last && i < first+framesTried; i++ {
		lower, upper := z.bounds[i], z.bounds[i+1]
		if upper.stored-lower.stored > maxStored {
			break
		}
		stored, trial := make([]byte, upper.stored-lower.stored), slices.Clone(damaged)
		if _, err := z.file.ReadAt(stored, lower.stored); err != nil {
			break
		}
		if at, found := raw.TryFlips(stored, func() bool {
			return f.ctx.Err() == nil && z.unpack(stored, trial[lower.plain-start:upper.plain-start]) &&
				sound(trial[from-start:to-start])
		}); found {
			return []Patch{{Position: lower.stored + int64(at), Data: stored[at:][:1]}}
		}
	}
	return nil
}

// soundThrough reports whether data is nothing but sound commits, from this transaction on.
func soundThrough(data []byte, next uint64) (uint64, bool) {
	for len(data) >= framingSize {
		c := parseHeader(data, 0)
		if c.First != next || c.Size > int64(len(data)) ||
			crc32.Checksum(data[:c.Size-checksumSize], castagnoli) != le.Uint32(data[c.Size-checksumSize:]) {
			return 0, false
		}
		data, next = data[c.Size:], c.Next()
	}
	return next, len(data) == 0
}
