package sources

import (
	"cmp"
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
	"sidenote/sources/internal/wake"
)

const (
	// gatherTime lets a busy writer's lines collect between passes.
	gatherTime = 5 * time.Millisecond
	soonTime   = annotator.IdleTime / 4
	// Every sweepTime, sweepSize logs and as many folders are checked in turn,
	// for what no watch reports. So idling costs the same for any number of them.
	sweepTime = 125 * time.Millisecond
	sweepSize = 8
	// searchTime is how often the globs are expanded even if no folder seems to have changed.
	searchTime = time.Minute
)

// A follower is one run of [Files].
type follower struct {
	*Files
	in      *annotator.Intake
	watcher *wake.Watcher

	logs    map[string]*followed
	order   []*followed // node logs first
	due     map[*followed]bool
	byWatch map[string]*followed
	rewatch bool
	// heldSince has, by node and replica, when its first lines were seen, and zero once they may be read.
	heldSince map[[2]string]time.Time

	visits             []folders.Visit
	awaited            []folders.Visit // those in which a new replica would show, checked out of turn
	searchedAt         time.Time
	stale              bool // the globs must be expanded again
	nextLog, nextVisit int

	versions map[string]string // by node
	saved    filesSection      // without the logs that are being followed
}

// A followed is a log with what the follower knows about it.
type followed struct {
	*logfile.Log
	info     annotator.StreamInfo
	pattern  string
	unlearnt bool
	hot      string
}

func newFollower(files *Files, in *annotator.Intake) *follower {
	return &follower{
		Files: files, in: in, watcher: wake.New(files.set.Warn),
		logs: map[string]*followed{}, due: map[*followed]bool{}, heldSince: map[[2]string]time.Time{},
	}
}

func (f *follower) run(ctx context.Context) {
	f.resume()
	if f.config.OnReady != nil {
		f.config.OnReady()
	}
	f.learn(ctx)
	timer := time.NewTimer(sweepTime)
	sweptAt, savedAt := time.Now(), time.Now()
	shrink := sync.OnceFunc(debug.FreeOSMemory) // of the start and the backlog, which an idle process would keep for minutes
	for ctx.Err() == nil {
		f.beat()
		if time.Since(sweptAt) >= sweepTime {
			f.sweep()
			sweptAt = time.Now()
		}
		behind := f.pass(ctx)
		// The state is written whole, so a large one is written less often.
		if f.set.Moved && time.Since(savedAt) >= time.Second+time.Duration(len(f.logs))*time.Millisecond/2 {
			f.save()
			savedAt = time.Now()
		}
		if behind {
			continue
		}
		if timer.Reset(sweepTime - time.Since(sweptAt)); len(f.due) > 0 {
			timer.Reset(soonTime)
		} else if !f.set.Moved {
			shrink()
		}
		select {
		case <-ctx.Done():
		case <-timer.C:
		case <-f.watcher.C:
			time.Sleep(gatherTime)
		}
	}
	f.save()
	f.watcher.Watch(nil)
	for _, log := range f.logs {
		f.set.Remove(log.Log)
	}
}

func (f *follower) sweep() {
	for range min(sweepSize, len(f.order)) {
		f.nextLog = (f.nextLog + 1) % len(f.order)
		f.due[f.order[f.nextLog]] = true
	}
	if len(f.order) > 0 { // a node's log is never left waiting for its turn
		f.due[f.order[0]] = true
	}
	for range min(sweepSize, len(f.visits)) {
		f.nextVisit = (f.nextVisit + 1) % len(f.visits)
		f.stale = f.stale || f.visits[f.nextVisit].Changed()
	}
	f.stale = f.stale || slices.ContainsFunc(f.awaited[:min(sweepSize, len(f.awaited))], folders.Visit.Changed)
	if now := time.Now(); now.Sub(f.searchedAt) > searchTime || !sameDay(now, f.searchedAt) {
		f.set.Folders.Clear()
		f.stale = true
	}
}

// pass polls the logs that are due, and reports whether any has more to read.
func (f *follower) pass(ctx context.Context) (behind bool) {
	for path := range f.watcher.Take() {
		if log := f.byWatch[path]; log != nil {
			f.due[log] = true
		} else if paths.Exists(path) {
			f.stale = true
		}
	}
	if f.stale {
		f.search()
	}
	for _, log := range slices.SortedFunc(maps.Keys(f.due), nodeFirst) {
		if ctx.Err() != nil {
			break
		}
		f.beat()
		need := log.Poll(time.Now(), func() bool { return f.mayRead(log) })
		if behind = behind || need == logfile.Now; need == logfile.Rest {
			delete(f.due, log)
		}
		if hot := log.Hot(); hot != log.hot {
			log.hot, f.rewatch = hot, true
		}
		if log.Gone() && log.pattern != log.info.Path {
			f.remove(log)
		}
	}
	if f.rewatch {
		f.watch()
	}
	return behind
}

func nodeFirst(a, b *followed) int {
	return cmp.Or(cmp.Compare(a.info.Replica, b.info.Replica), cmp.Compare(a.info.Path, b.info.Path))
}

// mayRead holds a replica's first lines back until its node's log has been
// handed over up to the time they were seen, since that names their database.
func (f *follower) mayRead(log *followed) bool {
	key := [2]string{log.info.Node, log.info.Replica}
	seenAt, seen := f.heldSince[key]
	if log.info.Replica == "" || seen && seenAt.IsZero() {
		return true
	}
	if !seen {
		seenAt = time.Now()
	}
	ready := true
	for _, node := range f.order {
		if node.info.Replica != "" {
			break
		}
		if node.info.Node == log.info.Node && !node.Through().After(seenAt) {
			f.due[node], ready = true, false
		}
	}
	if ready {
		seenAt = time.Time{}
	}
	f.heldSince[key] = seenAt
	return ready
}
