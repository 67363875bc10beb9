package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/paths"
)

func (v *assessment) readSetUps() {
	var err error
	if v.setUps, err = v.path.Initializations(); err != nil {
		v.found.skip(Unseen, v.database.Identity,
			"%s: whether it was emptied earlier, which its module's log shows (%v).", v.database.Label(), err)
	}
}

// wasNeverSetUp reports whether the node began the commitlog, and ended before it had saved the database's set-up.
func (v *assessment) wasNeverSetUp() bool {
	isNew := len(v.setUps) == 0 && paths.Exists(commitlog.LockPath(filepath.Join(v.path.Commitlog(), commitlog.Name(0))))
	if len(v.segments) > 0 {
		g := v.segments[0]
		isNew = g.First == 0 && g.Size >= commitlog.HeaderSize && paths.Exists(g.IndexPath()) &&
			len(v.index(g)) <= int(v.setUpTransaction()) && !slices.ContainsFunc(v.setUps, g.Modified.After)
	}
	return isNew && len(v.listing.Gone) == 0 && v.Created[v.row.Key()].IsZero() && !v.hadSnapshot(v.now)
}

// hadSnapshot reports whether a snapshot was finished before a time.
func (r *replica) hadSnapshot(before time.Time) bool {
	logged := r.launches()[[2]string{r.database.Identity}]
	return len(logged) > 0 && logged[0].Before(before) || slices.ContainsFunc(r.snapshots, func(s *storedSnapshot) bool {
		return !s.Locked && s.Written().Before(before)
	})
}

// findEmptied looks for a second set-up, which shows that the database once started with no rows.
func (v *assessment) findEmptied(s *start) {
	times := v.setUps
	if s.outcome != Starts || s.segments[0].First > 0 || len(times) == 0 {
		return
	}
	// If the whole replica was removed, its module's log went too.
	// The set-up accounts for one launch, so a launch before that shows the loss.
	launches := v.launches()[[2]string{v.database.Identity, v.database.Replica}]
	if len(launches) == 2 && len(times) == 1 && launches[1].Before(times[0]) {
		times = []time.Time{launches[0], times[0]}
	}
	// A node that is killed in the first publish sets the database up again, in the folders that it made then.
	if len(launches) == 2 && len(times) == 2 && !launches[0].After(times[0]) {
		between := times[0].Add(times[1].Sub(times[0]) / 2)
		if paths.Modified(string(v.path)).Before(between) && !v.hadSnapshot(times[1].Add(-time.Second/10)) {
			times = times[1:]
		}
	}
	if first := v.Created[v.row.Key()]; !first.IsZero() && first.Before(times[0]) {
		times = append([]time.Time{first}, times...)
	}
	if v.row.Created = times[0]; len(times) == 1 {
		return
	}
	// A new log's first call is init, just before the node logs the set-up.
	// A much earlier call shows that the old log has been restored.
	again, first := times[len(times)-1], v.timeFrom(0)
	if first.IsZero() || again.Sub(first) < min(first.Sub(times[0]), time.Minute) {
		f := v.find(WasEmptied, v.path.Commitlog(),
			"It was set up at %s UTC, and again from nothing at %s UTC.", clock(times[0]), clock(again))
		f.LostFrom, f.LostUntil, v.row.Emptied = times[0], again, again
		if displaced := v.listing.Displaced; len(displaced) > 0 {
			f.Detail += fmt.Sprintf(" %s may be part of the old commitlog.", displaced[0].Path)
		}
	}
}

// segmentOf gives the segment that should hold a transaction.
func (r *replica) segmentOf(transaction uint64) *segment {
	after := sort.Search(len(r.segments), func(i int) bool { return r.segments[i].First > transaction })
	return r.segments[max(after-1, 0)]
}

// timeFrom gives the time of a transaction, or of one soon after it, or zero.
func (r *replica) timeFrom(transaction uint64) (at time.Time) {
	rest := r.segments[slices.Index(r.segments, r.segmentOf(transaction)):]
	for _, g := range rest[:min(len(rest), 3)] { // small segments may each hold just one step of the set-up
		if at.IsZero() {
			from := r.seek(g, transaction)
			r.read(g, func(file *commitlog.File) { at = file.TimeAt(from.Position, transaction) })
		}
	}
	return at
}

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
	f := v.findByContent("check-snapshots-of-other-history", v.path.Snapshots(), "%s", evidence)
	p := v.newPlan(methodSetAside)
	p.dropSnapshots(func(*storedSnapshot) bool { return true })
	if f.needsStop = true; !v.NoRecoveries && p.complete() != nil {
		p.summary = "Set the snapshots aside, and replay the commitlog. " + keptAndLost(p.result.kept, s.kept) +
			" If the node has served the wrong rows already, what it wrote then may fail to replay."
		v.offer(f, []*plan{p})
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
	if s.snapshot.Transaction+1 < s.end && !v.writing && taken.After(logged) && logged.Sub(s.keptTime).Abs() < time.Second &&
		paths.Modified(v.dir.Program(v.database.Program)).Before(s.keptTime) {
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
