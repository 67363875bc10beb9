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

// A survey finds out which part each of a log's files holds. A rotation may go
// on meanwhile, so it adds or gives up parts only if the files have held still.
type survey struct {
	*Log
	now       time.Time
	entries   []entry
	homes     map[*part]*entry
	strangers []*stranger
}

// A stranger is an open file that no part has claimed yet.
type stranger struct {
	*entry
	*file
}

func (s *survey) run() bool {
	defer s.drop(func(*stranger) bool { return true })
	if !s.recognise() {
		return false
	}
	s.match(same, func(p *part, c *stranger) bool { return p.file == nil && !p.cut && p.Inode == inodeOf(c.file.info) })
	s.drop(s.isCopyOfLive)
	// A copy that outlives its original is no stranger: if that was truncated just now, start again.
	for _, p := range s.parts {
		if p.file != nil && !p.intact() && p.file == nil {
			return false
		}
	}
	s.match(same, func(p *part, c *stranger) bool { return !c.live || p.file == nil && !p.cut })
	s.searchStrays()
	if again, _ := s.family(); !sameFiles(s.entries, again) || slices.ContainsFunc(s.strangers, wasTruncated) {
		return false
	}
	s.match(shorter, func(p *part, c *stranger) bool { return !c.live && !c.stray && p.Done == stamp{} })
	s.settle()
	return true
}

// recognise places the parts whose files are open or unchanged, and opens the other files.
func (s *survey) recognise() bool {
	for _, p := range s.parts {
		if p.file != nil && p.file.packed == nil && p.HeadSize == 0 {
			if err := p.file.identify(s.set.Decode); err != nil {
				s.set.Warn(err)
				p.detach()
			} else {
				p.setHead(p.file.start)
			}
		}
	}
	for i := range s.entries {
		e := &s.entries[i]
		if p := s.known(e); p != nil {
			if s.homes[p] == nil || !e.stray { // it may have two names
				s.homes[p] = e
			}
			continue
		}
		if s.isUnfinished(e.path) {
			continue
		}
		switch f, err := openFile(e.path, s.set.Decode); {
		case folders.IsAbsent(err):
			return false
		case err != nil:
			s.set.Warn(err)
			_, old := s.skipped[e.path]
			retry := !errors.As(err, new(notText))
			s.unsure, s.blind = s.unsure || retry, s.blind || retry && !old
		case !os.SameFile(f.info, e.info):
			f.close()
			return false
		default:
			s.strangers = append(s.strangers, &stranger{e, f})
		}
	}
	return true
}

func (s *survey) known(e *entry) *part {
	if p := s.holder(*e); p != nil {
		return p
	}
	for _, p := range s.parts {
		// A line that was left half written is due once the file has been rotated.
		if p.Done == stampOf(e.info) && p.Inode == inodeOf(e.info) && (e.live || p.Offset >= p.Seen) {
			return p
		}
	}
	return nil
}

func (s *survey) drop(unwanted func(*stranger) bool) {
	s.strangers = slices.DeleteFunc(s.strangers, func(c *stranger) bool {
		if c.file != nil && unwanted(c) {
			c.close()
			c.file = nil
		}
		return c.file == nil
	})
}

// match gives each part without a home the newest allowed stranger that fits it this way.
func (s *survey) match(want fit, allowed func(*part, *stranger) bool) {
	for _, p := range slices.Backward(s.parts) {
		for _, c := range slices.Backward(s.strangers) {
			if s.homes[p] == nil && c.file != nil && allowed(p, c) && s.fits(c.file, p.mark, want) {
				s.claim(p, c, want)
			}
		}
	}
	s.drop(func(*stranger) bool { return false })
}

func (s *survey) fits(f *file, m mark, want fit) bool {
	if m.HeadSize == 0 || !f.startsLike(m) {
		return false
	}
	got, err := f.fit(m)
	if err != nil {
		s.set.Warn(err)
		s.blind = true
	}
	return got == want
}

func (s *survey) claim(p *part, c *stranger, how fit) {
	if p.file != nil { // the original is still open, and may have more
		c.close()
	} else {
		if how == shorter {
			end, _ := c.markAt(c.size()) // a wrong mark only leads to another survey
			p.shorten(end)
		}
		p.attach(c.file, s.now)
	}
	s.homes[p], c.file = c.entry, nil
}

// isUnfinished recognises an archive that may be half written, since its source is still there.
func (s *survey) isUnfinished(path string) bool {
	extension := filepath.Ext(path)
	if extension != ".gz" && extension != ".zst" {
		return false
	}
	source, err := openFile(strings.TrimSuffix(path, extension), s.set.Decode)
	if err != nil {
		return !folders.IsAbsent(err)
	}
	defer source.close()
	archive, err := openFile(path, s.set.Decode)
	if err != nil {
		return true
	}
	defer archive.close()
	// Until its magic number is whole, it looks like text.
	return archive.packed == nil || bytes.HasPrefix(source.start, archive.start)
}

// isCopyOfLive recognises the first step of copytruncate.
func (s *survey) isCopyOfLive(c *stranger) bool {
	last := s.entries[len(s.entries)-1]
	if c.live || !last.live {
		return false
	}
	live, err := openFile(last.path, s.set.Decode)
	if err != nil {
		return false
	}
	defer live.close()
	var end mark
	if end.setHead(c.start); !live.startsLike(end) {
		return false
	}
	end, err = c.markAt(c.size())
	return err == nil && s.fits(live, end, same)
}

func wasTruncated(c *stranger) bool {
	var start mark
	start.setHead(c.start)
	fit, err := c.fit(start)
	return err == nil && fit != same
}

// searchStrays looks once, in its folder, for a part that was given a name that
// rotation does not usually give. Finding one changes the family, and so starts another survey.
func (s *survey) searchStrays() {
	prefix := strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path))
	for _, p := range s.parts {
		if s.homes[p] != nil || p.searched {
			continue
		}
		dir := filepath.Dir(p.Path)
		names, _ := s.set.Folders.List(dir) // the family's listing reports errors
		for _, name := range names {
			path := filepath.Join(dir, name)
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() || inodeOf(info) != p.Inode && !strings.HasPrefix(name, prefix) ||
				slices.ContainsFunc(s.entries, func(e entry) bool { return os.SameFile(e.info, info) }) || s.isUnfinished(path) {
				continue
			}
			if f, err := openFile(path, s.set.Decode); err == nil {
				if s.fits(f, p.mark, same) {
					p.Path = path
				}
				f.close()
			}
		}
		p.searched = true
	}
}
