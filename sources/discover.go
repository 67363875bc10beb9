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
	"sidenote/sources/internal/rotation"
)

// search expands the patterns, and follows the paths that are new.
func (f *follower) search() {
	f.visits, f.searchedAt, f.stale, f.rewatch = nil, time.Now(), false, true
	found := map[string]string{} // the first pattern that matches each path
	for _, pattern := range f.patterns {
		result := f.set.Folders.Glob(pattern, f.current)
		if !folders.IsGlob(pattern) {
			result.Paths = []string{pattern}
		}
		for _, path := range result.Paths {
			if found[path] == "" {
				found[path] = pattern
			}
		}
		for _, err := range result.Errors {
			f.set.Warn(err)
		}
		f.visits = append(f.visits, result.Visits...)
	}
	f.awaited = slices.DeleteFunc(slices.Clone(f.visits), func(v folders.Visit) bool { return v.Last && v.Exists() })
	for path, pattern := range found {
		if f.logs[path] != nil || f.isOwn(path) {
			continue
		}
		stem := f.current(path)
		if info, err := os.Stat(path); (err != nil || info.Mode().IsRegular()) && (stem == path || found[stem] == "" && f.logs[stem] == nil) {
			f.add(path, pattern)
		}
	}
	f.learnVersions()
}

// current gives the path of the log that a file belongs to.
func (f *follower) current(path string) string {
	return rotation.Current(path, func(log string) bool { return f.logs[log] != nil || isLog(log) })
}

func (f *follower) add(path, pattern string) {
	saved := f.saved.Logs[path]
	delete(f.saved.Logs, path)
	log := &followed{info: fileInfo(path), pattern: pattern, unlearnt: saved.Unlearnt}
	if slices.Contains(f.stderr, pattern) {
		log.info = stderrInfo(path, f.config.DataDir)
	}
	log.Log = f.set.Add(log.info, path == pattern, saved.Saved)
	f.logs[path], f.due[log], f.rewatch = log, true, true
}

func (f *follower) remove(log *followed) {
	f.set.Remove(log.Log)
	delete(f.logs, log.info.Path)
	delete(f.due, log)
	f.rewatch, f.set.Moved = true, true
}

// watch brings the watches, and the order of the logs, up to date.
func (f *follower) watch() {
	f.order, f.byWatch, f.rewatch = slices.SortedFunc(maps.Values(f.logs), nodeFirst), map[string]*followed{}, false
	f.Files.logs.Store(int64(len(f.logs)))
	watched := map[string]bool{}
	expect := func(path string) { watched[path], f.byWatch[path] = true, f.logs[path] }
	// A watch is for one name, so a new file wakes us only if its name can be foreseen.
	for _, visit := range f.visits {
		if today, ok := node.DailyLog(visit.Dir, f.searchedAt); ok && visit.Last && visit.Exists() {
			expect(today)
		}
	}
	for path, log := range f.logs {
		if log.hot != "" {
			watched[log.hot], f.byWatch[log.hot] = true, log
		}
		if log.hot != "" || log.pattern == path && paths.Exists(filepath.Dir(path)) {
			expect(path)
		}
	}
	f.watcher.Watch(watched)
}

// sameDay reports whether a module writes to the same file at both times.
func sameDay(a, b time.Time) bool {
	const day = 24 * time.Hour
	return a.Truncate(day).Equal(b.Truncate(day))
}

// learnVersions reads the version of each node whose log is followed. Only a change
// is passed on, since a node's own banner knows better after a downgrade.
func (f *follower) learnVersions() {
	versions := map[string]string{}
	for _, log := range f.logs {
		dir := log.info.Node
		if _, done := versions[dir]; done || dir == log.info.Path {
			continue
		}
		versions[dir] = node.Dir(dir).Version()
		if versions[dir] != f.versions[dir] {
			f.in.Learn(annotator.Nodes{dir: {Version: versions[dir]}})
		}
	}
	f.versions = versions
}
