package logfile

import (
	"os"
	"slices"
)

// settle acts on a survey: parts move to their homes, those that are nowhere
// are given up, and the remaining strangers become parts.
func (s *survey) settle() {
	for _, p := range s.parts {
		s.move(p, s.homes[p])
	}
	if i := slices.IndexFunc(s.parts, (*part).isLive); i >= 0 { // a link may have been pointed back
		live := s.parts[i]
		s.parts = append(slices.Delete(s.parts, i, i+1), live)
	}
	s.forget(func(p *part) bool {
		gone := p.home == nil && p.file == nil && !s.blind
		if gone && p.HeadSize > 0 {
			p.giveUp()
		}
		return gone
	})
	for _, c := range s.strangers {
		if !c.stray && (c.live || len(c.start) > 0) && !s.isTaken(c) {
			s.adopt(c)
		}
	}
	for path, old := range s.skipped {
		if !slices.ContainsFunc(s.entries, func(e entry) bool { return e.path == path && inodeOf(e.info) == old.Inode && s.holder(e) == nil }) {
			delete(s.skipped, path)
		}
	}
	s.surveyed = s.entries
}

func (s *survey) move(p *part, home *entry) {
	wasRotated := p.isLive() && (home == nil || !home.live)
	if wasRemoved := p.isNamed(p.home) && !p.isNamed(home); wasRotated || wasRemoved {
		p.changed = s.now
	}
	if p.home = home; home == nil {
		return
	}
	if s.set.owners[p.Inode] == p {
		delete(s.set.owners, p.Inode)
	}
	s.set.Moved = s.set.Moved || p.Path != home.path || p.Inode != inodeOf(home.info)
	p.Path, p.Inode, p.searched = home.path, inodeOf(home.info), false
	s.set.owners[p.Inode] = p
}

// isTaken reports whether a part has the file already, under another name.
func (s *survey) isTaken(c *stranger) bool {
	p := s.set.owners[inodeOf(c.file.info)]
	switch {
	case p == nil, p.cut:
		return false
	case p.file != nil && !os.SameFile(p.file.info, c.file.info):
		return false
	case p.file == nil && (p.log == s.Log || !s.fits(c.file, p.mark, same)):
		return false
	}
	if info, err := os.Stat(p.Path); err != nil || !os.SameFile(info, c.file.info) {
		p.Path, p.log.unsure = c.path, true // its log may not know where it went
	}
	s.unsure = true // in case that log lets go of it
	return true
}

func (s *survey) adopt(c *stranger) {
	start, err := s.startOf(c)
	p := &part{log: s.Log, next: start}
	if p.Offset = start; err == nil {
		p.mark, err = c.markAt(start)
	}
	if err != nil {
		s.set.Warn(err)
		s.unsure = true
		return
	}
	s.parts = slices.Insert(s.parts, s.placeOf(c), p)
	p.attach(c.file, s.now)
	s.move(p, c.entry)
	c.file = nil
}

// placeOf gives a new part's place: before the first one whose file has a newer name.
func (s *survey) placeOf(c *stranger) int {
	rank := func(e *entry) int {
		return slices.IndexFunc(s.entries, func(other entry) bool { return other.path == e.path })
	}
	for i, p := range s.parts {
		if p.home != nil && !p.home.stray && rank(p.home) > rank(c.entry) {
			return i
		}
	}
	return len(s.parts)
}

// startOf gives the offset at which to begin a new part.
func (s *survey) startOf(c *stranger) (int64, error) {
	old, found := s.skipped[c.path]
	switch {
	case !found || old.Inode != inodeOf(c.file.info) || old.Size > c.file.info.Size():
		return 0, nil
	case c.packed != nil && c.live:
		return c.lineStart(c.size())
	case c.packed != nil:
		return c.size(), nil
	case c.live:
		return c.lineStart(old.Size)
	default:
		return old.Size, nil
	}
}
