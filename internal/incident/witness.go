package incident

import (
	"context"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
)

const (
	// exitTime is how long a process may outlive its last entry, as when it prints a backtrace.
	exitTime = 1500 * time.Millisecond
	// One wait for a process's end, and one deep check, serve for so long. A storm of claims then costs little.
	reuseTime = 10 * time.Second
	// stopTime is how long before a crash the node may have begun to shut down.
	stopTime = 5 * time.Second
)

// An Observer looks at the node on the tracker's behalf.
type Observer interface {
	// Before gives the last observation up to a time, or nil.
	Before(time.Time) *check.Observation
	// Refresh gives an observation that begins after a delay, and in which these databases' files are verified, or nil.
	Refresh(ctx context.Context, delay time.Duration, verify ...string) *check.Observation
}

// Consult makes the tracker hold the logs' claims against the node. Call it before the pipeline runs.
func (t *Tracker) Consult(observer Observer) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.witness = &witness{observer: observer, clock: t.options.Clock, live: t.options.Live, reached: map[string]time.Time{}}
}

// A witness gets the observations that [corroborate] needs. It only waits for them, and reads nothing itself.
type witness struct {
	observer Observer
	clock    check.Clock
	live     bool
	// reached has the latest time so far in each stream.
	reached map[string]time.Time
	// waitedAt is when we last waited for a run to end, and waitedFor when that run had started.
	waitedAt, waitedFor time.Time
}

// examine takes a batch, which is of one stream.
func (w *witness) examine(ctx context.Context, events []annotator.Event) (hasStop bool) {
	readAt, stream := w.clock.Now(), events[0].Source.Path
	reached := w.reached[stream]
	for i := range events {
		e := &events[i]
		// A client can forge a time, so no entry counts as earlier than those before it, or as later than now.
		if e.After.After(readAt) || e.After.Before(reached) {
			e.After = reached
		}
		if !e.Time.After(readAt) {
			reached = writtenAt(e)
		}
		if claim := claimOf(e); claim != noClaim {
			w.examineClaim(ctx, e, claim, readAt)
			hasStop = hasStop || claim == claimsStop
		}
	}
	if w.reached[stream] = reached; events[0].ID == "" { // the stream has ended
		delete(w.reached, stream)
	}
	return hasStop
}

func (w *witness) examineClaim(ctx context.Context, e *annotator.Event, claim claim, readAt time.Time) {
	after, at := w.observer.Before(w.clock.Now()), writtenAt(e)
	if after == nil {
		after = w.observer.Refresh(ctx, 0)
	}
	if after == nil || e.Node != after.Node.DataDir {
		return
	}
	isPast := !e.Time.IsZero() && after.At.Sub(at) > exitTime || !at.IsZero() && at.Before(after.Node.Started)
	// A node that does not answer would hold each entry up. Delays come in storms, and a new status says nothing of them.
	if !isPast && claim != claimsDelay && after.At.Before(readAt) && after.Node.State != node.NotResponding {
		after = w.observer.Refresh(ctx, 0)
	}
	switch {
	case after == nil:
	case claim == claimsHarm && !w.showsFiles(after, e):
		var identities []string
		for _, d := range databasesOf(e, after) {
			identities = append(identities, d.Identity)
		}
		after = w.observer.Refresh(ctx, 0, identities...)
	case (claim == claimsEnd || claim == claimsStop) && !isPast && w.mayBeEnding(after):
		w.waitedFor = after.Node.Started
		after = w.observer.Refresh(ctx, exitTime)
		w.waitedAt = w.clock.Now()
	}
	if after != nil {
		corroborate(e, w.before(e, readAt, after), after)
	}
}

func (w *witness) mayBeEnding(o *check.Observation) bool {
	hasWaited := w.waitedFor.Equal(o.Node.Started) && w.clock.Now().Sub(w.waitedAt) < reuseTime
	return o.Node.State == node.Running && !hasWaited
}

// showsFiles reports whether an observation has all that there is to know of the files that an entry is about.
func (w *witness) showsFiles(o *check.Observation, e *annotator.Event) bool {
	return !slices.ContainsFunc(databasesOf(e, o), func(d check.Database) bool {
		isCurrent := !e.Time.IsZero() && d.Verified.After(writtenAt(e)) || w.clock.Now().Sub(d.Verified) < reuseTime
		return d.NextStart == check.Starts && (!isCurrent || d.Verified.Before(o.Node.Started))
	})
}

// before gives the node as it was before an entry. A report has only one look, which stands for the last minutes too.
func (w *witness) before(e *annotator.Event, readAt time.Time, after *check.Observation) *check.Observation {
	at, claim := writtenAt(e), claimOf(e)
	if !w.live && claim == claimsShortage && readAt.Sub(at) < recentSpan {
		return after
	}
	if e.Time.IsZero() || at.After(readAt) {
		at = readAt
	}
	if e.Milestone == annotator.FailedStart {
		return w.observer.Before(at.Add(-stopTime))
	}
	before := w.observer.Before(at)
	// For an end it is the run that has ended, which may have been followed by another already.
	for claim == claimsEnd && before != nil &&
		(before.Node.State == node.Stopped || before.Node.Started.Equal(after.Node.PIDFileWritten)) {
		if at.Sub(before.At) > stopTime {
			return nil
		}
		before = w.observer.Before(before.At.Add(-1))
	}
	return before
}
