package logfile

import (
	"path/filepath"
	"slices"
	"time"
)

// These are a rescan's passes for a log, or its whole folder, that is replaced by
// a copy of itself: by cp -a, by rsync, or by being mounted anew.

// matchCopyOfOpenFile finds out whether the new live file is a copy of an open file that has lost its name. If the copy
// is complete, the part continues in the copy. An earlier copy becomes a new part, which begins where the two files
// differ.
func (s *rescan) matchCopyOfOpenFile() {
	for p, c := range s.alike {
		if !c.live || c.file.packed != nil || p.file == nil || p.file.packed != nil {
			continue
		}
		size := p.limit(s.now)
		if p.file == nil {
			continue
		}
		shared, newFolder := sharedLength(p.file, c.file), s.inNewFolder(p)
		// The same bytes, written anew in the same folder, are no copy: a program has failed in the same way again.
		isRewritten := !newFolder && c.file.size() == size && stampOf(c.file.info) != stampOf(p.file.info)
		switch {
		case shared == size && !isRewritten:
			p.detach()
			s.claim(p, c)
		case newFolder:
			c.alreadyRead = max(c.alreadyRead, shared)
		}
	}
}

// copyPause is how long a copy may stand still before it is taken to be complete.
const copyPause = 2 * time.Second

// copyProgress follows the files that may be unfinished copies.
type copyProgress struct {
	sum           uint64 // of their sizes and inodes, so that a later copy of the same size is a change too
	began, grewAt time.Time
}

// awaitsCopy holds a rescan back while files are being copied into a new folder. Taken too early, half a file would be
// a new part and be read again, and half an archive would count as damaged.
func (s *rescan) awaitsCopy() bool {
	moved := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return !s.inNewFolder(p) })
	var sum uint64
	for _, f := range s.files {
		if len(moved) > 0 && (!f.live || s.isStartOfOne(f.path, moved)) {
			sum += 1 + uint64(f.info.Size()) + inodeOf(f.info)
		}
	}
	progress := &s.copying
	if sum != progress.sum {
		if s.now.Sub(progress.grewAt) >= copyPause {
			progress.began = s.now
		}
		progress.sum, progress.grewAt = sum, s.now
	}
	return sum > 0 && s.now.Sub(progress.grewAt) < copyPause && s.now.Sub(progress.began) < longLinger
}

// inNewFolder is [part.lostItsFolder] for a folder in which there are files.
func (s *rescan) inNewFolder(p *part) bool {
	id := s.folderIDs[filepath.Dir(p.Path)]
	return p.hasText() && p.Folder != 0 && id != 0 && id != p.Folder
}

// isStartOfOne reports whether a file begins like one of the parts, and is not as long yet.
func (s *rescan) isStartOfOne(path string, parts []*part) bool {
	f, err := s.set.openFile(path)
	if err != nil {
		return false
	}
	halfALine := !slices.Contains(f.start, '\n')
	return slices.ContainsFunc(parts, func(p *part) bool {
		whole := p.Seen
		if p.file != nil && p.file.packed == nil {
			whole = max(whole, p.limit(s.now))
		}
		return (halfALine || f.startsLike(p.signature)) && f.size() < whole
	})
}
