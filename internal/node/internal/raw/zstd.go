package raw

import (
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
