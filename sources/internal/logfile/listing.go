package logfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/rotation"
)

// A listedFile is a file that may hold a part of the log.
type listedFile struct {
	path string
	info fs.FileInfo
	rank int // its place in the listing
	// live is set for the file at the log's own path.
	live bool
	// otherName is set if rotation gives no such name. The file then counts only if it holds a known part.
	otherName bool
}

// A stamp tells whether a file has changed, without opening it. A rename keeps it.
type stamp struct {
	Size int64 `json:"size"`
	Time int64 `json:"time"`
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// FolderID gives a number that changes when a copy or a mount replaces the folder. It is 0 if there is no folder.
func FolderID(dir string) uint64 {
	info, err := os.Stat(dir)
	if err != nil {
		return 0
	}
	return max(1, inodeOf(info)+uint64(paths.Born(dir)))
}

// list gives the log's files: the rotated files, oldest first, then known files under other names, then the live file.
// An error means that files may be missing from the list.
func (l *Log) list() (files []listedFile, err error) {
	live, namedAfter := l.resolve()
	listed := map[string]bool{live.path: true}
	add := func(f listedFile) {
		l.set.OnProgress()
		var statErr error
		if f.info == nil {
			f.info, statErr = os.Stat(f.path)
		}
		switch {
		case folders.IsAbsent(statErr):
		case statErr != nil:
			err = statErr
		case f.info.Mode().IsRegular():
			f.rank, listed[f.path] = len(files), true
			files = append(files, f)
		case f.live && l.IsPinned():
			l.set.Warn(fmt.Errorf(
				"%s is not a regular file, so it is not read; a FIFO must exist before sidenote starts", l.Info.Path))
		}
	}
	for _, log := range namedAfter {
		folder := l.set.Folders.List(filepath.Dir(log))
		l.set.warn(folder.Err)
		for _, path := range rotation.Of(log, folder.Names) {
			if !listed[path] {
				add(listedFile{path: path})
			}
		}
	}
	for _, p := range l.parts {
		if !listed[p.Path] {
			add(listedFile{path: p.Path, otherName: true})
		}
	}
	if live.path != "" {
		add(live)
	}
	return files, err
}

// resolve gives the live file, and the paths that rotated files are named after: the log's own, and its target if it is
// a link.
func (l *Log) resolve() (live listedFile, namedAfter []string) {
	live, namedAfter = listedFile{path: l.Info.Path, live: true}, []string{l.Info.Path}
	if info, err := os.Lstat(l.Info.Path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
		live.info = info
		return live, namedAfter
	}
	switch target, err := filepath.EvalSymlinks(l.Info.Path); {
	case err != nil, target == l.Info.Path:
		return live, namedAfter
	case l.set.Logs[target] != nil: // that log reads it
		return listedFile{}, namedAfter
	default:
		return listedFile{path: target, live: true}, append(namedAfter, target)
	}
}

// liveFile gives the file that is being written, or nil if the listing has none.
func liveFile(files []listedFile) *listedFile {
	if n := len(files); n > 0 && files[n-1].live {
		return &files[n-1]
	}
	return nil
}

func sameFiles(a, b []listedFile) bool {
	return slices.EqualFunc(a, b, func(a, b listedFile) bool {
		return a.path == b.path && a.live == b.live && os.SameFile(a.info, b.info)
	})
}

// changed reports whether anything but the growth of an open file has happened since the last rescan.
func (l *Log) changed(listed, now []listedFile) bool {
	if !sameFiles(listed, now) {
		return true
	}
	for i, f := range now {
		if stampOf(f.info) != stampOf(listed[i].info) && l.partHolding(f.info) == nil {
			return true
		}
	}
	return false
}

// partHolding gives the part that has this file open.
func (l *Log) partHolding(info fs.FileInfo) *part {
	for _, p := range l.parts {
		if p.file != nil && os.SameFile(p.file.info, info) {
			return p
		}
	}
	return nil
}

const (
	// A log with more than manyFiles files is listed less often: the pause is listTimePerFile times the number of
	// files, unless the folder or the live file changes. So idling costs the same for any number of files.
	manyFiles       = 32
	listTimePerFile = 10 * time.Millisecond
)

// mayPutOffListing reports whether a log with many files seems unchanged at a glance.
func (l *Log) mayPutOffListing(now time.Time) bool {
	n := len(l.listed)
	if n <= manyFiles || now.Sub(l.listedAt) > time.Duration(n)*listTimePerFile || l.folder.Changed() {
		return false
	}
	live, _ := l.resolve()
	return live.info != nil && !l.changed(l.listed[n-1:], []listedFile{live})
}
