package check

import (
	"os"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
)

// restore finds the snapshot from which the replay begins, and marks those invalid that the node would.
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
			return
		case result.State == snapshot.Sound && result.Owner != "" && result.Owner != r.database.Owner:
			s.refuse(obstacle{kind: otherOwner, snapshot: candidate, path: candidate.Path})
			return
		case result.State == snapshot.Sound:
			s.snapshot, s.kept = candidate, candidate.Transaction+1
			return
		case !r.release.passesOverBadSnapshots() && !candidate.Locked:
			s.refuse(obstacle{kind: badSnapshot, snapshot: candidate, path: result.Path})
			return
		case result.State == snapshot.Damaged:
			r.invalidate(s, candidate)
		}
	}
	switch {
	case s.outcome != Starts:
	case oldest.First > 0 && r.release.passesOverBadSnapshots():
		s.refuse(at(missingHistory, place{segment: oldest}))
	case oldest.First == 0 && r.may(s, oldest.Path, node.Read):
		r.identify(s, oldest)
	}
}

// invalidate renames a snapshot. That replaces an empty folder of the new name, and fails on anything else.
func (r *replica) invalidate(s *start, candidate *storedSnapshot) {
	at := slices.IndexFunc(r.snapshots, func(other *storedSnapshot) bool {
		return other.Path == candidate.InvalidPath()
	})
	if !r.may(s, r.path.Snapshots(), node.Write) || at < 0 {
		return
	}
	taken := r.snapshots[at]
	if entries, err := os.ReadDir(taken.Path); err != nil || len(entries) > 0 {
		s.refuse(obstacle{kind: invalidNameTaken, snapshot: taken, path: taken.Path})
	}
}

// identify refuses the start if the log's first commit is sound, and made another database or another owner's.
func (r *replica) identify(s *start, first *segment) {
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
