package sources

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// notLogs are files that people hand over for logs, by the bytes that mark them.
var notLogs = []struct {
	offset       int
	magic, cause string
}{
	{0, "LPKSHHRH", "this is a binary journal: give its folder to --journal-dir"},
	{0, "(ds)^2", "this is a commitlog segment, not a log: " +
		"give the data directory, or logs/spacetime-standalone.log in it"},
	{0, "\x00asm", "this is a WebAssembly module, not a log"},
	{0, "\x7fELF", "this is a program, not a log"},
	{0, "PK\x03\x04", "this is a zip archive: unpack it and give the folder"},
	{257, "ustar", "this is a tar archive: unpack it and give the folder"},
	{0, "\xfd7zXZ\x00", "xz is not supported: pipe it through `xzcat`"},
	{0, "7z\xbc\xaf", "this is a 7z archive: unpack it and give the folder"},
	{0, gzipMagic, "this is compressed twice: pipe it through `zcat` or `zstdcat`"},
	{0, zstdMagic, "this is compressed twice: pipe it through `zcat` or `zstdcat`"},
	{0, "\xff\xfe\x00\x00", "UTF-32 is not supported: save it as UTF-8"},
	{4, "1AY&SY", "bzip2 is not supported: pipe it through `bzcat`"},
}

// openText gives a stored log's text: unpacked if it is gzip or zstd, and as
// UTF-8. Closing it leaves stored open.
func openText(stored io.Reader) (io.ReadCloser, error) {
	r, start := peek(stored)
	unpacked := io.NopCloser(r)
	switch {
	case strings.HasPrefix(start, gzipMagic):
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		unpacked = unzipped
		r, start = peek(unpacked)
	case strings.HasPrefix(start, zstdMagic):
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		unpacked = decoder.IOReadCloser()
		r, start = peek(unpacked)
	}
	for _, kind := range notLogs {
		if strings.HasPrefix(start[min(kind.offset, len(start)):], kind.magic) {
			return nil, errors.Join(errors.New(kind.cause), unpacked.Close())
		}
	}
	// UTF-8 goes around the decoder, which would copy it twice and shift its offsets.
	if strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff") {
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	return struct {
		io.Reader
		io.Closer
	}{r, unpacked}, nil
}

// peek gives r's first bytes, waiting only for as many as a magic number has, and a reader that still has them.
func peek(r io.Reader) (io.Reader, string) {
	buffered := bufio.NewReader(r)
	_, err := buffered.Peek(len(zstdMagic))
	start, _ := buffered.Peek(buffered.Buffered())
	if err != nil {
		return io.MultiReader(strings.NewReader(string(start)), failedReader{err}), string(start)
	}
	return buffered, string(start)
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }
