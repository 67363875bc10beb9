// Package folders lists and searches folders, and notices when they change.
package folders

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Folder is a folder as it was listed. A missing folder is empty.
type Folder struct {
	Path  string
	Info  fs.FileInfo // nil if it cannot be seen
	Names []string    // sorted
	Err   error

	settled bool // whether a further change would give another time stamp
}

// Changed reports whether the folder may have other names by now.
func (f *Folder) Changed() bool {
	info, _ := os.Stat(f.Path) // nil on an error, as in the listing
	if f.Info == nil || info == nil {
		return f.Info != info
	}
	return !f.settled || !os.SameFile(f.Info, info) ||
		!f.Info.ModTime().Equal(info.ModTime()) || f.Info.Mode() != info.Mode()
}

// A Cache keeps folders by their paths. It is for one goroutine.
type Cache map[string]*Folder

// List lists a folder, unless it has not changed since the last time.
func (c Cache) List(dir string) *Folder {
	if old := c[dir]; old != nil && old.Err == nil && !old.Changed() {
		return old
	}
	info, err := os.Stat(dir)
	f := &Folder{Path: dir, Info: info}
	f.settled = err == nil && time.Since(info.ModTime()).Abs() > StampStep(info.ModTime())
	if err == nil && info.IsDir() {
		var entries []fs.DirEntry
		entries, err = os.ReadDir(dir)
		for _, entry := range entries {
			f.Names = append(f.Names, entry.Name())
		}
	}
	if !IsAbsent(err) {
		f.Err = err
	}
	c[dir] = f
	return f
}

// StampStep gives by how much a file's time stamp may be behind the clock.
func StampStep(stamp time.Time) time.Duration {
	if stamp.Nanosecond()%int(10*time.Millisecond) == 0 { // a file system with a coarse clock
		return 2 * time.Second
	}
	return 30 * time.Millisecond
}

// IsAbsent reports whether err says that a path leads nowhere.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsGlob reports whether a pattern may match more than itself.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Root gives the folder above a pattern's first wildcard, or the folder of a plain path.
func Root(pattern string) string {
	dir := filepath.Dir(pattern)
	for IsGlob(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// Glob finds the paths that an absolute pattern matches, where "**" stands for any depth of folders. A rotated file
// stands for its log: if the log's path matches, that path is given. Glob also gives the folders that it has listed.
func (c Cache) Glob(pattern string, current func(path string) string) (paths []string, listed []*Folder) {
	var walk func(dir string, parts []string)
	walk = func(dir string, parts []string) {
		part, last := parts[0], len(parts) == 1
		if !last && !IsGlob(part) {
			walk(filepath.Join(dir, part), parts[1:])
			return
		}
		folder := c.List(dir)
		listed = append(listed, folder)
		if part == "**" {
			walk(dir, parts[1:])
		}
		for _, name := range folder.Names {
			path := filepath.Join(dir, name)
			switch {
			case part == "**":
				if info, err := os.Lstat(path); err == nil && info.IsDir() { // links may loop
					walk(path, parts)
				}
			case last && matches(part, filepath.Base(current(path))):
				paths = append(paths, current(path))
			case last && matches(part, name):
				paths = append(paths, path)
			case matches(part, name):
				walk(path, parts[1:])
			}
		}
	}
	if filepath.Base(pattern) == "**" {
		pattern = filepath.Join(pattern, "*")
	}
	root := filepath.VolumeName(pattern) + string(filepath.Separator)
	walk(root, strings.Split(strings.TrimPrefix(pattern, root), string(filepath.Separator)))
	slices.Sort(paths)
	return slices.Compact(paths), listed
}

// matches also accepts a name that equals the pattern, since a file's name may hold a wildcard character.
func matches(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched || pattern == name
}
