package watch

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/retry"
	"sidenote/internal/text"
)

const (
	// visitsPerRound bounds the replicas whose files are asked for changes in one round. 1,000 take four rounds.
	visitsPerRound = 250
	// publishTime is how long a new database may take to get its first transaction.
	publishTime = 2 * time.Minute
	// firstTransactions is more than it takes to set a database up.
	firstTransactions = 10
)

// A routine is a check that is repeated although nothing seems to have changed.
// It rests for a multiple of the time that it took, so that it uses a bounded share of a core.
type routine struct {
	least  time.Duration
	factor time.Duration
	due    time.Time
}

func (r *routine) isDue() bool { return !time.Now().Before(r.due) }

func (r *routine) took(spent time.Duration) { r.due = time.Now().Add(max(r.least, r.factor*spent)) }

// A replica is what the watcher knows about one database's files.
type replica struct {
	controldb.Database
	stamp replicaStamp
	// rechecks counts the rounds in which it is still to be checked after a change.
	rechecks int
	// appeared is set for one that was published while we watched, until it has opened.
	appeared time.Time
	// changed is when its files last did while it was in use.
	changed time.Time
	// created is when the node last set it up from nothing, if its module's log says so.
	created   time.Time
	checked   check.Database
	findings  []incident.Finding
	isChecked bool
}

// A fileWatch is one run of the watcher over the node's files.
type fileWatch struct {
	*Watcher
	ctx context.Context

	replicas     []*replica
	listed       bool
	controlStamp node.Stamp
	next         int // the replica to visit next

	host, live                   *check.Report
	hostStamp                    stamp
	hostRechecks, liveRounds     int
	hostCheck, liveCheck, allDue routine

	// seen are the problems of the last round. One is told when a second check shows it too.
	seen   map[string]map[string]problem
	warned map[string]bool
}

func newFileWatch(ctx context.Context, w *Watcher) *fileWatch {
	return &fileWatch{
		Watcher: w, ctx: ctx, warned: map[string]bool{}, seen: map[string]map[string]problem{},
		hostCheck: routine{least: time.Minute, factor: 2000},
		liveCheck: routine{least: 2 * filesInterval, factor: 200},
		allDue:    routine{least: time.Minute, factor: 2000},
	}
}

// watchFiles tells of each finding when it appears, and when it is over.
func (w *Watcher) watchFiles(ctx context.Context, in *annotator.Intake) {
	f := newFileWatch(ctx, w)
	for ok := true; ok; ok = retry.Sleep(ctx, filesInterval) {
		if w.isActive() {
			w.tell(in, f.round())
		}
	}
}

// round checks what has changed or is due, and gives the events that follow.
func (f *fileWatch) round() []annotator.Event {
	f.mutex.Lock()
	state, nodeChanged := f.status.State, f.nodeChanged
	f.nodeChanged = false
	f.mutex.Unlock()

	presence := sync.OnceValue(f.dir.Presence)
	listChanged := f.listReplicas()
	f.visit(presence)
	changed := f.checkHost(nodeChanged || listChanged)
	changed = f.checkLive(state, nodeChanged) || changed
	changed = f.checkReplicas(nodeChanged) || changed
	if !changed || f.ctx.Err() != nil {
		return nil
	}
	return f.compare(presence(), state)
}

// listReplicas reads the control database if it has changed. One that cannot be read is a finding of the host's.
func (f *fileWatch) listReplicas() (changed bool) {
	stamp := f.dir.DatabasesStamp()
	if stamp == f.controlStamp && f.listed {
		return false
	}
	f.controlStamp = stamp
	databases, err := f.dir.Databases()
	if err != nil {
		f.listed = true
		return true
	}
	known := map[string]*replica{}
	for _, r := range f.replicas {
		known[r.Replica] = r
	}
	f.replicas = nil
	for _, id := range slices.Sorted(maps.Keys(databases)) {
		r := known[id]
		if r == nil {
			r = &replica{rechecks: 2}
			r.stamp.update(f.dir.Replica(id), nil, func() bool { return false }) // or its first visit sees a change
			if f.listed {
				r.appeared = time.Now()
			}
		}
		r.Database = databases[id]
		f.replicas = append(f.replicas, r)
	}
	f.listed = true
	return true
}

// visit asks the next few replicas' files whether they have changed.
func (f *fileWatch) visit(presence func() node.Presence) {
	for range min(len(f.replicas), visitsPerRound) {
		f.next = (f.next + 1) % len(f.replicas)
		r := f.replicas[f.next]
		path := f.dir.Replica(r.Replica)
		isOpen := func() bool { return mayHaveOpen(presence(), path) }
		if r.stamp.update(path, r.findings, isOpen) {
			r.rechecks = 2
			if r.isChecked && isOpen() {
				r.changed = time.Now()
			}
		}
	}
}

func (f *fileWatch) checkHost(changed bool) (checked bool) {
	disk, _ := node.MeasureDisk(string(f.dir)) // the check says why it fails
	state := maphash.Comparable(seed, [2]bool{disk.Full(), disk.Low()})
	if f.hostStamp.update(state, string(f.dir), f.dir.Config(), f.dir.Metadata(), f.dir.Replicas()) || changed {
		f.hostRechecks = 2
	}
	if f.hostRechecks == 0 && !f.hostCheck.isDue() {
		return false
	}
	began := time.Now()
	f.host, f.hostRechecks = f.accept(check.Host(f.ctx, f.dir, f.options)), max(0, f.hostRechecks-1)
	f.hostCheck.took(time.Since(began))
	return true
}

func (f *fileWatch) checkLive(state node.State, changed bool) (checked bool) {
	if state != node.Running && state != "" {
		if state == node.Stopped {
			f.live = nil
		}
		return changed
	}
	if state == "" || !changed && !f.liveCheck.isDue() {
		return false
	}
	began, options := time.Now(), f.options
	options.Sleep = func(ctx context.Context, pause time.Duration) {
		retry.Sleep(ctx, pause)
		began = began.Add(pause)
	}
	live := f.accept(check.Live(f.ctx, f.dir, options, databasesOf(f.replicas)...))
	// Without the metrics, nothing shows that a database which failed to open has done so since.
	failed := slices.ContainsFunc(f.replicas, func(r *replica) bool { return f.live.FailsToOpen(r.Identity) })
	if changed || !failed || live != nil && live.HasMetrics {
		f.live = live
	}
	f.liveCheck.took(time.Since(began))
	for _, r := range f.replicas {
		// The files may say why, even if they have not changed in a way that a visit sees.
		if f.live.FailsToOpen(r.Identity) && r.checked.NextStart == check.Starts && !r.explained(f.seen) {
			r.rechecks = 2
		}
	}
	// It takes two rounds to confirm that a finding has come or gone.
	f.liveRounds = max(0, f.liveRounds-1)
	if changed || f.live != nil && len(f.live.Findings) > 0 {
		f.liveRounds = 3
	}
	return f.liveRounds > 0
}

func (f *fileWatch) checkReplicas(all bool) (checked bool) {
	all = all || f.allDue.isDue()
	due := slices.DeleteFunc(slices.Clone(f.replicas), func(r *replica) bool { return !all && r.rechecks == 0 })
	if len(due) == 0 {
		return false
	}
	began := time.Now()
	report := f.accept(check.Replicas(f.ctx, f.dir, f.options, databasesOf(due)...))
	if all {
		f.allDue.took(time.Since(began))
	}
	if report == nil {
		return false
	}
	byReplica := map[string]check.Database{}
	for _, database := range report.Databases {
		byReplica[database.Replica] = database
	}
	for _, r := range due {
		findingsBefore := len(r.findings)
		r.checked, r.findings, r.isChecked = byReplica[r.Replica], report.About(r.Identity), true
		r.rechecks = max(0, r.rechecks-1)
		times, _ := f.dir.Replica(r.Replica).Initializations() // the check says why it fails
		if len(times) > 0 {
			r.created = times[len(times)-1]
		}
		last := r.checked.LastTransaction
		if r.checked.NextStart == check.Starts && last != nil || time.Since(r.appeared) > publishTime {
			r.appeared = time.Time{}
		}
		// A visit does not see the first writes to a log that the node has just begun.
		isBegun := r.checked.NextStart == check.Unknown || last != nil && *last < firstTransactions && len(times) == 0
		if !r.appeared.IsZero() || isBegun && time.Since(r.changed) < publishTime {
			r.rechecks = 2
		}
		if len(r.findings) != findingsBefore {
			r.rechecks = max(r.rechecks, 1) // to confirm it
		}
	}
	return true
}

// accept warns, once, of what a check could not look at. It gives nil if the check failed.
func (f *fileWatch) accept(report *check.Report, err error) *check.Report {
	var gaps []string
	if err == nil {
		gaps = report.NotChecked
	} else if !errors.Is(err, context.Canceled) {
		gaps = []string{err.Error()}
	}
	gaps = slices.DeleteFunc(gaps, func(gap string) bool { return strings.HasSuffix(gap, check.BeingPublished) })
	const maxWarnings = 20
	for _, gap := range gaps {
		kind, _, _ := strings.Cut(gap, ":")
		if !f.warned[kind] && len(f.warned) < maxWarnings {
			f.warned[kind] = true
			f.warn(errors.New("not checked: " + gap))
		}
	}
	return report
}

func databasesOf(replicas []*replica) []controldb.Database {
	databases := make([]controldb.Database, len(replicas))
	for i, r := range replicas {
		databases[i] = r.Database
	}
	return databases
}

func (r *replica) label() string { return cmp.Or(r.Name(), text.ShortName(r.Identity)) }
