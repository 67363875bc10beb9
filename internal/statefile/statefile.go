// Package statefile keeps small JSON files whole through crashes and power cuts.
package statefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cespare/xxhash/v2"

	"sidenote/internal/statefile/bounded"
)

// version is the format of a [File].
const version = 1

// MaxSize bounds what [File.Replace] writes, and so what has to be read.
const MaxSize bounded.Limit = 64 << 20

// A File holds one value between runs. It records which messages were sent,
// so losing it only repeats a message. The zero value keeps nothing.
type File struct {
	Path    string
	staged  []byte
	written uint64 // the hash of what the file holds
}

type content struct {
	Version int `json:"version"`
	Value   any `json:"value"`
}

// Load reads the file into value. A file that does not exist leaves value as it is.
func (f *File) Load(value any) error {
	data, err := bounded.ReadFile(f.Path, MaxSize)
	if f.Path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var raw json.RawMessage
	stored := content{Value: &raw}
	err = cmp.Or(err, json.Unmarshal(data, &stored))
	if err == nil && stored.Version != version {
		err = fmt.Errorf("it has version %d, and this sidenote reads version %d", stored.Version, version)
	}
	if err == nil && raw != nil {
		err = json.Unmarshal(raw, value)
	}
	if err != nil {
		return fmt.Errorf("%s is ignored, so some problems may be told again: %w", f.Path, err)
	}
	return nil
}

// Stage takes a copy of a value, which must be plain data.
func (f *File) Stage(value any) {
	f.staged, _ = json.Marshal(content{version, value}) // plain data cannot fail
}

// Commit writes the value that was staged last.
func (f *File) Commit() error {
	if f.Path == "" || f.staged == nil {
		return nil
	}
	return f.Replace(f.staged)
}

// TemporarySuffix ends the name of a file that is being replaced.
const TemporarySuffix = ".new"

// Replace gives the file this content, unless it has it already. Whenever power fails, it leaves the old content or the
// new one. Its temporary name is fixed, so that crashes leave no litter.
func (f *File) Replace(data []byte) error {
	hash := xxhash.Sum64(data)
	if hash == f.written {
		return nil
	} else if len(data) > int(MaxSize) {
		return fmt.Errorf("%s would be %w", f.Path, MaxSize)
	}
	file, err := os.OpenFile(f.Path+TemporarySuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := cmp.Or(os.Rename(file.Name(), f.Path), SyncFolderOf(f.Path)); err != nil {
		return err
	}
	f.written = hash
	return nil
}

// SyncFolderOf puts a new file's name on disk. Windows cannot do that, which is no failure.
func SyncFolderOf(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
