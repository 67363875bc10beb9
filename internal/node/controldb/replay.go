package controldb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"sidenote/internal/node/internal/raw"
)

// A Damage is a place in sled's files that fails its checksum. A torn last write does not count.
type Damage struct {
	Path     string
	Position int64
	Place    Place
	// Flipped is set if one bit is wrong: the byte at Position should be Right.
	Flipped bool
	Right   byte
}

// A Place says what sled does about damage there.
type Place int

const (
	// InTail is the newest part of the log. sled takes the damage for its end, and erases the rest.
	InTail Place = iota
	// InRecovered is what sled relies on from an earlier start. It does not open.
	InRecovered
	// InOlder is the rest of the log, much of which is never read again.
	InOlder
)

// maxDamage bounds the searching in a file of noise.
const maxDamage = 100

// A replay applies the log's messages to pages.
type replay struct {
	dir string
	// These are log sequence numbers. The last start got up to recovered, the next start checks the log from tail on,
	// and this replay has got up to end.
	recovered, tail, end int64
	pages                pages
	// kept is the pages as they were at the first damage in the tail, which is all that the next start keeps.
	kept   pages
	damage []Damage
}

func (r *replay) run(file io.ReaderAt, size int64) error {
	buffer := make([]byte, segmentSize)
	segments, err := listSegments(file, size, buffer)
	if err != nil {
		return err
	}
	r.tail = r.recovered
	for _, s := range segments {
		r.tail = max(r.tail, s.synced)
	}
	r.tail -= r.tail % segmentSize
	for i, s := range segments {
		data, err := raw.ReadAt(file, buffer, s.position)
		if err != nil {
			return err
		}
		if err := r.readSegment(s, data, i == len(segments)-1); err != nil {
			return err
		}
	}
	if r.end < r.recovered && len(r.damage) == 0 {
		r.damage = append(r.damage, Damage{Path: LogPath(r.dir), Position: size, Place: InRecovered})
	}
	return nil
}

func (r *replay) readSegment(s segment, data []byte, last bool) error {
	if s.badHeader {
		at, mended := raw.TryFlips(data[:min(len(data), segmentHeaderSize)], func() bool {
			_, ok := parseSegmentHeader(data)
			return ok
		})
		r.addLogDamage(s, data, at, mended)
	}
	at := segmentHeaderSize
	for at <= segmentSize-maxMessageHeader {
		r.end = s.sequence + int64(at)
		if at >= len(data) {
			return nil
		}
		m, ok := soundMessage(data[at:], s)
		if !ok {
			at, ok = r.skipDamage(s, data, at, last)
			if !ok {
				return nil
			}
			continue
		}
		if m.kind == kindCap {
			break
		}
		if err := r.apply(m, s.sequence+int64(at)); err != nil {
			return err
		}
		at += m.size()
	}
	r.end = s.sequence + segmentSize
	return nil
}

// skipDamage records the damage at a position. It gives the position from which to read on, unless the segment ends.
func (r *replay) skipDamage(s segment, data []byte, at int, last bool) (next int, ok bool) {
	if len(r.damage) >= maxDamage || last && len(bytes.TrimLeft(data[at:], "\x00")) == 0 {
		return 0, false
	}
	if flipped, mended := mendMessage(data[at:], s); mended {
		r.addLogDamage(s, data, at+flipped, true)
		return at, true
	}
	next, _, ok = nextMessage(data, at+1, func(number uint64) bool { return number == s.number() })
	if ok || !last && s.sequence >= r.tail {
		r.addLogDamage(s, data, at, false)
	}
	return next, ok
}

func (r *replay) addLogDamage(s segment, data []byte, at int, flipped bool) {
	damage := Damage{Path: LogPath(r.dir), Position: s.position + int64(at), Flipped: flipped}
	if flipped {
		damage.Right = data[at]
	}
	r.addDamage(damage, s.sequence+int64(at))
}

func (r *replay) addDamage(damage Damage, sequence int64) {
	switch {
	case sequence < r.tail:
		damage.Place = InOlder
	case sequence < r.recovered:
		damage.Place = InRecovered
	case r.kept == nil:
		r.kept = maps.Clone(r.pages)
	}
	r.damage = append(r.damage, damage)
}

func (r *replay) apply(m message, sequence int64) error {
	body := slices.Clone(m.body)
	if m.kind == kindBlobMeta || m.kind == kindBlobNode || m.kind == kindBlobLink {
		id := raw.Cursor{Rest: body}
		path := filepath.Join(BlobsPath(r.dir), strconv.FormatInt(int64(id.Uint(8)), 10))
		blob, err := raw.ReadFile(path, maxFileSize)
		switch {
		case errors.Is(err, fs.ErrNotExist): // sled removes the blob of a page that was written again
			return nil
		case err != nil:
			return fmt.Errorf("a large record: %w", err)
		case len(blob) < 5 || binary.LittleEndian.Uint32(blob) != crc32.ChecksumIEEE(blob[4:]):
			r.addDamage(Damage{Path: path}, sequence)
			return nil
		}
		body, m.kind = blob[5:], m.kind-1
	}
	switch p, exists := r.pages[m.page]; {
	case m.kind == kindFree:
		delete(r.pages, m.page)
	case m.kind == kindMeta, m.kind == kindNode:
		r.pages[m.page] = page{base: body}
	case m.kind == kindLink && exists:
		r.pages[m.page] = page{p.base, append(p.links, body)}
	}
	return nil
}
