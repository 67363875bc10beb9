// Package controldb reads a node's control database, which says which databases
// exist, what they are called and which replica holds each. The node keeps it in
// sled 0.34. This reads sled's log directly, so it needs no lock and writes nothing.
package controldb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sidenote/internal/node/internal/raw"
	"sidenote/internal/text"
)

// maxFileSize bounds the files that are read whole.
const maxFileSize = 64 << 20

// ErrFormat is the error of a control database with other settings than any known release's.
var ErrFormat = errors.New("its conf file names an unknown format")

// A Database is one that the node knows. Identities and hashes are in hex.
type Database struct {
	Identity, Owner string
	// Names are in lower case and sorted. There may be none.
	Names []string
	// Replica is the name of its folder, or "" if no record gives one.
	Replica string
	// Program is the hash of the first module that was published to it.
	Program string
	// Forgotten is set if the next start erases one of its records, because the record lies after damage.
	Forgotten bool
}

// Name gives the first name, or "".
func (d Database) Name() string {
	if len(d.Names) == 0 {
		return ""
	}
	return d.Names[0]
}

// Label gives the first name, or else the start of the identity.
func (d Database) Label() string { return cmp.Or(d.Name(), text.ShortName(d.Identity)) }

// Contents is all that can be read, including the records after any damage.
type Contents struct {
	// Databases are in the order in which they were made.
	Databases []Database
	// Used is set if a database was ever published, even if it was deleted since.
	Used   bool
	Damage []Damage
	// Malformed counts the records that pass their checksum, but have no known shape.
	Malformed int
}

// LogPath is the file that holds the records. The node keeps it locked.
func LogPath(dir string) string { return filepath.Join(dir, "db") }

// OtherFiles lists the files beside the log that a start reads.
func OtherFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Read reports the error
	for _, entry := range entries {
		if entry.Name() == settingsName || isSnapshot(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// BlobsPath is the folder of the records that are too large for the log.
func BlobsPath(dir string) string { return filepath.Join(dir, "blobs") }

const settingsName = "conf"

func isSnapshot(name string) bool {
	return strings.HasPrefix(name, "snap.") && strings.Count(name, ".") == 1
}

// Read reads the control database in dir. If there is none, the error is [fs.ErrNotExist].
func Read(dir string) (*Contents, error) {
	r := replay{dir: dir, pages: pages{}}
	if err := errors.Join(r.readSettings(), r.readRecovered()); err != nil {
		return nil, err
	}
	file, info, err := raw.Open(LogPath(dir))
	if errors.Is(err, fs.ErrNotExist) && r.recovered > 0 {
		return &Contents{Damage: []Damage{{Path: LogPath(dir), Place: InRecovered}}}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if err := r.run(file, info.Size()); err != nil {
		return nil, err
	}
	contents := r.pages.contents()
	contents.Damage = r.damage
	if r.kept != nil {
		replicas := map[string]string{}
		for _, kept := range r.kept.contents().Databases {
			replicas[kept.Identity] = kept.Replica
		}
		for i := range contents.Databases {
			d := &contents.Databases[i]
			d.Forgotten = replicas[d.Identity] != d.Replica
		}
	}
	return contents, nil
}

// readSettings reads the conf file, which sled writes anew if it is missing or nearly empty.
func (r *replay) readSettings() error {
	const settings = "segment_size: 524288\nuse_compression: false\nversion: 0.34\n"
	path := filepath.Join(r.dir, settingsName)
	data, err := raw.ReadFile(path, maxFileSize)
	switch {
	case err != nil || len(data) <= 8 || bytes.HasPrefix(data, []byte(settings)):
		return raw.UnlessMissing(err)
	case checksumFits(data, 4):
		return &fs.PathError{Op: "read", Path: r.dir, Err: ErrFormat}
	}
	r.damage = append(r.damage, Damage{Path: path, Place: InRecovered})
	return nil
}

// readRecovered reads how far the last start got, from the newest of sled's own snapshots.
func (r *replay) readRecovered() error {
	entries, err := os.ReadDir(r.dir)
	for _, entry := range slices.Backward(entries) {
		if !isSnapshot(entry.Name()) {
			continue
		}
		path := filepath.Join(r.dir, entry.Name())
		data, err := raw.ReadFile(path, maxFileSize)
		switch {
		case err != nil:
			return raw.UnlessMissing(err) // a start may just have replaced it
		case checksumFits(data, 12):
			r.recovered = max(0, int64(binary.LittleEndian.Uint64(data))-1)
		default:
			r.damage = append(r.damage, Damage{Path: path, Place: InRecovered})
		}
		break
	}
	return err
}

// checksumFits reports whether the last four bytes are the CRC of all that precedes the trailer.
func checksumFits(data []byte, trailer int) bool {
	return len(data) > trailer &&
		crc32.ChecksumIEEE(data[:len(data)-trailer]) == binary.LittleEndian.Uint32(data[len(data)-4:])
}

func (p pages) contents() *Contents {
	databases, replicas := p.tree("database"), p.tree("replica")
	contents := &Contents{Used: replicas != nil}
	wellFormed := func(c raw.Cursor) bool {
		if c.Short {
			contents.Malformed++
		}
		return !c.Short
	}
	names := map[string][]string{}
	for name, value := range p.tree("dns") {
		c := raw.Cursor{Rest: value}
		if identity := c.Identity(); wellFormed(c) {
			names[identity] = append(names[identity], name)
		}
	}
	leaders := map[uint64]string{}
	for _, key := range slices.Sorted(maps.Keys(replicas)) {
		c := raw.Cursor{Rest: replicas[key]}
		id, database, _, leader := c.Uint(8), c.Uint(8), c.Uint(8), c.Uint(1)
		if wellFormed(c) && leader != 0 {
			leaders[database] = cmp.Or(leaders[database], strconv.FormatUint(id, 10))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(databases)) {
		c := raw.Cursor{Rest: databases[key]}
		d := Database{Replica: leaders[c.Uint(8)], Identity: c.Identity(), Owner: c.Identity()}
		c.Bytes(1) // the module's language
		d.Program, d.Names = hex.EncodeToString(c.Bytes(32)), slices.Sorted(slices.Values(names[d.Identity]))
		if wellFormed(c) {
			contents.Databases = append(contents.Databases, d)
		}
	}
	return contents
}
