package commitlog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sort"

	"github.com/klauspost/compress/zstd"

	"sidenote/internal/node/internal/raw"
)

// maxUnpacked limits what a compressed segment may claim.
const maxUnpacked = 16 << 30

// A boundary is where a frame starts, in the file and after decompression.
type boundary struct{ stored, plain int64 }

// frames reads a compressed segment at any position. A frame that does not
// decompress reads as zeros, so that it fails a checksum like any other damage.
type frames struct {
	file io.ReaderAt
	// bounds has one more element than there are frames.
	bounds   []boundary
	badTable bool
	decoder  *zstd.Decoder
	// current is the frame that the decoder is in, and position is how far it has got. If broken, it cannot go on.
	current  int
	position int64
	broken   bool
}

func openFrames(ctx context.Context, file io.ReaderAt, size int64) (_ *frames, err error) {
	f := &frames{file: file, decoder: raw.Decoders.Get().(*zstd.Decoder), current: -1}
	f.bounds, err = readSeekTable(file, size)
	f.badTable = errors.Is(err, errBadTable)
	if err := raw.DiskError(err); err != nil {
		return nil, err
	}
	if last := len(f.bounds) - 2; last >= 0 {
		// Nothing else confirms the size that the table gives the last frame.
		if plain, err := f.measure(ctx, f.bounds[last].stored, f.bounds[last+1].stored); errors.Is(err, io.EOF) {
			f.bounds[last+1].plain = f.bounds[last].plain + plain
		}
		return f, nil
	}
	// Without its table, the file counts as one frame that ends where decompression fails.
	plain, err := f.measure(ctx, 0, size)
	f.bounds = []boundary{{}, {size, plain}}
	return f, errors.Join(ctx.Err(), raw.DiskError(err))
}

// measure gives the size to which a part of the file decompresses. Its error is io.EOF if the whole part did.
func (f *frames) measure(ctx context.Context, from, to int64) (plain int64, _ error) {
	err := f.decoder.Reset(io.NewSectionReader(f.file, from, to-from))
	for err == nil && plain < maxUnpacked && ctx.Err() == nil {
		var n int64
		n, err = io.CopyN(io.Discard, f.decoder, windowSize)
		plain += n
	}
	return plain, err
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
	return raw.DiskError(err)
}

// unpack reports whether a frame decompresses to enough bytes to fill plain.
func (f *frames) unpack(stored, plain []byte) bool {
	if f.decoder.Reset(bytes.NewReader(stored)) != nil {
		return false
	}
	_, err := io.ReadFull(f.decoder, plain)
	return err == nil
}
