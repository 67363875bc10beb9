package commitlog

import (
	"compress/bzip2"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"

	"sidenote/internal/node/internal/raw"
)

// FirstCommit gives the sound commit with which a displaced segment begins, if it is one. The file may be packed.
func (s Segment) FirstCommit() (_ Commit, ok bool) {
	file, _, err := raw.Open(s.Path)
	if err != nil {
		return Commit{}, false
	}
	defer func() { _ = file.Close() }() // it was only read
	var content io.Reader = file
	switch filepath.Ext(s.Path) {
	case ".gz":
		if content, err = gzip.NewReader(file); err != nil {
			return Commit{}, false
		}
	case ".bz2":
		content = bzip2.NewReader(file)
	case ".xz": // which only the recovery can unpack
		return Commit{First: s.First}, !strings.HasSuffix(s.Path, ".tar.xz")
	}
	for range 2 { // the node may have compressed it before something else did
		unpacked, release := raw.Unpack(content)
		defer release()
		content = unpacked
	}
	start := make([]byte, HeaderSize+CommitHeaderSize)
	if _, err := io.ReadFull(content, start); err != nil || string(start[:len(magic)]) != magic {
		return Commit{}, false
	}
	c, computed := parseHeader(start[HeaderSize:], HeaderSize), crc32.New(castagnoli)
	_, _ = computed.Write(start[HeaderSize:])
	_, _ = io.CopyN(computed, content, c.Size-framingSize) // if it is short, so is the next read
	err = binary.Read(content, le, &c.Checksum)
	return c, err == nil && c.Checksum == computed.Sum32() && c.First == s.First
}
