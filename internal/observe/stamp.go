package observe

import (
	"hash/maphash"
	"os"

	"sidenote/internal/check"
	"sidenote/internal/node"
)

var seed = maphash.MakeSeed()

// A stamp tells, for a few stats, whether files may have changed.
type stamp uint64

// update takes the stamp of some files together with other state, and reports whether it has changed.
func (s *stamp) update(state uint64, paths ...string) (changed bool) {
	for _, path := range paths {
		access, content := sumsOf(path)
		state = maphash.Comparable(seed, [3]uint64{state, access, content})
	}
	changed, *s = stamp(state) != *s, stamp(state)
	return changed
}

// A replicaStamp covers a replica's folders, its last segment and the files of its findings.
type replicaStamp struct {
	commitlog, layout, content stamp
	lastSegment                string
}

// update leaves out what the node appends to a database that it may have open.
func (s *replicaStamp) update(replica node.Replica, findings []check.Finding, mayBeOpen bool) (changed bool) {
	if s.commitlog.update(0, replica.Commitlog()) {
		s.lastSegment, changed = replica.LastSegment(), true
	}
	access, content := sumsOf(s.lastSegment)
	var paths []string
	for i := range findings {
		paths = append(paths, findings[i].Path)
	}
	changed = s.layout.update(access, string(replica)) || changed
	return s.content.update(content, paths...) && !mayBeOpen || changed
}

// sumsOf hashes who may use a file, and its size and time.
func sumsOf(path string) (access, content uint64) {
	info, err := os.Stat(path)
	if err != nil {
		return maphash.String(seed, err.Error()), 0
	}
	user, group := node.Owner(info)
	return maphash.Comparable(seed, [3]uint32{uint32(info.Mode()), user, group}),
		maphash.Comparable(seed, [2]int64{info.Size(), info.ModTime().UnixNano()})
}
