package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sidenote/internal/paths"
)

// findOtherHistory looks for snapshots that were not taken of this commitlog, as when only the log was put back.
// The node does not notice, and lays the log's later transactions over the wrong rows.
func (v *assessment) findOtherHistory(s *start) bool {
	if s.snapshot == nil || v.isFirstSnapshot(s.snapshot) {
		return false
	}
	evidence := cmp.Or(v.snapshotAfterSetUp(s), v.snapshotAfterLog(s), v.surplusSnapshots(s))
	if evidence == "" {
		return false
	}
	f := v.find("check-snapshots-of-other-history", v.path.Snapshots(), "%s", evidence)
	v.doubt(f)
	p := v.newPlan(methodSetAside)
	p.dropSnapshots(func(*storedSnapshot) bool { return true })
	if f.needsStop = true; !v.NoRecoveries && p.complete() {
		p.summary = "Set the snapshots aside, and replay the commitlog. " + keptAndLost(p.result.kept, s.kept) +
			" If the node has served the wrong rows already, what it wrote then may fail to replay."
		v.offer(f, p)
	}
	return true
}

// isFirstSnapshot reports whether a snapshot holds no more than a set-up, which is alike in both histories.
func (r *replica) isFirstSnapshot(c *storedSnapshot) bool {
	return c.Transaction == 0 || c.Transaction == 1 && r.beginsWithSchemas()
}

// snapshotAfterLog tells of a snapshot that is newer than a log which goes on behind it. A copy may have renewed
// the files' times, so those of the last segment and of the first module must agree with the commits'.
func (v *assessment) snapshotAfterLog(s *start) string {
	taken, logged := s.snapshot.Written(), s.tail.segment.Modified
	published := paths.Modified(v.dir.Program(v.database.Program))
	if s.snapshot.Transaction+1 < s.end && !v.writing && taken.After(logged) &&
		logged.Sub(s.keptTime).Abs() < time.Second && published.Before(s.keptTime) {
		return fmt.Sprintf("Snapshot %d was taken at %s UTC, but the commitlog had reached transaction %d before that.",
			s.snapshot.Transaction, clock(taken), s.end-1)
	}
	return ""
}

// snapshotAfterSetUp tells of a snapshot that came after the last set-up, at a place where the log is older than that.
func (v *assessment) snapshotAfterSetUp(s *start) string {
	if len(v.setUps) == 0 {
		return ""
	}
	again := v.setUps[len(v.setUps)-1]
	i := slices.IndexFunc(v.snapshots, func(c *storedSnapshot) bool {
		return !c.Invalid && !v.isFirstSnapshot(c) && c.Written().After(again)
	})
	if i < 0 || v.snapshots[i].Transaction+1 >= s.end {
		return ""
	}
	number := v.snapshots[i].Transaction
	if next := v.timeFrom(number + 1); !next.IsZero() && again.Sub(next) > time.Second {
		return fmt.Sprintf("The database was set up from nothing at %s UTC, and snapshot %d was taken after that. "+
			"But the commitlog was past transaction %[2]d by %s UTC.", clock(again), number, clock(next))
	}
	return ""
}

// surplusSnapshots tells of more snapshots than a node takes: one for each new segment and each million transactions.
// Another is allowed for, since a start deletes an empty segment. A busy node takes them late, so all segments count.
func (v *assessment) surplusSnapshots(s *start) string {
	const period = 1_000_000
	surplus := func(first, next uint64, segments int) (count int, exceeds bool) {
		for _, c := range v.snapshots {
			if !c.Invalid && first <= c.Transaction && c.Transaction < next {
				count++
			}
		}
		return count, count > segments+1+int(next/period-first/period)
	}
	g := v.segmentOf(s.snapshot.Transaction)
	count, inSegment := surplus(g.First, min(limitOf(g, s.segments), s.end), 1)
	if _, inAll := surplus(s.segments[0].First, s.end, len(v.segments)); inSegment && inAll {
		return fmt.Sprintf("%d snapshots lie within the segment that begins with transaction %d, "+
			"but a node takes one for each segment.", count, g.First)
	}
	return ""
}
