package commitlog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"sort"

	"github.com/klauspost/compress/zstd"

	"sidenote/internal/node/internal/raw"
)

// Limits on what a compressed segment may claim. The node writes frames of 4 KiB.
const (
	maxFrames    = 4 << 20
	maxWindow    = 16 << 20
	maxFrameSize = 16 << 20
	maxUnpacked  = 16 << 30
)

// A boundary is where a frame starts, in the file and after decompression.
type boundary struct{ stored, plain int64 }

// frames reads a compressed segment at any position. A frame that does not
// decompress reads as zeros, so that it fails a checksum like any other damage.
type frames struct {
	file io.ReaderAt
	// bounds has one more element than there are frames.
	bounds  []boundary
	decoder *zstd.Decoder // without goroutines, so it needs no closing
	// current is the frame that the decoder is in, and position how far it has got.
	current  int
	position int64
	broken   bool
}

func openFrames(ctx context.Context, file io.ReaderAt, size int64) (*frames, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	f := &frames{file: file, decoder: decoder, current: -1}
	if f.bounds, err = readSeekTable(file, size); err != nil || f.bounds != nil {
		return f, err
	}
	// Without its table, the file counts as one frame that ends where decompression fails.
	var plain int64
	err = decoder.Reset(io.NewSectionReader(file, 0, size))
	for err == nil && plain < maxUnpacked && ctx.Err() == nil {
		var n int64
		n, err = io.CopyN(io.Discard, decoder, windowSize)
		plain += n
	}
	f.bounds = []boundary{{}, {size, plain}}
	return f, errors.Join(ctx.Err(), readFailure(err))
}

// readFailure keeps an error of the disk, and drops one of the data.
func readFailure(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return nil
}

// readSeekTable reads the table that ends a file in zstd's seekable format. It gives nil if there is no sound one.
func readSeekTable(file io.ReaderAt, size int64) ([]boundary, error) {
	const tableMagic, headerSize, footerSize, withChecksums = 0x8f92eab1, 8, 9, 0x80
	footer := make([]byte, footerSize)
	if _, err := file.ReadAt(footer, max(0, size-footerSize)); err != nil {
		return nil, readFailure(err)
	}
	count, entrySize := int64(binary.LittleEndian.Uint32(footer)), int64(8)
	if footer[4]&withChecksums != 0 {
		entrySize += 4
	}
	start := size - footerSize - count*entrySize
	if binary.LittleEndian.Uint32(footer[5:]) != tableMagic || count > maxFrames || start < headerSize {
		return nil, nil
	}
	table := raw.Cursor{Rest: make([]byte, count*entrySize)}
	if _, err := file.ReadAt(table.Rest, start); err != nil {
		return nil, readFailure(err)
	}
	bounds := make([]boundary, 1, count+1)
	for i := range count {
		stored, plain := int64(table.Uint(4)), int64(table.Uint(4))
		table.Bytes(uint64(entrySize - 8))
		if plain > maxFrameSize {
			return nil, nil
		}
		bounds = append(bounds, boundary{bounds[i].stored + stored, bounds[i].plain + plain})
	}
	if end := bounds[count]; end.stored != start-headerSize || end.plain > maxUnpacked {
		return nil, nil
	}
	return bounds, nil
}

func (f *frames) size() int64 { return f.bounds[len(f.bounds)-1].plain }

// at gives the frame that holds a position.
func (f *frames) at(position int64) int {
	return sort.Search(len(f.bounds), func(i int) bool { return f.bounds[i].plain > position }) - 1
}

func (f *frames) ReadAt(p []byte, position int64) (n int, _ error) {
	for n < len(p) {
		if position >= f.size() {
			return n, io.EOF
		}
		i := f.at(position)
		piece := p[n:min(int64(len(p)), int64(n)+f.bounds[i+1].plain-position)]
		if err := f.readFrame(i, piece, position); err != nil {
			return n, err
		}
		n, position = n+len(piece), position+int64(len(piece))
	}
	return n, nil
}

func (f *frames) readFrame(i int, piece []byte, position int64) (err error) {
	if i != f.current || position < f.position {
		start, end := f.bounds[i], f.bounds[i+1]
		err = f.decoder.Reset(io.NewSectionReader(f.file, start.stored, end.stored-start.stored))
		f.current, f.position, f.broken = i, start.plain, false
	}
	n := 0
	if err == nil && !f.broken {
		_, err = io.CopyN(io.Discard, f.decoder, position-f.position)
	}
	if err == nil && !f.broken {
		n, err = io.ReadFull(f.decoder, piece)
	}
	clear(piece[n:])
	f.position, f.broken = position+int64(len(piece)), f.broken || err != nil
	return readFailure(err)
}

// unpack reports whether a frame decompresses to enough bytes to fill plain.
func (f *frames) unpack(stored, plain []byte) bool {
	if f.decoder.Reset(bytes.NewReader(stored)) != nil {
		return false
	}
	_, err := io.ReadFull(f.decoder, plain)
	return err == nil
}
