package logfile

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
)

// settle acts on a rescan: parts move to where they were found, the remaining
// candidates become new parts, and the parts that are nowhere are given up.
func (s *rescan) settle() (isStable bool) {
	for _, p := range s.parts {
		s.move(p, s.found[p])
	}
	if i := slices.IndexFunc(s.parts, (*part).isLive); i >= 0 { // a link may have been pointed back
		live := s.parts[i]
		s.parts = append(slices.Delete(s.parts, i, i+1), live)
	}
	for _, c := range s.candidates {
		isNew := !c.otherName && (c.live || len(c.file.start) > 0) && !s.isTaken(c)
		if isNew && folders.IsAbsent(s.addPart(c)) {
			return false // it has just moved, and newer files must not be read before it
		}
	}
	s.dropMissing(s.now, func(*part) bool { return true })
	maps.DeleteFunc(s.skipped, func(path string, old skipped) bool {
		return !slices.ContainsFunc(s.files, func(f listedFile) bool {
			return f.path == path && inodeOf(f.info) == old.Inode && s.partHolding(f.info) == nil
		})
	})
	if len(s.skipped) == 0 {
		s.skipped = nil
	}
	s.listed = s.files
	return true
}

// move records where a part was found, which may be nowhere.
func (s *rescan) move(p *part, to *listedFile) {
	wasRotated := p.isLive() && (to == nil || !to.live)
	// A rescan that did not hold still may have opened the file, without recording where.
	isNewlyFound := p.foundAt == nil && to != nil
	wasRemoved := (p.isOpenAt(p.foundAt) || isNewlyFound) && !p.isOpenAt(to)
	if wasRotated || wasRemoved {
		p.changedAt = s.now
	}
	if to == nil && p.foundAt != nil && p.file == nil && p.isDone() && p.hasText() {
		p.deletedAt = s.now
	}
	p.foundAt = to
	if to == nil {
		return
	}
	if p.isOpenAt(to) {
		p.file.path = to.path
	}
	if s.set.owners[p.Inode] == p {
		delete(s.set.owners, p.Inode)
	}
	before := p.position
	p.Path, p.Inode, p.Folder = to.path, inodeOf(to.info), s.folderIDs[filepath.Dir(to.path)]
	if p.file != nil {
		p.Born = paths.Born(to.path)
	}
	p.searched, p.deletedAt, p.awaitedAt = false, time.Time{}, time.Time{}
	s.set.owners[p.Inode] = p
	s.set.Unsaved = s.set.Unsaved || p.position != before
}

// isTaken reports whether a part has the file already, under another name and perhaps in another log.
func (s *rescan) isTaken(c *candidate) bool {
	p := s.set.owners[inodeOf(c.info)]
	switch {
	case p == nil, p.truncated:
		return false
	case p.file.isOpen():
		if !os.SameFile(p.file.info, c.info) {
			return false
		}
	case p.file == nil && p.log == s.Log, !p.wasLastIn(c.path, c.info), !s.fits(c.file, p.signature):
		return false
	}
	if info, err := os.Stat(p.Path); err != nil || !os.SameFile(info, c.info) {
		p.Path, p.log.needsRescan = c.path, true // its log may not know where it went
	}
	s.needsRescan = true // in case the other log releases the file
	return true
}

// addPart makes a new part of a candidate, unless that cannot be read.
func (s *rescan) addPart(c *candidate) error {
	start, err := s.startOf(c)
	p := &part{position: position{Offset: start}, log: s.Log, next: start}
	if err == nil {
		p.signature, err = c.file.signatureAt(start)
	}
	if err != nil {
		s.set.warn(err)
		s.needsRescan = true
		return err
	}
	p.inherit(c.file)
	// The new part goes before the first part whose file has a newer name.
	place := slices.IndexFunc(s.parts, func(other *part) bool {
		return other.foundAt != nil && !other.foundAt.otherName && other.foundAt.rank > c.rank
	})
	if place < 0 {
		place = len(s.parts)
	}
	s.parts = slices.Insert(s.parts, place, p)
	p.attach(c.file, s.now)
	s.move(p, c.listedFile)
	return nil
}

// startOf gives the offset at which to begin a new part.
func (s *rescan) startOf(c *candidate) (int64, error) {
	size := c.file.info.Size()
	switch old, found := s.skipped[c.path]; {
	case found && old.Inode == inodeOf(c.info) && old.Size <= size:
		size = old.Size
	case s.isOlderThanFirstStart(c.file.info.ModTime()):
		s.HasSkipped = true
	case c.alreadyRead > 0:
		size = c.alreadyRead
	default:
		return 0, nil
	}
	if c.file.packed != nil {
		size = c.file.size()
	}
	if c.live {
		return c.file.lineStart(size)
	}
	return size, nil
}

// isOlderThanFirstStart allows for coarse time stamps, and trusts no clock that has been set back since.
func (s *rescan) isOlderThanFirstStart(written time.Time) bool {
	return written.Add(folders.StampStep(written)).Before(s.SkipBefore) && s.SkipBefore.Before(s.now)
}
