package commitlog

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"sidenote/internal/node/internal/raw"
)

// A HeaderState says what a segment begins with.
type HeaderState int

// The states.
const (
	HeaderSound HeaderState = iota
	HeaderShort
	BadMagic
	// OtherFormat is the right magic with an unknown format or kind of checksum.
	OtherFormat
	// BadTable is a compressed segment whose table of frames is damaged.
	BadTable
)

// The window is small enough to stay in the processor's cache.
const (
	windowSize = 256 << 10
	firstRead  = 8 << 10
)

var windows = sync.Pool{New: func() any { return new([windowSize]byte) }}

// A File is an open segment. What was appended after the segment was listed is not read.
// Positions and Size count bytes after decompression.
//
// Its methods give no errors: after a failed read, or the end of its context,
// their results mean nothing, and [File.Close] says why.
type File struct {
	Header     HeaderState
	Compressed bool
	Size       int64
	// Progress, if set, is called after each read with the number of bytes that it took from the disk.
	Progress func(bytes int64)

	ctx      context.Context
	file     *os.File
	diskSize int64
	data     io.ReaderAt // the edited file, or its frames if it is compressed
	err      error

	buffer *[windowSize]byte
	window []byte // the bytes from start on
	start  int64
	ahead  int64 // the size of the last read, which grows during sequential reading
}

// Open opens the segment as it would be after an edit. The zero Edit changes nothing.
func (s Segment) Open(ctx context.Context, edit Edit) (*File, error) {
	file, info, err := raw.Open(s.Path)
	if err != nil {
		return nil, err
	}
	f := &File{ctx: ctx, file: file, diskSize: info.Size(), buffer: windows.Get().(*[windowSize]byte)}
	f.data, f.Size = edited{file, edit}, edit.SizeAfter(info.Size())
	if strings.HasPrefix(string(f.peek(0, 4)), raw.ZstdMagic) {
		frames, err := openFrames(ctx, f.data, f.Size)
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		f.Compressed, f.data, f.Size, f.window = true, frames, frames.size(), nil
	} else {
		f.Size, f.window = edit.SizeAfter(min(s.Size, info.Size())), nil
	}
	switch start := f.peek(0, HeaderSize); {
	case int64(len(start)) < HeaderSize:
		f.Header = HeaderShort
	case string(start[:len(magic)]) != magic:
		f.Header = BadMagic
	case string(start[:len(magic)+2]) != Header[:len(magic)+2]:
		f.Header = OtherFormat
	case f.Compressed && f.frames().badTable:
		f.Header = BadTable
	}
	return f, nil
}

// Read opens the segment for the time of a call.
func (s Segment) Read(ctx context.Context, edit Edit, use func(*File)) error {
	file, err := s.Open(ctx, edit)
	if err != nil {
		return err
	}
	use(file)
	return file.Close()
}

// Close gives the first error that reading met.
func (f *File) Close() error {
	if f.Compressed {
		raw.Decoders.Put(f.frames().decoder)
	}
	windows.Put(f.buffer)
	f.buffer, f.window = nil, nil
	return errors.Join(f.err, f.file.Close())
}

// Start gives the bytes before a position, unpacked.
func (f *File) Start(end int64) io.Reader { return io.NewSectionReader(f.data, 0, end) }

// peek gives the bytes from position on. It gives fewer than atLeast only if
// the file or the window is too small. They are valid until the next call.
func (f *File) peek(position, atLeast int64) []byte {
	if offset := position - f.start; offset >= 0 && offset <= int64(len(f.window))-atLeast {
		return f.window[offset:]
	}
	if f.err == nil {
		f.err = f.ctx.Err()
	}
	if f.err != nil || position < 0 || position >= f.Size {
		return nil
	}
	ahead := int64(firstRead)
	if offset := position - f.start; offset >= 0 && offset <= int64(len(f.window)) {
		if f.start+int64(len(f.window)) == f.Size {
			return f.window[offset:]
		}
		ahead = max(ahead, min(4*f.ahead, windowSize))
	}
	f.ahead = ahead
	n, err := f.data.ReadAt(f.buffer[:min(max(ahead, atLeast), windowSize, f.Size-position)], position)
	if errors.Is(err, io.EOF) { // the file was truncated meanwhile
		f.Size = position + int64(n)
	} else if err != nil {
		f.err = err
	}
	f.window, f.start = f.buffer[:n], position
	if f.Progress != nil && f.Size > 0 {
		f.Progress(int64(float64(n) * float64(f.diskSize) / float64(f.Size)))
	}
	return f.window
}
