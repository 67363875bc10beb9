// Package snapshot lists a database's snapshots and checks their hashes, which
// needs no schema. It knows version 0, which every release from 1.0.0 writes.
package snapshot

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidenote/internal/paths"
)

// The endings of the names.
const (
	usableSuffix   = ".snapshot_dir"
	invalidSuffix  = ".invalid_snapshot"
	lockSuffix     = ".lock"
	manifestSuffix = ".snapshot_bsatn"
)

// A Snapshot is a folder that holds a database's state after one transaction.
type Snapshot struct {
	Path        string
	Transaction uint64
	// Invalid is set if the node has renamed it and will not use it again. It may still be sound.
	Invalid bool
	// Locked is set while it is written or compressed, and stays so if that was cut short.
	Locked bool
}

// Name gives the folder name of the snapshot of a transaction.
func Name(transaction uint64) string { return fmt.Sprintf("%020d%s", transaction, usableSuffix) }

// ManifestPath is the file that lists its objects.
func (s Snapshot) ManifestPath() string {
	return filepath.Join(s.Path, fmt.Sprintf("%020d%s", s.Transaction, manifestSuffix))
}

// LockPath is the file that makes it Locked.
func (s Snapshot) LockPath() string { return strings.TrimSuffix(s.Path, usableSuffix) + lockSuffix }

// Written gives the time at which it was taken, or zero if it is gone. Compression and some copies renew
// the times of some of its parts, so the oldest counts.
func (s Snapshot) Written() (at time.Time) {
	for _, part := range []string{s.Path, filepath.Join(s.Path, "objects"), s.ManifestPath()} {
		if modified := paths.Modified(part); at.IsZero() || !modified.IsZero() && modified.Before(at) {
			at = modified
		}
	}
	return at
}

// InvalidPath is the path to which the node renames a snapshot to mark it invalid.
func (s Snapshot) InvalidPath() string {
	return strings.TrimSuffix(s.Path, usableSuffix) + invalidSuffix
}

// List gives the snapshots in dir, oldest first.
func List(dir string) (snapshots []Snapshot, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		digits := strings.TrimSuffix(entry.Name(), suffix)
		transaction, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || len(digits) != 20 || suffix != usableSuffix && suffix != invalidSuffix {
			continue
		}
		_, locked := slices.BinarySearchFunc(entries, digits+lockSuffix, func(e fs.DirEntry, name string) int {
			return cmp.Compare(e.Name(), name)
		})
		path := dir + string(filepath.Separator) + entry.Name()
		snapshots = append(snapshots, Snapshot{path, transaction, suffix == invalidSuffix, locked})
	}
	return snapshots, nil
}
