// Package paths answers small questions about the file system.
package paths

import (
	"cmp"
	"os"
	"path/filepath"
	"time"
)

// Exists reports whether something can be found at a path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Absolute keeps the path as it is where there is no working directory.
func Absolute(path string) string {
	if resolved, err := filepath.Abs(path); err == nil {
		return resolved
	}
	return path
}

// Real is [Absolute] without symbolic links, as far as the path exists.
func Real(path string) string {
	path = Absolute(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(Real(filepath.Dir(path)), filepath.Base(path))
}

// Within reports whether a path is a folder, or lies in it.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(Real(folder), Real(path))
	return err == nil && filepath.IsLocal(relative)
}

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Modified gives the time of a file's last change, or zero if it cannot be seen.
func Modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
