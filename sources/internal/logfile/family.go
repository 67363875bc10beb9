package logfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sidenote/sources/internal/folders"
)

// rotated matches what rotation adds to a name: a number or a date, and a compressor's extension.
var rotated = regexp.MustCompile(`^(?:\.(\d{1,4})|[-._]\d{4}[-._T:\d]*\d|\.old)?(?:\.gz|\.zst)?$`)

// Stem gives the name that a rotated file had while it was written, and any other name as it is.
func Stem(name string) string {
	for i := 1; i < len(name); i++ {
		if strings.IndexByte("-._", name[i]) >= 0 && rotated.MatchString(name[i:]) {
			return name[:i]
		}
	}
	return name
}

// An entry is a file that may hold a part of the log.
type entry struct {
	path string
	info fs.FileInfo
	// live is the file at the log's own path. A stray has a name that is not the
	// log's, so it counts only if it holds a part that is already known.
	live, stray bool
}

// A stamp tells whether a file has changed, without opening it. A rename keeps it.
type stamp struct {
	Size int64 `json:"size"`
	Time int64 `json:"time"`
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// family lists the log's files, oldest first. Its error means that some may be missing.
func (l *Log) family() (entries []entry, err error) {
	add := func(e entry) {
		var statErr error
		if e.info == nil {
			e.info, statErr = os.Stat(e.path)
		}
		if statErr != nil && !folders.IsAbsent(statErr) {
			err = statErr
		}
		if statErr == nil && e.info.Mode().IsRegular() {
			entries = append(entries, e)
		} else if statErr == nil && e.live && l.pinned {
			l.set.Warn(fmt.Errorf("%s is not a regular file, so it is not read; a FIFO must exist before sidenote starts", l.path))
		}
	}
	live, names := entry{path: l.path, live: true}, []string{l.path}
	if info, err := os.Lstat(l.path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		live.info = info
	} else if target, err := filepath.EvalSymlinks(l.path); err == nil {
		live.path, names = target, append(names, target)
	}
	if live.path != l.path && l.set.logs[live.path] != nil { // that log reads it
		live.path, names = "", names[:1]
	}
	for _, name := range names {
		for _, path := range l.set.rotationsOf(name) {
			if path != live.path {
				add(entry{path: path})
			}
		}
	}
	for _, p := range l.parts {
		if p.Path != live.path && !slices.ContainsFunc(entries, func(e entry) bool { return e.path == p.Path }) {
			add(entry{path: p.Path, stray: true})
		}
	}
	if live.path != "" {
		add(live)
	}
	return entries, err
}

// rotationsOf lists a path's rotated files, oldest first.
func (s *Set) rotationsOf(path string) (paths []string) {
	dir, stem := filepath.Dir(path), filepath.Base(path)
	names, err := s.Folders.List(dir)
	if err != nil {
		s.Warn(err)
	}
	numbers := map[string]int{}
	first, _ := slices.BinarySearch(names, stem+"\x00")
	for _, name := range names[first:] {
		suffix, ok := strings.CutPrefix(name, stem)
		if !ok {
			break
		}
		match := rotated.FindStringSubmatch(suffix)
		if match == nil {
			continue
		}
		path := filepath.Join(dir, name)
		if numbers[path], err = strconv.Atoi(match[1]); err != nil {
			numbers[path] = 1 << 30 // dates come first, in the order of their names
		}
		paths = append(paths, path)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(numbers[b], numbers[a]) })
	return paths
}

func sameFiles(a, b []entry) bool {
	return slices.EqualFunc(a, b, func(a, b entry) bool { return a.path == b.path && a.live == b.live && os.SameFile(a.info, b.info) })
}

// changed reports whether anything but the growth of an open file has happened since the last survey.
func (l *Log) changed(entries []entry) bool {
	if !sameFiles(entries, l.surveyed) {
		return true
	}
	for i, e := range entries {
		if stampOf(e.info) != stampOf(l.surveyed[i].info) && l.holder(e) == nil {
			return true
		}
	}
	return false
}

// holder gives the part that has the entry's file open.
func (l *Log) holder(e entry) *part {
	for _, p := range l.parts {
		if p.file != nil && os.SameFile(p.file.info, e.info) {
			return p
		}
	}
	return nil
}
