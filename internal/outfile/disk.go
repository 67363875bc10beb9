package outfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// IsDiskFull reports whether a write failed for lack of space or quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Sync puts a file's data on disk. A pipe, a terminal and some file systems
// cannot do that, which is no failure.
func Sync(file *os.File) error {
	if !isRegular(file) {
		return nil
	}
	err := file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// syncFolderOf puts a new file's name on disk, where the system and the folder's mode allow it.
func syncFolderOf(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// isRegular is also true if the file cannot be examined, so that its failed writes are retried.
func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode().IsRegular()
}
