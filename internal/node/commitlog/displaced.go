package commitlog

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"sidenote/internal/node/internal/raw"
)

// FirstCommit gives the sound commit with which a displaced segment begins, if it is one. The file may be packed.
func (s Segment) FirstCommit() (_ Commit, ok bool) {
	file, _, err := raw.Open(s.Path)
	if err != nil {
		return Commit{}, false
	}
	defer func() { _ = file.Close() }() // it was only read
	content := bufio.NewReader(file)
	switch filepath.Ext(s.Path) {
	case ".gz":
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return Commit{}, false
		}
		content.Reset(unpacked)
	case ".bz2":
		content.Reset(bzip2.NewReader(file))
	case ".xz": // which only the recovery can unpack
		return Commit{First: s.First}, !strings.HasSuffix(s.Path, ".tar.xz")
	}
	for range 2 { // the node may have compressed it before something else did
		if start, _ := content.Peek(4); string(start) == raw.ZstdMagic {
			decoder := raw.Decoders.Get().(*zstd.Decoder)
			defer raw.Decoders.Put(decoder)
			_ = decoder.Reset(content) // the next read meets any error
			content = bufio.NewReader(decoder)
		}
	}
	start, _ := content.Peek(int(HeaderSize) + CommitHeaderSize)
	if len(start) < int(HeaderSize)+CommitHeaderSize || !bytes.HasPrefix(start, []byte(magic)) {
		return Commit{}, false
	}
	c, computed := parseHeader(start[HeaderSize:], HeaderSize), crc32.New(castagnoli)
	_, _ = content.Discard(int(HeaderSize))
	_, _ = io.CopyN(computed, content, c.Size-checksumSize) // if it is short, so is the next read
	err = binary.Read(content, le, &c.Checksum)
	return c, err == nil && c.Checksum == computed.Sum32() && c.First == s.First
}
