package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/paths"
)

func (v *assessment) readSetUps() {
	var err error
	if v.setUps, err = v.path.Initializations(); err != nil {
		v.found.skip(Unseen, v.database.Identity,
			"The module's log would show if %s was ever emptied, but could not be read: %v.", v.database.Label(), err)
	}
}

// wasNeverSetUp reports whether the node began the commitlog, and ended before it had saved the database's set-up.
func (v *assessment) wasNeverSetUp() bool {
	first := filepath.Join(v.path.Commitlog(), commitlog.Name(0))
	isNew := len(v.setUps) == 0 && paths.Exists(commitlog.LockPath(first))
	if len(v.segments) > 0 {
		g := v.segments[0]
		isNew = g.First == 0 && g.Size >= commitlog.HeaderSize && paths.Exists(g.IndexPath()) &&
			len(v.index(g)) <= int(v.setUpTransaction()) && !slices.ContainsFunc(v.setUps, g.Modified.After)
	}
	return isNew && len(v.listing.Gone) == 0 && v.Created[v.row.Key()].IsZero() && !v.hadSnapshot(v.now)
}

// hadSnapshot reports whether a snapshot was finished before a time.
func (r *replica) hadSnapshot(before time.Time) bool {
	logged := r.history().FirstSnapshots[r.database.Identity]
	isFinished := func(s *storedSnapshot) bool { return !s.Locked && s.Written().Before(before) }
	return !logged.IsZero() && logged.Before(before) || slices.ContainsFunc(r.snapshots, isFinished)
}

// findEmptied looks for a second set-up, which shows that the database once started with no rows.
func (v *assessment) findEmptied(s *start) {
	times := v.setUps
	if s.outcome != Starts || s.segments[0].First > 0 || len(times) == 0 {
		return
	}
	// If the whole replica was removed, its module's log went too.
	// The set-up accounts for one launch, so a launch before that shows the loss.
	launches := v.history().Launches[[2]string{v.database.Identity, v.database.Replica}]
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
	// A launch is no set-up, and must not be remembered as one.
	v.row.Created = v.setUps[max(0, len(v.setUps)-len(times))]
	if first := v.Created[v.row.Key()]; !first.IsZero() && first.Before(v.row.Created) {
		times, v.row.Created = append([]time.Time{first}, times...), first
	}
	if len(times) == 1 {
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
