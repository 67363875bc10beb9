package logfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/rotation"
)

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
func (s *Set) rotationsOf(path string) []string {
	names, err := s.Folders.List(filepath.Dir(path))
	if err != nil {
		s.Warn(err)
	}
	return rotation.Of(path, names)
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
