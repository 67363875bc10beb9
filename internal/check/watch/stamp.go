package watch

import (
	"fmt"
	"hash/maphash"
	"os"
	"strconv"

	"sidenote/internal/check"
	"sidenote/internal/node"
)

// A stamp tells, for a few stats, whether files may have changed.
type stamp struct {
	sum uint64
	// folder is the sum of the commitlog's folder when lastSegment was looked up.
	folder      uint64
	lastSegment string
}

var seed = maphash.MakeSeed()

// update takes the files' stamp together with other state, and reports whether it has changed.
func (s *stamp) update(state string, paths ...string) (changed bool) {
	sum := maphash.String(seed, state)
	for _, path := range paths {
		sum = maphash.Comparable(seed, [2]uint64{sum, sumOf(path, true)})
	}
	changed, s.sum = sum != s.sum, sum
	return changed
}

// refresh is update for a replica. It covers its folders, its last segment and
// the files of its findings, but not what the node appends to one that is in use.
func (s *stamp) refresh(replica node.Replica, inUse bool, findings *check.Report) (changed bool) {
	if folder := sumOf(replica.Commitlog(), true); folder != s.folder {
		s.folder, s.lastSegment = folder, replica.LastSegment()
	}
	state := strconv.FormatUint(s.folder^sumOf(s.lastSegment, !inUse), 16) + strconv.FormatBool(inUse)
	paths := []string{string(replica)}
	for i := 0; findings != nil && !inUse && i < len(findings.Findings); i++ {
		paths = append(paths, findings.Findings[i].Path)
	}
	return s.update(state, paths...)
}

// sumOf hashes who may use a file and, if asked, its size and time.
func sumOf(path string, withContent bool) uint64 {
	info, err := os.Stat(path)
	if err != nil {
		return maphash.String(seed, fmt.Sprint(err))
	}
	user, group := node.Owner(info)
	facts := [5]int64{int64(info.Mode()), int64(user), int64(group)}
	if withContent {
		facts[3], facts[4] = info.Size(), info.ModTime().UnixNano()
	}
	return maphash.Comparable(seed, facts)
}
