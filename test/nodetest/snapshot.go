package nodetest

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"
)

// SnapshotPath is the folder of the snapshot of a transaction.
func (d *Database) SnapshotPath(transaction uint64) string {
	return filepath.Join(d.Path.Snapshots(), fmt.Sprintf("%020d.snapshot_dir", transaction))
}

// Snapshot takes a snapshot of the last transaction, with one blob and one page.
func (d *Database) Snapshot() *Database { return d.SnapshotOf(1) }

// SnapshotOf is [Database.Snapshot] with so many pages. That of a real, new database has eight or more.
func (d *Database) SnapshotOf(pages int) *Database {
	transaction := d.Next - 1
	folder := d.SnapshotPath(transaction)
	array := func(data []byte) []byte { return append(le.AppendUint32(nil, uint32(len(data))), data...) }
	store := func(hash [32]byte, content []byte) []byte {
		name := hex.EncodeToString(hash[:])
		WriteFile(d.n.t, filepath.Join(folder, "objects", name[:2], name[2:]), content)
		return array(hash[:])
	}
	blob := []byte("the module of " + d.Name)
	manifest := slices.Concat(array([]byte("txyz")), []byte{0}, d.stored, le.AppendUint64(nil, d.id+1),
		[]byte{2, 0, 0, 0, 7, 0, 0, 0}, le.AppendUint64(nil, transaction),
		[]byte{1, 0, 0, 0}, store(blake3.Sum256(blob), blob), []byte{1, 0, 0, 0},
		[]byte{1, 0, 0, 0, 6, 0, 0, 0}, le.AppendUint32(nil, uint32(pages)))
	for i := range pages {
		fixed, bitmap, variable, rows := []byte("fixed."), []byte("a bitmap"), []byte("variable"), make([]byte, 65472)
		copy(rows, slices.Concat(d.stored, storedOwner, fmt.Append(nil, transaction, i)))
		hash := blake3.Sum256(slices.Concat(rows, fixed, bitmap, variable))
		page := slices.Concat(fixed, []byte{1, 0, 0, 0}, bitmap, variable, []byte{0}, array(hash[:]), array(rows))
		manifest = append(manifest, store(hash, page)...)
	}
	return d.writeManifest(manifest)
}

func (d *Database) writeManifest(manifest []byte) *Database {
	hash, name := blake3.Sum256(manifest), fmt.Sprintf("%020d.snapshot_bsatn", d.Next-1)
	WriteFile(d.n.t, filepath.Join(d.SnapshotPath(d.Next-1), name), append(hash[:], manifest...))
	d.manifest, d.lastSnapshot = manifest, d.SnapshotPath(d.Next-1)
	return d
}

// SnapshotAgain takes a snapshot whose objects are hard links to those of the last, as for rows that have not changed.
func (d *Database) SnapshotAgain() *Database {
	objects, _ := filepath.Glob(d.lastSnapshot + "/objects/*/*") // the pattern is sound
	for _, object := range objects {
		link := d.SnapshotPath(d.Next-1) + object[len(d.lastSnapshot):]
		must(d.n.t, errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Link(object, link)))
	}
	const transactionAt = 8 + 1 + 32 + 8 + 8
	le.PutUint64(d.manifest[transactionAt:], d.Next-1)
	return d.writeManifest(d.manifest)
}

// files lists those of a snapshot, largest first.
func (d *Database) files(transaction uint64) (paths []string) {
	must(d.n.t, filepath.WalkDir(d.SnapshotPath(transaction), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	slices.SortFunc(paths, func(a, b string) int { return len(ReadFile(d.n.t, b)) - len(ReadFile(d.n.t, a)) })
	return paths
}

// Page is the path of a page of a snapshot that is not compressed.
func (d *Database) Page(transaction uint64) string { return d.files(transaction)[0] }

// CompressSnapshot packs each of its files, as a node does to older ones.
func (d *Database) CompressSnapshot(transaction uint64) {
	for _, path := range d.files(transaction) {
		WriteFile(d.n.t, path, packer.EncodeAll(ReadFile(d.n.t, path), nil))
	}
}

// Invalidate renames a snapshot as a node does when it gives one up.
func (d *Database) Invalidate(transaction uint64) {
	path := d.SnapshotPath(transaction)
	must(d.n.t, os.Rename(path, strings.TrimSuffix(path, "snapshot_dir")+"invalid_snapshot"))
}
