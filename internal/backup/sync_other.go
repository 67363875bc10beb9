//go:build !linux

package backup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// syncTree makes the files below a folder last through a power cut. It passes over those that may not be written.
func syncTree(path string) error {
	return filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		if file, openErr := os.OpenFile(path, os.O_WRONLY, 0); openErr == nil {
			return errors.Join(file.Sync(), file.Close())
		}
		return err
	})
}
