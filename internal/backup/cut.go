package backup

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

// shownCalls are listed on each side of a cut, and as many reducers after it.
const shownCalls = 10

// Until is the last transaction to keep, by its number or by a time. The zero value keeps all.
type Until struct {
	Transaction *uint64
	Time        time.Time
}

// lastKept gives the zero value if the log has no such commit. Only a reducer's call has a time.
// So a time keeps nothing after the last call up to then: what follows may be the SQL or the publish to undo.
func (r *restore) lastKept(segments []commitlog.Segment) (last commitlog.Call, _ error) {
	if wanted := r.Until.Transaction; wanted != nil {
		if calls := callsFrom(r.ctx, segments, *wanted, 1); calls != nil && calls[0].First <= *wanted {
			last = calls[0]
		}
		return last, r.ctx.Err()
	}
	isEarly := func(_ uint64, at time.Time) bool { return !at.IsZero() && !at.After(r.Until.Time) }
	for call, err := range commitlog.Calls(r.ctx, segments, isEarly) {
		if err != nil || call.At.After(r.Until.Time) {
			return last, err
		} else if !call.At.IsZero() {
			last = call
		}
	}
	return last, nil
}

// cut ends a copied replica's history where the options say.
func (r *restore) cut(replica node.Replica, label string) error {
	if r.Until == (Until{}) {
		return nil
	}
	segments := segmentsOf(replica)
	last, err := r.lastKept(segments)
	end := lastCall(r.ctx, segments)
	switch {
	case err != nil:
		return err
	case end.Size == 0:
		return fmt.Errorf("its commitlog holds no transaction")
	case last.Size == 0:
		first := append(callsFrom(r.ctx, segments, 0, 100), end)
		timed := first[max(0, slices.IndexFunc(first, isTimed))]
		return fmt.Errorf("--until is outside its commitlog, or in a damaged part. That has transactions %d to %d%s. "+
			"History that was pruned is in the backups, and --database cuts only one database",
			segments[0].First, end.Next()-1, text.Labelled(", with calls from ", clock(timed.At)))
	}
	r.listCut(label, segments, last, end)
	stale := []string{last.Segment.IndexPath()}
	log, _ := commitlog.List(replica.Commitlog()) // it was readable a moment ago
	for _, s := range slices.Concat(log.Segments, log.Gone) {
		if s.First > last.Segment.First {
			stale = append(stale, s.Path, s.IndexPath(), commitlog.LockPath(s.Path))
		}
	}
	snapshots, _ := snapshot.List(replica.Snapshots()) // the check tells of an error
	for _, s := range snapshots {
		if s.Transaction >= last.Next() {
			stale = append(stale, s.Path, s.LockPath())
		}
	}
	for _, path := range stale {
		err = cmp.Or(err, os.RemoveAll(path))
	}
	// With its old time, the segment could seem older than a snapshot, which is a sign of two histories.
	return cmp.Or(err, r.shorten(last.Segment, last.End()), os.Chtimes(last.Segment.Path, time.Time{}, time.Now()))
}

// listCut lists the calls around a cut, and the rarest reducers after it. A tick fills the first list,
// and would hide a bad call.
func (r *restore) listCut(label string, segments []commitlog.Segment, last, end commitlog.Call) {
	r.edits.note("The commitlog of %s around the cut:", label)
	for _, c := range callsFrom(r.ctx, segments, last.First-min(last.First, shownCalls-1), shownCalls) {
		if c.First <= last.First {
			r.edits.note("  kept      %s", describeCall(c))
		}
	}
	var firsts []commitlog.Call
	counts, givenUp := map[string]int{}, 0
	for c := range callsAt(r.ctx, segments, last.Next()) {
		if givenUp++; givenUp <= shownCalls {
			r.edits.note("  given up  %s", describeCall(c))
		}
		if counts[c.Reducer]++; counts[c.Reducer] == 1 {
			firsts = append(firsts, c)
		}
	}
	if lost := end.Next() - min(end.Next(), last.Next()); lost > 0 {
		r.edits.note("This gives up %s, up to number %d%s.", text.Count(lost, "transaction"), end.Next()-1, text.Labelled(" at ", clock(end.At)))
	} else {
		r.edits.note("Nothing came after it, so this gives nothing up.")
	}
	if len(firsts) > 1 {
		r.edits.note("The rarest of those, each with its first call:")
		slices.SortStableFunc(firsts, func(a, b commitlog.Call) int { return counts[a.Reducer] - counts[b.Reducer] })
		for _, c := range firsts[:min(len(firsts), shownCalls)] {
			r.edits.note("  %15s  %s", text.Count(counts[c.Reducer], "call"), describeCall(c))
		}
	}
}

func describeCall(c commitlog.Call) string {
	return fmt.Sprintf("%d  %-27s  %s, %s", c.First, cmp.Or(clock(c.At), "no time"),
		cmp.Or(c.Reducer, "SQL, a publish or the node's own work"), text.Count(c.Size, "byte"))
}
