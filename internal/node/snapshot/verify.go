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

	"github.com/zeebo/blake3"

	"sidenote/internal/node/internal/raw"
)

// The sizes of what is read.
const (
	hashSize     = 32
	pageDataSize = 65472
	maxPage      = 128 << 10 // larger than any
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
	page     bytes.Buffer
	scratch  [128 << 10]byte
	hasher   *blake3.Hasher
	progress func(int64)
}

var readers = sync.Pool{New: func() any { return &reader{hasher: blake3.New()} }}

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
		name := hex.EncodeToString(want[:])
		object := Result{State: Missing, Path: filepath.Join(s.Path, "objects", name[:2], name[2:]), Identity: m.Identity}
		var sum hash
		var rows []byte
		switch r.hasher.Reset(); {
		case denied(object.Path):
		case i < len(m.blobs):
			object.State, err = r.copy(r.hasher, object.Path, maxBlob)
			sum = hash(r.hasher.Sum(nil))
		default:
			r.page.Reset()
			object.State, err = r.copy(&r.page, object.Path, maxPage)
			sum, rows = hashPage(r.hasher, r.page.Bytes())
		}
		if object.State == Sound && sum != want {
			object.State = Damaged
		}
		if object.State != Sound {
			return object, err
		}
		if want == m.modulePage {
			m.Owner = identityAfter(rows, m.Identity)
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

// copy writes at most limit bytes of a file's content, decompressed if need be. With an error, it is Unreadable.
func (r *reader) copy(to io.Writer, path string, limit int64) (State, error) {
	file, info, err := raw.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	} else if err != nil {
		return Unreadable, err
	}
	defer func() { _ = file.Close() }() // it was only read
	defer r.progress(info.Size())
	content, release := raw.Unpack(file)
	defer release()
	if _, err := io.CopyBuffer(to, io.LimitReader(content, limit), r.scratch[:]); err != nil {
		return Unreadable, raw.DiskError(err)
	}
	return Sound, nil
}

// hashPage hashes a page as the node does: its rows first, then its header without the lengths and its own hash.
// The sum is zero, which no manifest asks for, if the data is not of a page's shape.
func hashPage(hasher *blake3.Hasher, data []byte) (sum hash, rows []byte) {
	page := raw.Cursor{Rest: data}
	fixed, bitmap, variable := page.Bytes(6), page.Bytes(8*page.Uint(4)), page.Bytes(8)
	const some, none = 0, 1
	ownHash := page.Uint(1)
	hasHeader := ownHash == none || ownHash == some && len(page.Bytes(page.Uint(4))) == hashSize
	if rows = page.Bytes(page.Uint(4)); !hasHeader || len(rows) != pageDataSize {
		return hash{}, nil
	}
	for _, part := range [][]byte{rows, fixed, bitmap, variable} {
		_, _ = hasher.Write(part) // a hash takes everything
	}
	return hash(hasher.Sum(nil)), rows
}

func (r *reader) manifest(s Snapshot) (manifest, error) {
	path, content := s.ManifestPath(), new(bytes.Buffer)
	state, err := r.copy(content, path, maxManifest+1)
	data := content.Bytes()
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
