package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"sidenote/internal/node/commitlog"
)

// begin makes a new segment, whose name may be taken by something that the node did not count as a segment.
func (r *replica) begin(s *start) {
	path := filepath.Join(r.path.Commitlog(), commitlog.Name(s.end))
	if r.release.locksNewSegments() {
		r.mayMakeFile(s, commitlog.LockPath(path))
	}
	for _, entry := range r.irregular {
		if entry.First != s.end || s.outcome != Starts {
			continue
		}
		info, err := os.Stat(path)
		replaced := err == nil && info.Size() == 0 || errors.Is(err, fs.ErrNotExist) && r.release.locksNewSegments()
		if !replaced {
			s.refuse(obstacle{kind: irregularSegment, path: path})
		}
	}
}

// meetMisnamed refuses the start if the node comes to a misnamed segment. It looks for that under
// the full name, and so finds nothing, or reads another segment twice.
func (r *replica) meetMisnamed(s *start) {
	for _, file := range r.misnamed {
		passed := false
		for _, g := range s.segments {
			passed = passed || file.First <= g.First && g.First <= s.kept
		}
		if !passed {
			s.refuse(obstacle{kind: misnamedSegment, path: file.Path})
		}
	}
}

// passLinks looks for a link to a later segment, without which the start goes ahead.
func (r *replica) passLinks(s *start) {
	for _, entry := range r.irregular {
		_, err := os.Readlink(entry.Path)
		if err == nil && entry.First >= s.end && s.end > 0 && s.obstacle.kind == noObstacle {
			s.obstacle = obstacle{kind: irregularSegment, path: entry.Path}
		}
	}
}

func (v *assessment) findStray(s *start) *Finding {
	switch o := s.obstacle; {
	case o.kind == misnamedSegment:
		return v.find(StraySegment, o.path, "The node takes this for a segment, but cannot open it: its number is "+
			"not written in 20 digits. The database does not open.")
	case s.outcome == Starts:
		return v.find(StraySegment, o.path, "This is a symbolic link, and the node passes over those. "+
			"The next start keeps all up to transaction %d, and drops what came later.", s.kept-1)
	default:
		return v.find(StraySegment, o.path, "This is no regular file, so the node passes over it, and then "+
			"cannot make a segment of this name. The database does not open.")
	}
}
