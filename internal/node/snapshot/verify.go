package snapshot

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"sidenote/internal/node/internal/raw"
)

// The sizes of what is read.
const (
	hashSize     = 32
	pageDataSize = 65472
	bufferSize   = 128 << 10 // larger than any page
	// maxManifest is enough for a database of 128 GiB.
	maxManifest = 64 << 20
	maxBlob     = 4 << 30
)

// moduleTable is the id of st_module, whose one row begins with the identities of the database and of its owner.
const moduleTable = 6

// A State is what reading a snapshot showed.
type State int

// The states.
const (
	Sound State = iota
	// Unfinished has no manifest, which is written last.
	Unfinished
	// Missing lacks an object, or has a file that may not be read.
	Missing
	// Unreadable has a file that does not unpack, or a manifest too short for its hash. The node leaves it in place.
	Unreadable
	// Damaged has a file that fails its hash. The node marks it invalid.
	Damaged
	// OtherFormat has a sound manifest of an unknown version.
	OtherFormat
)

// A Result is the state of a snapshot.
type Result struct {
	State State
	// Path is the first file at fault.
	Path string
	// Identity is that of its database, if its manifest is sound.
	Identity string
	// Owner is the identity of that database's owner, if the snapshot is sound and names one.
	Owner string
}

type hash = [hashSize]byte

type manifest struct {
	Result
	blobs, pages []hash
	modulePage   hash // the first page of st_module
}

// A reader has the buffers for reading a snapshot. Readers are pooled, since a node may have thousands of snapshots.
type reader struct {
	buffer   []byte
	hasher   *blake3.Hasher
	progress func(int64)
	rows     []byte // of the page that was hashed last
}

var readers = sync.Pool{New: func() any {
	return &reader{buffer: make([]byte, bufferSize), hasher: blake3.New()}
}}

// Identify reads only the manifest.
func (s Snapshot) Identify() (Result, error) {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.progress = func(int64) {}
	m, err := r.manifest(s)
	return m.Result, err
}

// Verify checks the manifest and every object, and tells progress of the bytes that it has read.
// denied says whether the node may not read a file.
// An error means that something could not be read, which says nothing about the snapshot.
func (s Snapshot) Verify(ctx context.Context, denied func(path string) bool, progress func(int64)) (Result, error) {
	if denied(s.ManifestPath()) {
		return Result{State: Missing, Path: s.ManifestPath()}, nil
	}
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.progress = progress
	m, err := r.manifest(s)
	if err != nil || m.State != Sound {
		return m.Result, err
	}
	for i, want := range append(m.blobs, m.pages...) {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		hashOf, name := r.hashPage, hex.EncodeToString(want[:])
		if i < len(m.blobs) {
			hashOf = r.hashBlob
		}
		path := filepath.Join(s.Path, "objects", name[:2], name[2:])
		failed := Result{State: Missing, Path: path, Identity: m.Identity}
		if denied(path) {
			return failed, nil
		}
		r.hasher.Reset()
		failed.State, err = r.read(path, hashOf)
		if failed.State == Sound && hash(r.hasher.Sum(nil)) != want {
			failed.State = Damaged
		}
		if err != nil || failed.State != Sound {
			return failed, err
		}
		if i >= len(m.blobs) && want == m.modulePage {
			m.Owner = identityAfter(r.rows, m.Identity)
		}
	}
	return m.Result, nil
}

// identityAfter gives the identity that follows another in some rows, or "".
func identityAfter(rows []byte, identity string) string {
	stored, _ := hex.DecodeString(identity) // it was made from bytes
	slices.Reverse(stored)
	_, rest, _ := bytes.Cut(rows, stored)
	return (&raw.Cursor{Rest: rest}).Identity()
}

// read hands a file to use, decompressed if need be. The state is Sound if use returns no error.
func (r *reader) read(path string, use func(io.Reader) error) (State, error) {
	file, info, err := raw.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	} else if err != nil {
		return Unreadable, err
	}
	defer func() { _ = file.Close() }() // it was only read
	defer r.progress(info.Size())
	var content io.Reader = file
	if n, _ := file.ReadAt(r.buffer[:4], 0); string(r.buffer[:n]) == raw.ZstdMagic { // use meets any error again
		decoder := raw.Decoders.Get().(*zstd.Decoder)
		defer raw.Decoders.Put(decoder)
		content, err = decoder, decoder.Reset(file)
	}
	if err == nil {
		err = use(content)
	}
	switch {
	case errors.Is(err, errShape):
		return Damaged, nil
	case err != nil:
		return Unreadable, raw.DiskError(err)
	}
	return Sound, nil
}

func (r *reader) hashBlob(content io.Reader) error {
	_, err := io.CopyBuffer(r.hasher, io.LimitReader(content, maxBlob), r.buffer)
	return err
}

var errShape = errors.New("not of a page's shape")

// hashPage hashes a page as the node does: its rows first, then its header without the lengths and its own hash.
func (r *reader) hashPage(content io.Reader) error {
	data := bytes.NewBuffer(r.buffer[:0])
	if _, err := data.ReadFrom(io.LimitReader(content, bufferSize-bytes.MinRead)); err != nil {
		return err
	}
	page := raw.Cursor{Rest: data.Bytes()}
	fixed, bitmap, variable := page.Bytes(6), page.Bytes(8*page.Uint(4)), page.Bytes(8)
	const some, none = 0, 1
	ownHash := page.Uint(1)
	if ownHash > none || ownHash == some && len(page.Bytes(page.Uint(4))) != hashSize {
		return errShape
	}
	r.rows = page.Bytes(page.Uint(4))
	if len(r.rows) != pageDataSize {
		return errShape
	}
	for _, part := range [][]byte{r.rows, fixed, bitmap, variable} {
		_, _ = r.hasher.Write(part) // a hash takes everything
	}
	return nil
}

func (r *reader) manifest(s Snapshot) (manifest, error) {
	var data []byte
	path := s.ManifestPath()
	state, err := r.read(path, func(content io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(content, maxManifest+1))
		return err
	})
	switch {
	case state == Missing:
		return manifest{Result: Result{State: Unfinished, Path: path}}, nil
	case err != nil:
		return manifest{}, err
	case len(data) > maxManifest:
		return manifest{}, &fs.PathError{Op: "read", Path: path, Err: raw.ErrTooLarge}
	case state != Sound || len(data) < hashSize:
		return manifest{Result: Result{State: Unreadable, Path: path}}, nil
	case blake3.Sum256(data[hashSize:]) != hash(data):
		return manifest{Result: Result{State: Damaged, Path: path}}, nil
	}
	m, ok := parseManifest(data[hashSize:])
	if !ok {
		return manifest{Result: Result{State: OtherFormat, Path: path}}, nil
	}
	return m, nil
}

func parseManifest(data []byte) (m manifest, ok bool) {
	c := raw.Cursor{Rest: data}
	array := func(size uint64) []byte { return c.Bytes(size * c.Uint(4)) }
	hashes := func(list []hash) []hash {
		if h := array(1); len(h) != hashSize {
			c.Short = true
		} else if hash(h) != (hash{}) { // zeros stand for an absent page
			list = append(list, hash(h))
		}
		return list
	}
	if !bytes.Equal(array(1), []byte("txyz")) || c.Uint(1) != 0 {
		return m, false
	}
	m.Identity = c.Identity()
	c.Bytes(8) // the replica
	array(2)   // the module ABI
	c.Bytes(8) // the transaction
	for blobs := c.Uint(4); blobs > 0 && !c.Short; blobs-- {
		m.blobs = hashes(m.blobs)
		c.Bytes(4) // its uses
	}
	for tables := c.Uint(4); tables > 0 && !c.Short; tables-- {
		id, first := c.Uint(4), len(m.pages)
		for pages := c.Uint(4); pages > 0 && !c.Short; pages-- {
			m.pages = hashes(m.pages)
		}
		if id == moduleTable && len(m.pages) > first {
			m.modulePage = m.pages[first]
		}
	}
	return m, !c.Short
}
