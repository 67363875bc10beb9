package sources

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
	"sidenote/sources/internal/rotation"
	"sidenote/sources/internal/wake"
)

// search expands the patterns, and follows the paths that are new.
func (f *Files) search() {
	found := f.expand()
	for path, pattern := range found {
		if f.set.Logs[path] != nil || f.isOwn(path) {
			continue
		}
		current := f.current(path)
		isRotated := current != path && (found[current] != "" || f.set.Logs[current] != nil)
		if info, err := os.Stat(path); !isRotated && (err != nil || info.Mode().IsRegular()) {
			f.add(path, pattern)
		}
	}
	for path, log := range f.set.Logs {
		if found[path] == "" {
			f.due[log] = true
		}
	}
	f.mergeRotated(found)
	f.learnVersions()
	f.watch()
	f.searchedAt = time.Now()
}

// expand gives the paths that the patterns match, each with the first pattern that does.
func (f *Files) expand() map[string]string {
	f.visits, f.globbed, f.needsSearch = nil, nil, false
	found := map[string]string{}
	for _, pattern := range f.patterns {
		paths, visits := f.set.Folders.Glob(pattern, f.current)
		if folders.IsGlob(pattern) {
			f.globbed = append(f.globbed, visits...)
		} else {
			paths = []string{pattern}
		}
		for _, path := range paths {
			if found[path] == "" && (pattern != f.moduleLogs || isInReplica(path)) {
				found[path] = pattern
			}
		}
		f.visits = append(f.visits, visits...)
	}
	for _, visit := range f.visits {
		if visit.Err != nil {
			f.set.Warn(visit.Err)
		}
	}
	return found
}

// isInReplica is false for a module log in a copy such as replicas/1.bak. A replica's name is a number.
func isInReplica(path string) bool {
	return strings.Trim(node.Locate(path).Replica, "0123456789") == ""
}

// current gives the path of the log that a file belongs to.
func (f *Files) current(path string) string {
	return rotation.Current(path, func(log string) bool { return f.set.Logs[log] != nil || isLog(log) })
}

// mergeRotated hands x.1.log over to x.log. Until x.log appeared, x.1.log was followed as a log of its own.
func (f *Files) mergeRotated(found map[string]string) {
	var rotated []string
	for path, log := range f.set.Logs {
		if found[path] != "" && !log.IsPinned() {
			continue // a glob gives only the logs' own paths
		}
		if current := f.current(path); current != path && f.set.Logs[current] != nil {
			rotated = append(rotated, path)
		}
	}
	rotation.Sort(rotated, func(path string) bool { return f.set.Logs[path] != nil })
	for _, path := range slices.Backward(rotated) {
		if into := f.set.Logs[f.current(path)]; into != nil && into.Info.Path != path {
			log := f.set.Logs[path]
			log.MergeInto(into)
			f.remove(log)
			f.due[into] = true
		}
	}
}

func (f *Files) add(path, pattern string) {
	info := fileInfo(path)
	if slices.Contains(f.stderr, pattern) {
		info = stderrInfo(path, f.config.DataDir)
	}
	log := f.set.Add(info, pattern, f.saved.Logs[path])
	delete(f.saved.Logs, path)
	log.SkipBefore, f.due[log], f.rewatch = f.saved.FirstStarts[pattern], true, true
}

func (f *Files) remove(log *logfile.Log) {
	f.set.Remove(log)
	delete(f.due, log)
	delete(f.heldSince, replicaOf(log.Info))
	f.rewatch, f.set.Unsaved = true, true
}

// watch brings the watches, and the order of the logs, up to date. A named log, and the target
// of a link, is watched as a file. The other logs are watched through their folders.
func (f *Files) watch() {
	f.order, f.rewatch = slices.SortedFunc(maps.Values(f.set.Logs), nodeFirst), false
	f.byTarget = map[string]*logfile.Log{}
	wanted := map[wake.Watch]fs.FileInfo{}
	want := func(watch wake.Watch, dir string) {
		if info, err := os.Stat(dir); err == nil {
			wanted[watch] = info
		}
	}
	for _, folder := range f.globbed {
		if folder.Info != nil {
			wanted[wake.Watch{Path: folder.Path, IsFolder: true}] = folder.Info
		} else { // a new replica's folder comes before its module_logs
			want(wake.Watch{Path: filepath.Dir(folder.Path), IsFolder: true}, filepath.Dir(folder.Path))
		}
	}
	for path, log := range f.set.Logs {
		if log.IsPinned() {
			want(wake.Watch{Path: path}, filepath.Dir(path))
		}
		if target := log.Target(); target != "" {
			want(wake.Watch{Path: target}, filepath.Dir(target))
			f.byTarget[target] = log
		}
	}
	added := f.watcher.Set(wanted)
	if len(added) == 0 {
		return
	}
	// Something may have happened before a watch began.
	for path, log := range f.set.Logs {
		if added[path] || added[log.Target()] || added[filepath.Dir(path)] {
			f.due[log] = true
		}
	}
	f.needsSearch = f.needsSearch || slices.ContainsFunc(f.visits, func(v *folders.Folder) bool {
		return (added[v.Path] || v.Info == nil) && v.Changed()
	})
}

// takeChanges marks the logs that the watches have reported as due for a poll.
func (f *Files) takeChanges() {
	changes := f.watcher.Take()
	if changes[wake.Anything] {
		f.needsSearch = true
		for _, log := range f.set.Logs {
			f.due[log] = true
		}
	}
	for path, moved := range changes {
		log := cmp.Or(f.set.Logs[path], f.byTarget[path])
		if log == nil {
			log = f.set.Logs[f.current(path)]
		}
		if log != nil {
			f.due[log] = true
		} else if moved {
			f.needsSearch = true
		}
	}
}

// learnVersions reads the version of each node whose log is followed. Only a change
// is passed on, since a node's own banner knows better after a downgrade.
func (f *Files) learnVersions() {
	versions := map[string]string{}
	for _, log := range f.set.Logs {
		dir := log.Info.Node
		if _, done := versions[dir]; done || dir == log.Info.Path {
			continue
		}
		versions[dir] = node.Dir(dir).Version()
		if previous, known := f.versions[dir]; !known || versions[dir] != previous {
			f.set.Intake.Learn(annotator.Nodes{dir: describeNode(dir)})
		}
	}
	f.versions = versions
}
