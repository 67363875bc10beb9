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

// A Cache keeps each folder's names for as long as its time stamp stays the same.
// It is for one goroutine.
type Cache struct{ listings map[string]*listing }

type listing struct {
	Info    fs.FileInfo // nil if the folder cannot be seen
	Err     error
	names   []string
	settled bool
}

// List gives a folder's names in order. A missing folder is empty.
func (c *Cache) List(dir string) ([]string, error) {
	l := c.listing(dir)
	return l.names, l.Err
}

func (c *Cache) listing(dir string) *listing {
	info, err := os.Stat(dir)
	old := c.listings[dir]
	if old != nil && old.Err == nil && old.current(info) {
		return old
	}
	l := &listing{Info: info, settled: info == nil || isSettled(info.ModTime())}
	if err == nil && info.IsDir() {
		var entries []fs.DirEntry
		entries, err = os.ReadDir(dir)
		for _, entry := range entries {
			l.names = append(l.names, entry.Name())
		}
	}
	if !IsAbsent(err) {
		l.Err = err
	}
	if c.listings == nil {
		c.listings = map[string]*listing{}
	}
	c.listings[dir] = l
	return l
}

// Clear forgets all listings, so that the listings of deleted folders do not pile up.
func (c *Cache) Clear() { c.listings = nil }

func (l *listing) current(info fs.FileInfo) bool {
	if l.Info == nil || info == nil {
		return l.Info == info
	}
	return l.settled && os.SameFile(l.Info, info) &&
		l.Info.ModTime().Equal(info.ModTime()) && l.Info.Mode() == info.Mode()
}

// isSettled reports whether a further change would give another time stamp.
func isSettled(stamp time.Time) bool { return time.Since(stamp).Abs() > StampStep(stamp) }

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

// A Visit is a folder as a search saw it.
type Visit struct {
	Dir string
	// Last is set if the pattern's last part was looked for in this folder. InGlob is false for a plain path.
	Last, InGlob bool
	*listing
}

// Visit looks at a folder, so that a change can be noticed later.
func (c *Cache) Visit(dir string) Visit { return Visit{Dir: dir, listing: c.listing(dir)} }

// Changed reports whether the search might now find something else.
func (v Visit) Changed() bool {
	info, _ := os.Stat(v.Dir) // nil on an error, as in the listing
	return v.listing == nil || !v.current(info)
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
// stands for its log: if the log's path matches, that path is given.
func (c *Cache) Glob(pattern string, current func(path string) string) (paths []string, visits []Visit) {
	var walk func(dir string, parts []string)
	walk = func(dir string, parts []string) {
		part, last := parts[0], len(parts) == 1
		if !last && !IsGlob(part) {
			walk(filepath.Join(dir, part), parts[1:])
			return
		}
		l := c.listing(dir)
		visits = append(visits, Visit{dir, last, IsGlob(pattern), l})
		if part == "**" {
			walk(dir, parts[1:])
		}
		for _, name := range l.names {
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
	return slices.Compact(paths), visits
}

// matches also accepts a name that equals the pattern, since a file's name may hold a wildcard character.
func matches(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched || pattern == name
}
