// Package nodetest builds data directories for tests, damages them, and stands in for the node that holds one.
// It writes the formats with code of its own, so that it also tests the readers.
//
//	n := nodetest.New(t)
//	shop := n.Publish("shop").Write(100)
//	shop.FlipBit(40)
package nodetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sidenote/internal/node"
)

// Epoch is the time of every database's transaction 0. Each later one is a second later.
var Epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// A Node is the data directory of a stopped node.
type Node struct {
	Dir node.Dir
	// Control writes its control database.
	Control *Sled

	t      testing.TB
	nextID uint64
	// SchemasFirst makes new logs begin as those of 2.14.0 do, with the module in transaction 1.
	SchemasFirst bool
}

// New makes the directory of a 2.8.3 node without databases.
func New(t testing.TB) *Node { return NewAt(t, filepath.Join(t.TempDir(), "node")) }

// NewAt is [New] at a given path.
func NewAt(t testing.TB, path string) *Node {
	n := &Node{Dir: node.Dir(path), t: t}
	n.Control = &Sled{t: t, dir: n.Dir.ControlDB()}
	n.Control.create()
	n.SetVersion("2.8.3")
	WriteFile(t, n.Dir.Config(), "[logs]\ndirectives = [\"spacetimedb=debug\"]\n")
	return n
}

// SetVersion records the version that has run here.
func (n *Node) SetVersion(version string) {
	WriteFile(n.t, n.Dir.Metadata(), fmt.Sprintf("version = %q\nedition = \"standalone\"\n", version))
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// WriteFile writes a file, and makes its folder.
func WriteFile[T string | []byte](t testing.TB, path string, content T) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

// ReadFile reads a file that must be there.
func ReadFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// Overwrite puts bytes at a position in a file, which it makes if need be.
func Overwrite(t testing.TB, path string, position int64, data []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	must(t, err)
	_, err = file.WriteAt(data, position)
	must(t, err)
	must(t, file.Close())
}

// Append adds bytes to the end of a file.
func Append(t testing.TB, path string, data []byte) {
	info, err := os.Stat(path)
	must(t, err)
	Overwrite(t, path, info.Size(), data)
}

// Flip inverts one bit of a file.
func Flip(t testing.TB, path string, position int64, bit int) {
	Overwrite(t, path, position, []byte{ReadFile(t, path)[position] ^ 1<<bit})
}

// Remove deletes files and folders.
func Remove(t testing.TB, paths ...string) {
	for _, path := range paths {
		must(t, os.RemoveAll(path))
	}
}
