package sources

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/sources/internal/logfile"
)

const (
	// debounceTime lets a busy writer's lines collect between passes.
	debounceTime = 5 * time.Millisecond
	soonTime     = annotator.IdleTime / 4
	// A watch can miss a change, so every sweepTime the next sweepSize logs and folders are checked. The fixed size
	// keeps idling cheap for any number of logs: waking up costs more than the checks.
	sweepTime = 500 * time.Millisecond
	sweepSize = 32
	// searchPause is the wait between two searches, per folder. It keeps a flood of new files from causing constant
	// searching.
	searchPause = 50 * time.Microsecond
)

// A replicaKey names a replica, or with an empty replica its node.
type replicaKey struct{ node, replica string }

func replicaOf(info annotator.StreamInfo) replicaKey { return replicaKey{info.Node, info.Replica} }

func (f *Files) follow(ctx context.Context) {
	f.resume()
	f.config.OnReady()
	for _, log := range f.order {
		f.scanSkipped(ctx, log)
	}
	sweptAt, savedAt, memoryFreed := time.Now(), time.Now(), false
	for ctx.Err() == nil {
		f.noteProgress()
		if time.Since(sweptAt) >= sweepTime {
			f.sweep()
			sweptAt = time.Now()
		}
		behind := f.pass(ctx)
		if f.set.Unsaved && time.Since(savedAt) >= f.config.State.savePause() {
			f.save()
			savedAt = time.Now()
		}
		wait := sweepTime - time.Since(sweptAt)
		if behind {
			continue
		} else if len(f.due) > 0 || f.needsSearch {
			wait = soonTime
		}
		if len(f.due) == 0 && !f.set.Unsaved && !memoryFreed {
			debug.FreeOSMemory() // an idle process would keep the backlog's memory for minutes
			memoryFreed = true
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		case <-f.watcher.C:
			time.Sleep(debounceTime)
		}
	}
	for _, log := range f.set.Logs {
		log.StopWaiting()
	}
	f.save()
	f.watcher.Close()
	for _, log := range f.set.Logs {
		f.set.Remove(log)
	}
}

// sweep checks the next few logs and folders.
func (f *Files) sweep() {
	for range min(sweepSize, len(f.order)) {
		f.nextLog = (f.nextLog + 1) % len(f.order)
		f.due[f.order[f.nextLog]] = true
	}
	if len(f.order) > 0 { // a node's log is never left waiting for its turn
		f.due[f.order[0]] = true
	}
	for range min(sweepSize, len(f.visits)) {
		f.nextVisit = (f.nextVisit + 1) % len(f.visits)
		f.needsSearch = f.needsSearch || f.visits[f.nextVisit].Changed()
	}
	// A network mount may not update a folder's time stamp.
	if time.Since(f.searchedAt) > max(time.Minute, time.Duration(len(f.visits))*100*time.Millisecond) {
		clear(f.set.Folders) // nor do the listings of deleted folders pile up
		f.needsSearch = true
	}
	f.prune(time.Now())
}

// pass polls the logs that are due, and reports whether any has more to read.
func (f *Files) pass(ctx context.Context) (behind bool) {
	f.takeChanges()
	if f.needsSearch && time.Since(f.searchedAt) >= time.Duration(len(f.visits))*searchPause {
		f.search()
	}
	for _, log := range slices.SortedFunc(maps.Keys(f.due), nodeFirst) {
		if ctx.Err() != nil {
			break
		}
		f.noteProgress()
		behind = f.poll(ctx, log) || behind
	}
	if f.rewatch {
		f.watch()
	}
	return behind
}

func (f *Files) poll(ctx context.Context, log *logfile.Log) (behind bool) {
	need := log.Poll(time.Now(), func() bool { return f.mayRead(log) })
	f.scanSkipped(ctx, log)
	f.rewatch = f.rewatch || log.Target() != "" && f.byTarget[log.Target()] == nil
	if need != logfile.Rest {
		return need == logfile.Now
	}
	delete(f.due, log)
	if log.Gone() && !log.IsPinned() {
		f.retire(log)
	}
	return false
}

// nodeFirst orders the polls. A file with several paths is read under the path that is polled first, so deeper paths,
// which may loop through a link, come last.
func nodeFirst(a, b *logfile.Log) int {
	if a.Info.Replica != b.Info.Replica {
		return cmp.Compare(a.Info.Replica, b.Info.Replica)
	}
	depth := func(log *logfile.Log) int { return strings.Count(log.Info.Path, string(filepath.Separator)) }
	return cmp.Or(depth(a)-depth(b), cmp.Compare(a.Info.Path, b.Info.Path))
}

// mayRead holds a replica's first lines back, because only the node's log names the replica's database.
// The lines may be read once the node's log has been read up to the time at which they were seen.
func (f *Files) mayRead(log *logfile.Log) bool {
	key := replicaOf(log.Info)
	if key.replica == "" {
		return true
	}
	seenAt := cmp.Or(f.heldSince[key], time.Now())
	f.heldSince[key] = seenAt
	ready := true
	for _, node := range f.order {
		if node.Info.Replica != "" {
			break
		}
		if node.Info.Node == log.Info.Node && f.set.Logs[node.Info.Path] == node && !node.Through.After(seenAt) {
			f.due[node], ready = true, false
		}
	}
	return ready
}
