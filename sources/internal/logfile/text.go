package logfile

import (
	"bufio"
	"bytes"
	"cmp"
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

// OpenText gives a stored log's text: unpacked if it is gzip or zstd, and as UTF-8.
func OpenText(stored io.Reader) (io.Reader, error) {
	text, start, err := peek(stored)
	switch {
	case strings.HasPrefix(start, gzipMagic):
		text, err = gzip.NewReader(text)
	case strings.HasPrefix(start, zstdMagic):
		text, err = zstd.NewReader(text, zstd.WithDecoderConcurrency(1)) // so it has no goroutine to be closed
	}
	if err != nil {
		return nil, err
	}
	text, start, err = peek(text)
	// UTF-8 goes around the decoder, which would copy it twice and shift its offsets.
	if isUTF16(start) {
		text = transform.NewReader(text, unicode.BOMOverride(transform.Nop))
	}
	return text, cmp.Or(err, whyNoLog(start))
}

func isUTF16(start string) bool {
	return strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")
}

// whyNoLog gives nil if a text may be a log.
func whyNoLog(start string) error {
	for _, kind := range notLogs {
		if strings.HasPrefix(start[min(kind.offset, len(start)):], kind.magic) {
			return errors.New(kind.cause)
		}
	}
	return nil
}

// peek gives r's first bytes, waiting only for as many as a magic number has, and a reader that still has them.
func peek(r io.Reader) (io.Reader, string, error) {
	buffered := bufio.NewReader(r)
	_, err := buffered.Peek(len(zstdMagic)) // a socket gives its error only once
	start, _ := buffered.Peek(buffered.Buffered())
	if errors.Is(err, io.EOF) { // a terminal or a FIFO would go on after its end
		return bytes.NewReader(start), string(start), nil
	}
	return buffered, string(start), err
}
