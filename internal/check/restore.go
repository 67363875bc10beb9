package check

import (
	"os"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
)

// restore finds the snapshot from which the replay begins, and invalidates the snapshots that the node would.
func (r *replica) restore(s *start) {
	if s.end == 0 {
		return
	}
	oldest := s.segments[0]
	for _, candidate := range slices.Backward(r.snapshots) {
		if s.outcome != Starts {
			return
		}
		if candidate.Invalid || candidate.Locked && !r.writing {
			continue
		}
		if candidate.Transaction >= s.end {
			if !r.isFresh(candidate) && (paths.Exists(candidate.ManifestPath()) || !r.release.passesOverUnfinished()) {
				r.invalidate(s, candidate)
			}
			continue
		}
		if oldest.First > candidate.Transaction+1 {
			break
		}
		switch result := r.verify(candidate); {
		case result.State == snapshot.Sound && result.Identity != r.database.Identity:
			s.refuse(obstacle{kind: foreignData, snapshot: candidate, path: candidate.Path})
		case result.State == snapshot.Sound && result.Owner != "" && result.Owner != r.database.Owner:
			s.refuse(obstacle{kind: otherOwner, snapshot: candidate, path: candidate.Path})
		case result.State == snapshot.Sound:
			s.snapshot, s.kept = candidate, candidate.Transaction+1
			return
		case !r.release.passesOverBadSnapshots() && !candidate.Locked:
			s.refuse(obstacle{kind: badSnapshot, snapshot: candidate, path: result.Path})
		case result.State == snapshot.Damaged:
			r.invalidate(s, candidate)
		}
	}
	switch {
	case s.outcome != Starts:
	case oldest.First > 0 && r.release.passesOverBadSnapshots():
		s.refuse(obstacleAt(missingHistory, runEnd{segment: oldest}))
	case oldest.First == 0 && r.may(s, oldest.Path, node.Read):
		r.checkFirstCommit(s, oldest)
	}
}

// invalidate simulates renaming a snapshot. A rename replaces an empty folder, and fails if anything else is there.
func (r *replica) invalidate(s *start, candidate *storedSnapshot) {
	i := slices.IndexFunc(r.snapshots, func(c *storedSnapshot) bool { return c.Path == candidate.InvalidPath() })
	if !r.may(s, r.path.Snapshots(), node.Write) || i < 0 {
		return
	}
	taken := r.snapshots[i]
	if entries, err := os.ReadDir(taken.Path); err != nil || len(entries) > 0 {
		s.refuse(obstacle{kind: invalidNameTaken, snapshot: taken, path: taken.Path})
	}
}

// checkFirstCommit refuses the start if the log's first commit is sound, but names another database or owner.
func (r *replica) checkFirstCommit(s *start, first *segment) {
	r.read(first, func(file *commitlog.File) {
		switch commit, stop := file.CommitAt(commitlog.HeaderSize); {
		case stop != commitlog.Sound:
		case !file.Mentions(commit, r.database.Identity):
			s.refuse(obstacle{kind: foreignData, path: first.Path})
		case !file.Mentions(commit, r.database.Owner):
			s.refuse(obstacle{kind: otherOwner, path: first.Path})
		}
	})
}
