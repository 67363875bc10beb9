// Package statefile keeps small JSON files whole through crashes and power cuts.
package statefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"sidenote/internal/statefile/bounded"
)

// version is the format of a [File].
const version = 1

// MaxSize bounds what [Replace] writes, and so what has to be read.
const MaxSize bounded.Limit = 64 << 20

// A File holds one value between runs. It records which messages were sent,
// so losing it only repeats a message. The zero value keeps nothing.
type File struct {
	Path            string
	staged, written []byte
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

// Commit writes the value that was staged last, unless the file has it already.
func (f *File) Commit() error {
	if f.Path == "" || bytes.Equal(f.staged, f.written) {
		return nil
	}
	err := Replace(f.Path, f.staged)
	if err == nil {
		f.written = f.staged
	}
	return err
}

// TemporarySuffix ends the name of a file that is being replaced.
const TemporarySuffix = ".new"

// Replace leaves the old content or the new one, whenever power fails. Its
// temporary name is fixed, so that crashes leave no litter.
func Replace(path string, pieces ...[]byte) error {
	size := 0
	for _, piece := range pieces {
		if size += len(piece); size > int(MaxSize) {
			return fmt.Errorf("%s would be %w", path, MaxSize)
		}
	}
	file, err := os.OpenFile(path+TemporarySuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		_, err = file.Write(pieces[i])
	}
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil || runtime.GOOS == "windows" { // which cannot sync a folder
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
