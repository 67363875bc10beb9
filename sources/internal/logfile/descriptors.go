package logfile

import (
	"errors"
	"os"

	"sidenote/sources/internal/folders"
)

// The open files are kept within [Set.MaxOpen]. To make room, the least recently used file is evicted: it gives up
// its descriptor, and opens its path again when it is next read. If the file is deleted meanwhile, what was unread
// is lost, and reported as a gap.

// errMoved says that an evicted file is no longer at its path. The next rescan looks for it.
var errMoved = errors.New("the file has moved")

// isNearLimit reports whether quiet files should be closed, to leave the descriptors to busy files.
func (s *Set) isNearLimit() bool { return s.byUse.Len() > s.MaxOpen*3/4 }

// isOverLimit reports whether the parts have more files than can be open. Even a busy file should then be closed, since
// an evicted file's stream still takes memory.
func (s *Set) isOverLimit() bool { return s.attached > s.MaxOpen }

// open gives f a descriptor for its path.
func (s *Set) open(f *file) (*os.File, error) {
	for s.byUse.Len() >= max(1, s.MaxOpen) {
		s.nextToEvict().close()
	}
	stored, err := openShared(f.path)
	if err == nil {
		f.stored.Store(stored)
		f.use = s.byUse.PushBack(f)
	}
	return stored, err
}

// nextToEvict picks the file to evict. A file that has lost its path cannot be opened again, so it is the last choice.
func (s *Set) nextToEvict() *file {
	for use := s.byUse.Front(); use != nil; use = use.Next() {
		if f := use.Value.(*file); !f.unlinked {
			return f
		}
	}
	return s.byUse.Front().Value.(*file)
}

func (f *file) isEvicted() bool { return f.use == nil }

// close gives up the descriptor, either for good or until the next read.
func (f *file) close() {
	if f.isEvicted() {
		return
	}
	if f.packed != nil {
		f.packed.close()
	}
	f.set.byUse.Remove(f.use)
	f.use = nil
	_ = f.stored.Swap(nil).Close() // it was only read
}

// descriptor gives the open file. The descriptor is valid until another file is used, which may evict this file.
func (f *file) descriptor() (*os.File, error) {
	if !f.isEvicted() {
		f.set.byUse.MoveToBack(f.use)
		return f.stored.Load(), nil
	}
	stored, err := f.set.open(f)
	if folders.IsAbsent(err) {
		return nil, errMoved
	} else if err != nil {
		return nil, err
	}
	// An inode may have been reused. A plain file's content is checked at each read, but an archive's is not.
	info, err := stored.Stat()
	if err != nil || !os.SameFile(info, f.info) || f.packed != nil && stampOf(info) != stampOf(f.info) {
		f.close()
		return nil, errMoved
	}
	return stored, nil
}

// warnUnlessMoved reports a file's error. A move is no problem, since the next rescan finds the file.
func (s *Set) warnUnlessMoved(err error) {
	if !errors.Is(err, errMoved) {
		s.Warn(err)
	}
}
