package check

import (
	"cmp"
	"fmt"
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
	if len(v.segments) == 0 || v.segments[0].First > 0 || v.segments[0].Size < commitlog.HeaderSize {
		return false
	}
	wasWrittenSince := func(setUp time.Time) bool { return v.segments[0].Modified.After(setUp) }
	return len(v.listing.Gone) == 0 && len(v.index(v.segments[0])) <= int(v.setUpTransaction()) &&
		!slices.ContainsFunc(v.setUps, wasWrittenSince) && v.Created[v.row.Key()].IsZero() && !v.hadSnapshot(v.now)
}

// hadSnapshot reports whether a snapshot of a database that was set up was finished before a time.
func (r *replica) hadSnapshot(before time.Time) bool {
	logged := r.launches()[[2]string{r.database.Identity}]
	return len(logged) > 0 && logged[0].Before(before) || slices.ContainsFunc(r.snapshots, func(s *storedSnapshot) bool {
		return !s.Locked && s.Transaction >= r.setUpTransaction() && s.Modified().Before(before)
	})
}

// findEmptied looks for a second set-up, which shows that the database once started with no rows.
func (v *assessment) findEmptied(s *start) {
	times := v.setUps
	if s.outcome != Starts || s.segments[0].First > 0 || len(times) == 0 {
		return
	}
	if len(times) == 1 {
		// If the whole replica was removed, its module's log went too.
		// The set-up accounts for one launch, so a launch before that shows the loss.
		launches := v.launches()[[2]string{v.database.Identity, v.database.Replica}]
		if len(launches) == 2 && launches[1].Before(times[0]) {
			times = []time.Time{launches[0], times[0]}
		}
	}
	// A node that is killed in the first publish sets the database up again, in the folders that it made then.
	if len(times) == 2 {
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
	g := r.segmentOf(transaction)
	from := r.seek(g, transaction)
	r.read(g, func(file *commitlog.File) { at = file.TimeAt(from.Position, transaction) })
	return at
}

// findOtherHistory looks for snapshots that were not taken of this commitlog, as when only the log was put back.
// The node does not notice, and lays the log's later transactions over the wrong rows.
func (v *assessment) findOtherHistory(s *start) bool {
	if s.snapshot == nil || s.snapshot.Transaction <= v.setUpTransaction()+1 {
		return false
	}
	evidence := cmp.Or(v.snapshotAfterSetUp(s), v.surplusSnapshots(s))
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

// snapshotAfterSetUp tells of a snapshot that came after the last set-up, at a place where the log is older than that.
func (v *assessment) snapshotAfterSetUp(s *start) string {
	if len(v.setUps) == 0 {
		return ""
	}
	again := v.setUps[len(v.setUps)-1]
	i := slices.IndexFunc(v.snapshots, func(c *storedSnapshot) bool {
		return !c.Invalid && c.Transaction > v.setUpTransaction()+1 && c.Modified().After(again)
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
