package raw

import (
	"bufio"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ZstdMagic begins a compressed file.
const ZstdMagic = "\x28\xb5\x2f\xfd"

// Decoders holds values of *zstd.Decoder, which are costly to make. They have no goroutines, and need no closing.
var Decoders = sync.Pool{New: func() any {
	const maxWindow = 16 << 20
	// Only a bad option is an error.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	return decoder
}}

// Unpack gives some content, decompressed if it is compressed. Call release when it has been read.
func Unpack(content io.Reader) (_ io.Reader, release func()) {
	buffered := bufio.NewReaderSize(content, len(ZstdMagic))
	if start, _ := buffered.Peek(len(ZstdMagic)); string(start) != ZstdMagic { // the next read meets any error again
		return buffered, func() {}
	}
	decoder := Decoders.Get().(*zstd.Decoder)
	_ = decoder.Reset(buffered) // it fails only once it is closed
	return decoder, func() { Decoders.Put(decoder) }
}
