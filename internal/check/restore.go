package check

import (
	"fmt"
	"os"
	"slices"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/paths"
)

const ownersDiffer = "The control database gives it to %s, but by its own data it belongs to %s."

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
		if candidate.Invalid || r.isLeftLocked(candidate) {
			continue
		}
		if candidate.Transaction >= s.end {
			if !r.isFresh(candidate) && (paths.Exists(candidate.ManifestPath()) || !r.has(passesOverBadSnapshots)) {
				r.invalidate(s, candidate)
			}
			continue
		}
		if oldest.First > candidate.Transaction+1 {
			break
		}
		switch result := r.verify(candidate); {
		case result.State == snapshot.Sound && result.Identity != r.database.Identity:
			s.refuse(foreignData, candidate.Path, "Snapshot %d belongs to the database %s%s.",
				candidate.Transaction, result.Identity, r.whereIs(result.Identity)).snapshot = candidate
		case result.State == snapshot.Sound && result.Owner != "" && result.Owner != r.database.Owner:
			s.refuse(otherOwner, candidate.Path, ownersDiffer, r.database.Owner, result.Owner).snapshot = candidate
		case result.State == snapshot.Sound:
			s.snapshot, s.kept = candidate, candidate.Transaction+1
			return
		case !r.has(passesOverBadSnapshots) && !candidate.Locked:
			s.refuse(badSnapshot, result.Path, "Snapshot %d %s, and %s does not try an older one.",
				candidate.Transaction, snapshotProblems[result.State], r.release).snapshot = candidate
		case result.State == snapshot.Damaged:
			r.invalidate(s, candidate)
		}
	}
	switch {
	case s.outcome != Starts:
	case oldest.First > 0 && r.has(passesOverBadSnapshots):
		s.refuseAt(missingHistory, runEnd{segment: oldest})
	case oldest.First == 0 && r.mayRead(s, oldest):
		r.checkSetUp(s)
	}
}

// whereIs names one of the node's databases, and its replica. Its text begins with a comma, or is empty.
func (r *replica) whereIs(identity string) string {
	for _, other := range r.control.Databases {
		if other.Identity == identity {
			return fmt.Sprintf(", which is %s and should be in replica %s", other.Label(), other.Replica)
		}
	}
	return ""
}

// invalidate simulates renaming a snapshot. A rename replaces an empty folder, and fails if anything else is there.
func (r *replica) invalidate(s *start, candidate *storedSnapshot) {
	i := slices.IndexFunc(r.snapshots, func(c *storedSnapshot) bool { return c.Path == candidate.InvalidPath() })
	if !r.may(s, r.path.Snapshots(), node.Write) || i < 0 {
		return
	}
	taken, why := r.snapshots[i], "it is damaged"
	if taken.Transaction >= s.end {
		why = fmt.Sprintf("the commitlog ends with transaction %d", s.end-1)
	}
	if entries, err := os.ReadDir(taken.Path); err != nil || len(entries) > 0 {
		s.refuse(invalidNameTaken, taken.Path, "The node has to give snapshot %d this name, since %s. "+
			"The name is taken, so the database does not open.", taken.Transaction, why).snapshot = taken
	}
}

// setUpTransaction is the last that can hold a new database's module. It holds none of the players' rows.
func (r release) setUpTransaction() uint64 {
	if r.has(logsSchemasFirst) {
		return 1
	}
	return 0
}

// beginsWithSchemas reports whether transaction 0 holds only the system tables' schemas. An upgraded log's does not.
func (r *replica) beginsWithSchemas() (found bool) {
	if r.has(logsSchemasFirst) && r.segments[0].First == 0 {
		r.read(r.segments[0], func(file *commitlog.File) {
			first := file.Claimed(commitlog.HeaderSize)
			found = file.Holds([]byte("\x08\x00\x00\x00st_table"), first.Position, first.End()) &&
				!file.Mentions(first, r.database.Identity)
		})
	}
	return found
}

// checkSetUp refuses the start if the commit that set the database up is sound, but names another database or owner.
func (r *replica) checkSetUp(s *start) {
	g, isSecond := s.segments[0], r.beginsWithSchemas()
	if isSecond && limitOf(g, s.segments) == 1 {
		g, isSecond = s.segments[1], false
	}
	r.read(g, func(file *commitlog.File) {
		commit, stop := file.CommitAt(commitlog.HeaderSize)
		if isSecond && stop == commitlog.Sound {
			commit, stop = file.CommitAt(commit.End())
		}
		switch {
		case stop != commitlog.Sound:
		case !file.Mentions(commit, r.database.Identity):
			s.refuse(foreignData, g.Path, "The beginning of its commitlog sets up another database.")
		case !file.Mentions(commit, r.database.Owner):
			s.refuse(otherOwner, g.Path, ownersDiffer, r.database.Owner, "another identity")
		}
	})
}
