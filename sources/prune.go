package sources

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
)

// When a log vanishes with its folder, either the replica was deleted, or a mount or a copy will bring the folder back.
// So the log's position is kept for a while, and then pruned.
const (
	// keptFolders is how many of the most recently vanished folders keep their positions.
	keptFolders = 16
	// Pruning waits for removalTime, since the rest of the tree may be removed too. It also waits while a glob's root
	// is missing, and for restoreTime after the root was replaced.
	removalTime = 5 * time.Second
	restoreTime = time.Hour
	// gapTime is how long a folder may be missing before its unread lines are reported as a gap.
	gapTime = 10 * time.Minute
)

// retire stops following a log that has no files. If it comes back, a search finds it.
func (f *Files) retire(log *logfile.Log) {
	saved := log.Save()
	f.remove(log)
	if len(saved.Parts) > 0 {
		saved.GoneAt = time.Now()
		f.saved.Logs[log.Info.Path] = saved
	}
}

// noteRoots notices that a glob's root was replaced, and keeps the positions below that root for restoreTime.
func (f *Files) noteRoots(now time.Time) {
	for _, pattern := range f.patterns {
		if !folders.IsGlob(pattern) {
			continue
		}
		before, wasSeen := f.saved.Roots[pattern]
		if id := logfile.FolderID(folders.Root(pattern)); id != before {
			f.saved.Roots[pattern], f.set.Unsaved, f.needsSearch = id, true, true
			if wasSeen {
				f.saved.KeepUntil[pattern] = now.Add(restoreTime)
			}
		}
	}
}

// prune drops the positions of logs that are not expected back.
func (f *Files) prune(now time.Time) {
	f.noteRoots(now)
	var gone []string
	for path, saved := range f.saved.Logs {
		isExpected := f.saved.Roots[saved.Pattern] == 0 || now.Before(f.saved.KeepUntil[saved.Pattern])
		if !saved.GoneAt.IsZero() && now.Sub(saved.GoneAt) >= removalTime && !isExpected {
			gone = append(gone, path)
		}
	}
	slices.SortFunc(gone, func(a, b string) int { return f.saved.Logs[b].GoneAt.Compare(f.saved.Logs[a].GoneAt) })
	kept := map[string]bool{}
	for _, path := range gone {
		saved, dir := f.saved.Logs[path], filepath.Dir(path)
		if len(kept) < keptFolders {
			kept[dir] = true
		}
		if !kept[dir] || now.Sub(saved.GoneAt) >= gapTime {
			f.set.Abandon(fileInfo(path), saved)
		}
		if !kept[dir] {
			delete(f.saved.Logs, path)
			f.set.Unsaved = true
		}
	}
}

// nodePruner gives a function that removes the nodes and replicas which have neither
// a position nor a place on the disk. Any goroutine may call that function.
func (f *Files) nodePruner() func(annotator.Nodes) {
	known := map[replicaKey]bool{}
	note := func(info annotator.StreamInfo) {
		known[replicaOf(info)], known[replicaKey{node: info.Node}] = true, true
	}
	for _, log := range f.set.Logs {
		note(log.Info)
	}
	for path := range f.saved.Logs {
		note(fileInfo(path))
	}
	isGone := func(key replicaKey, path string) bool {
		if known[key] {
			return false
		}
		_, err := os.Stat(path)
		return folders.IsAbsent(err)
	}
	return func(nodes annotator.Nodes) {
		for dir, facts := range nodes {
			replicas := folders.Root(node.Dir(dir).ModuleLogs())
			switch {
			case !filepath.IsAbs(dir): // a journal's or a pipe's
			case isGone(replicaKey{node: dir}, dir):
				delete(nodes, dir)
			case paths.Exists(replicas):
				maps.DeleteFunc(facts.Replicas, func(replica, _ string) bool {
					return isGone(replicaKey{dir, replica}, filepath.Join(replicas, replica))
				})
			}
		}
	}
}
