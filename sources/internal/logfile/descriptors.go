package logfile

import (
	"container/list"
	"errors"
	"os"

	"sidenote/sources/internal/folders"
)

// errMoved says that a parked file is no longer at its path. The next survey looks for it.
var errMoved = errors.New("the file has moved")

// descriptors keeps the open files within [Set.MaxOpen]. To make room it parks the
// one that was used longest ago: that file gives up its descriptor, and opens its
// path again when it is next read. If it is deleted meanwhile, what was unread is
// lost, and reported as a gap.
type descriptors struct {
	byUse list.List // of *file, the last used at the back
}

// crowded reports whether quiet files should be closed, to leave the descriptors to busy ones.
func (s *Set) crowded() bool { return s.descriptors.byUse.Len() > s.MaxOpen*3/4 }

// overfull reports whether the parts have more files than can be open. Even a
// busy one should then be closed, since its stream takes memory while it is parked.
func (s *Set) overfull() bool { return s.attached > s.MaxOpen }

// open gives f a descriptor for its path.
func (s *Set) open(f *file) (*os.File, error) {
	for s.descriptors.byUse.Len() >= max(1, s.MaxOpen) {
		s.descriptors.leastNeeded().park()
	}
	stored, err := openShared(f.path)
	if err == nil {
		f.stored.Store(stored)
		f.use = s.descriptors.byUse.PushBack(f)
	}
	return stored, err
}

// leastNeeded spares the files that could not be opened again, as long as there are others.
func (d *descriptors) leastNeeded() *file {
	for use := d.byUse.Front(); use != nil; use = use.Next() {
		if f := use.Value.(*file); !f.nameless {
			return f
		}
	}
	return d.byUse.Front().Value.(*file)
}

func (f *file) isParked() bool { return f.use == nil }

// park closes the descriptor. It is also how a file is closed for good.
func (f *file) park() {
	if f.isParked() {
		return
	}
	if f.packed != nil {
		f.packed.close()
	}
	f.set.descriptors.byUse.Remove(f.use)
	f.use = nil
	_ = f.stored.Swap(nil).Close() // it was only read
}

// descriptor gives the open file. It is good until another file is used.
func (f *file) descriptor() (*os.File, error) {
	if !f.isParked() {
		f.set.descriptors.byUse.MoveToBack(f.use)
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
		f.park()
		return nil, errMoved
	}
	return stored, nil
}
