package logfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/sources/internal/folders"
)

// A rescan finds out which of a log's files holds which part.
//
// It can err in two ways. If it misses that a file holds a part, the file is read
// again from its start: events are repeated, and a false gap may be reported. If it
// takes a new file for a known part, the start of that file is skipped: lines are
// lost without a word. So its passes go from the strongest evidence to the weakest,
// and where the evidence is split, they choose the repeat.
//
// One loss cannot be avoided. A new file that has a missing part's first line, and
// the same window of bytes before the same offset, looks just like a copy of it.
type rescan struct {
	*Log
	now        time.Time
	files      []listedFile
	folderIDs  map[string]uint64
	found      map[*part]*listedFile
	candidates []*candidate
}

// A candidate is a file that has not been matched with a part yet.
type candidate struct {
	*listedFile
	file *file
	// alreadyRead is how much of its start is known to be in another part.
	alreadyRead int64
}

func newRescan(l *Log, files []listedFile, now time.Time) *rescan {
	s := &rescan{Log: l, now: now, files: files, folderIDs: map[string]uint64{}, found: map[*part]*listedFile{}}
	for _, f := range files {
		if dir := filepath.Dir(f.path); s.folderIDs[dir] == 0 {
			s.folderIDs[dir] = FolderID(dir)
		}
	}
	return s
}

// run reports false if the files did not hold still, since a rotation or a copy is
// under way. No part has then been given up, and the caller reads nothing and tries again soon.
func (s *rescan) run() bool {
	defer func() { s.set.spare.close() }() // it may be a file that nothing reads again
	s.refreshOpenParts()
	if s.awaitsCopy() || !s.matchUnchanged() {
		return false
	}
	s.matchRenamed()
	s.candidates = slices.DeleteFunc(s.candidates, s.isCopyOfLive)
	if s.openFileWasTruncated() {
		return false
	}
	s.matchCopies()
	s.matchCopyOfOpenFile()
	s.searchOtherNames()
	if !s.isStable() {
		return false
	}
	s.matchShorterCopies()
	return s.settle()
}

// refreshOpenParts closes each file that no longer proves where its part is, and identifies the files that were empty.
func (s *rescan) refreshOpenParts() {
	anyMissing := slices.ContainsFunc(s.parts, func(p *part) bool { return p.foundAt == nil && p.hasText() })
	for _, p := range s.parts {
		switch {
		case p.file == nil:
		case !p.file.isOpen(): // without a descriptor, its inode may be another file's by now
			p.detach()
		case p.hasText() || p.file.packed != nil:
		case anyMissing && slices.ContainsFunc(s.files, func(f listedFile) bool { return p.isOpenAt(&f) }):
			p.detach() // it was empty, and may have become a copy of the missing part: make it a candidate again
		default:
			if err := p.file.identify(); err != nil {
				s.set.Warn(err)
				p.detach()
				continue
			}
			p.setHead(p.file.start)
		}
	}
}

// matchUnchanged is the first pass, which reads nothing: it finds the parts whose files
// are open, or as they were when they were closed. It opens the other files as candidates.
func (s *rescan) matchUnchanged() (isStable bool) {
	var others []*listedFile
	for i := range s.files {
		listed := &s.files[i]
		switch p := s.unchangedPartIn(listed); {
		case p == nil:
			others = append(others, listed)
		case s.found[p] == nil || !listed.otherName: // it may have two names
			s.found[p] = listed
		}
	}
	for _, listed := range others {
		if s.isUnfinishedArchive(listed.path) {
			continue
		}
		switch f, err := s.set.openFile(listed.path); {
		case folders.IsAbsent(err), err == nil && !os.SameFile(f.info, listed.info):
			return false
		case err != nil:
			s.set.Warn(err)
			_, isOld := s.skipped[listed.path]
			retry := !errors.As(err, new(notText))
			s.needsRescan, s.unreadable = s.needsRescan || retry, s.unreadable || retry && !isOld
		default:
			s.candidates = append(s.candidates, &candidate{listedFile: listed, file: f})
		}
	}
	return true
}

func (s *rescan) unchangedPartIn(listed *listedFile) *part {
	if p := s.partHolding(listed.info); p != nil {
		return p
	}
	stamp, inode := stampOf(listed.info), inodeOf(listed.info)
	for _, p := range s.parts {
		// A line that was left half written is due once the file has been rotated.
		if p.Done == stamp && p.Inode == inode && (listed.live || p.Offset >= p.Seen) {
			return p
		}
	}
	return nil
}

// matchRenamed finds the closed parts that are still in the same file, under any name.
// It comes before matchCopies so that an original is preferred to its copy.
func (s *rescan) matchRenamed() {
	for p, c := range s.alike {
		if p.file == nil && !p.truncated && p.Inode == inodeOf(c.info) && s.fits(c.file, p.signature) {
			s.claim(p, c)
		}
	}
}

// openFileWasTruncated must be asked after isCopyOfLive. If copytruncate has truncated the live file meanwhile, the
// copy is not recognised as a copy, and would be read as a new part.
func (s *rescan) openFileWasTruncated() bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return p.file != nil && !p.intact() && p.file == nil })
}

// matchCopies finds parts by content alone: in the copy that copytruncate made, in an archive, or in a folder that was
// copied while their files were closed. A truncated part is never matched to the live file, even if that file is given
// the same bytes again.
func (s *rescan) matchCopies() {
	for p, c := range s.alike {
		if (!c.live || p.file == nil && !p.truncated) && s.fits(c.file, p.signature) {
			s.claim(p, c)
		}
	}
}

// searchOtherNames looks once, in its folder, for a missing part that was given a name that rotation does not give.
// Finding the part changes the listing, and so starts another rescan. A part that is moved to another folder is not
// found, and is a gap unless it is open.
func (s *rescan) searchOtherNames() {
	for _, p := range s.parts {
		if s.found[p] != nil || p.searched {
			continue
		}
		dir := filepath.Dir(p.Path)
		for _, name := range s.set.Folders.List(dir).Names { // the log's listing reports errors
			if path := filepath.Join(dir, name); s.holdsUnderOtherName(p, path) {
				p.Path = path
			}
		}
		p.searched = true
	}
}

func (s *rescan) holdsUnderOtherName(p *part, path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	prefix := strings.TrimSuffix(filepath.Base(s.Info.Path), filepath.Ext(s.Info.Path))
	// Another log that appears just as this log vanishes is no copy, however alike the two are.
	mayBeCopy := strings.HasPrefix(filepath.Base(path), prefix) && (s.set.Logs[path] == nil || liveFile(s.files) != nil)
	isListed := func(f listedFile) bool { return os.SameFile(f.info, info) }
	if !mayBeCopy && !p.wasLastIn(path, info) || slices.ContainsFunc(s.files, isListed) || s.isUnfinishedArchive(path) {
		return false
	}
	f, err := s.set.openFile(path)
	return err == nil && s.fits(f, p.signature)
}

// isStable reports whether the files are still those that were listed, and each candidate begins as it did. One
// that was empty may have become a copy.
func (s *rescan) isStable() bool {
	again, _ := s.list() // an error was reported the first time
	return sameFiles(s.files, again) && !slices.ContainsFunc(s.candidates, func(c *candidate) bool {
		head := headOf(c.file.start)
		return c.file.readStart() == nil && headOf(c.file.start) != head
	})
}

// matchShorterCopies is the last pass, with only a first line for evidence. If the writer
// went on while copytruncate copied, the copy ends before what was read. Lines that were
// written then and not read are lost, so this is a gap.
func (s *rescan) matchShorterCopies() {
	for p, c := range s.alike {
		if !c.live && !c.otherName && !p.isDone() && !s.inNewFolder(p) && c.file.size() < p.Seen {
			if p.file == nil {
				p.shorten(c.file)
			}
			s.claim(p, c)
		}
	}
}

// alike pairs each part that has not been found with the candidates that have its first line, both newest first.
func (s *rescan) alike(yield func(*part, *candidate) bool) {
	for _, p := range slices.Backward(s.parts) {
		if !p.hasText() || p.wasJustDeleted() && !s.inNewFolder(p) {
			continue // a deleted part is kept only to be found in a copy of its folder
		}
		for i := len(s.candidates) - 1; i >= 0 && s.found[p] == nil; i-- {
			if c := s.candidates[i]; c.file.startsLike(p.signature) && !yield(p, c) {
				return
			}
		}
	}
}

func (s *rescan) fits(f *file, with signature) bool {
	holds, err := f.holds(with)
	if err != nil {
		s.unreadable = true
		s.set.warn(err)
	}
	return holds && with.hasText()
}

// claim records that a candidate holds a part, and takes it off the list.
func (s *rescan) claim(p *part, c *candidate) {
	s.found[p] = c.listedFile
	s.candidates = slices.DeleteFunc(s.candidates, func(other *candidate) bool { return other == c })
	if p.file != nil && s.inNewFolder(p) && c.file.size() >= p.limit(s.now) {
		p.detach() // the writer has gone on in the copy
	}
	if p.file == nil { // an original that is still open may have more
		p.attach(c.file, s.now)
		p.inCopy = !c.live && p.Inode != inodeOf(c.info)
	}
}

// isUnfinishedArchive recognises an archive that may be half written, since its source is still there.
func (s *rescan) isUnfinishedArchive(path string) bool {
	extension := filepath.Ext(path)
	if extension != ".gz" && extension != ".zst" {
		return false
	}
	source, err := s.set.openFile(strings.TrimSuffix(path, extension))
	if err != nil {
		return !folders.IsAbsent(err)
	}
	archive, err := s.set.openFile(path)
	// Until its magic number is whole, an archive looks like text.
	return err != nil || archive.packed == nil || bytes.HasPrefix(source.start, archive.start)
}

// isCopyOfLive recognises the first step of copytruncate: a rotated file whose text the live file still has. The copy
// is left alone until the live file has been truncated.
func (s *rescan) isCopyOfLive(c *candidate) bool {
	if c.live || liveFile(s.files) == nil {
		return false
	}
	live, err := s.set.openFile(liveFile(s.files).path)
	if err != nil || !live.startsLike(headOf(c.file.start)) {
		return false
	}
	end, err := c.file.signatureAt(c.file.size())
	return err == nil && s.fits(live, end)
}
