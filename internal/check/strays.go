package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sidenote/internal/node/commitlog"
)

// createSegment simulates making a new segment, whose name may be taken by a link or a folder.
func (r *replica) createSegment(s *start) {
	path := filepath.Join(r.path.Commitlog(), commitlog.Name(s.end))
	if r.has(locksNewSegments) {
		r.mayMakeFile(s, commitlog.LockPath(path))
	}
	for _, entry := range r.listing.Irregular {
		if entry.First != s.end || s.outcome != Starts {
			continue
		}
		info, err := os.Stat(path)
		replaced := err == nil && info.Size() == 0 || errors.Is(err, fs.ErrNotExist) && r.has(locksNewSegments)
		if !replaced {
			s.refuse(obstacle{kind: irregularSegment, path: path})
		}
	}
}

// openMisnamed refuses the start if the replay reaches a misnamed segment. The node opens it by
// its 20-digit name, and so finds nothing, or reads another segment twice.
func (r *replica) openMisnamed(s *start) {
	for _, file := range r.listing.Misnamed {
		startsLater := func(g *segment) bool { return file.First <= g.First && g.First <= s.kept }
		if !slices.ContainsFunc(s.segments, startsLater) {
			s.refuse(obstacle{kind: misnamedSegment, path: file.Path})
		}
	}
}

// skipLinks looks for a later segment that is a symbolic link. The node starts without it.
func (r *replica) skipLinks(s *start) {
	for _, entry := range r.listing.Irregular {
		_, err := os.Readlink(entry.Path)
		if err == nil && entry.First >= s.end && s.end > 0 && s.obstacle.kind == noObstacle {
			s.obstacle = obstacle{kind: irregularSegment, path: entry.Path}
		}
	}
}

func (v *assessment) findStray(s *start) *Finding {
	switch o := s.obstacle; {
	case o.kind == misnamedSegment:
		return v.find("check-stray-segment", o.path, "The node takes this for a segment, but cannot open it: "+
			"its number is not written in 20 digits. The database does not open.")
	case s.outcome == Starts:
		return v.find("check-stray-segment", o.path, "This is a symbolic link, and the node passes over those. "+
			"The next start keeps all up to transaction %d, and drops what came later.", s.kept-1)
	default:
		return v.find("check-stray-segment", o.path, "This is no regular file, so the node passes over it, and then "+
			"cannot make a segment of this name. The database does not open.")
	}
}
