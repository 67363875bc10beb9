package node

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"

	"sidenote/internal/node/internal/raw"
)

// Checksum gives what POSIX cksum prints for a file, so that a shell can tell whether it has changed.
// That is the usual CRC-32 with the bits in the other order, over the content and then its size.
func Checksum(ctx context.Context, path string) (sum uint32, size int64, _ error) {
	file, _, err := raw.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = file.Close() }() // it was only read
	sum = ^uint32(0)
	add := func(data []byte) {
		for i, b := range data {
			data[i] = bits.Reverse8(b)
		}
		sum = crc32.Update(sum, crc32.IEEETable, data)
	}
	for buffer := make([]byte, 256<<10); err == nil; {
		var n int
		n, err = file.Read(buffer)
		add(buffer[:n])
		size += int64(n)
		err = cmp.Or(ctx.Err(), err)
	}
	if !errors.Is(err, io.EOF) {
		return 0, 0, err
	}
	for rest := size; rest > 0; rest >>= 8 {
		add([]byte{byte(rest)})
	}
	return bits.Reverse32(sum), size, nil
}
