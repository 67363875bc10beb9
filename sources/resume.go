package sources

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
)

const filesSectionName = "files"

// filesSection is the follower's part of the state. It keeps what belongs to
// patterns that are not followed now, since a later run may follow them again.
type filesSection struct {
	// Patterns lists the patterns that have had their first start.
	Patterns []string `json:"patterns"`
	// FirstStarts has the time of a pattern's first start. An older file that is mounted later is skipped.
	FirstStarts map[string]time.Time `json:"first_starts,omitempty"`
	// Roots has the [logfile.FolderID] of each glob's root.
	Roots map[string]uint64 `json:"roots,omitempty"`
	// KeepUntil has the time before which no position of a glob is pruned, since its root was replaced.
	KeepUntil map[string]time.Time     `json:"keep_until,omitempty"`
	Logs      map[string]logfile.Saved `json:"logs"`
}

// resume finds the logs, and sets the position from which each log is read.
func (f *Files) resume() {
	if !f.config.State.load(f.set.Intake, filesSectionName, &f.saved) {
		f.saved = filesSection{}
	}
	resumed := maps.Clone(f.saved.Logs)
	f.saved.Logs, f.saved.Roots = notNil(f.saved.Logs), notNil(f.saved.Roots)
	f.saved.FirstStarts, f.saved.KeepUntil = notNil(f.saved.FirstStarts), notNil(f.saved.KeepUntil)
	skipping := f.notePatterns()
	for path, saved := range resumed {
		if slices.Contains(f.patterns, saved.Pattern) && saved.GoneAt.IsZero() && !f.isOwn(path) {
			f.add(path, saved.Pattern)
		}
	}
	f.search()
	for _, log := range f.order {
		if _, known := resumed[log.Info.Path]; known || !skipping[log.Pattern] {
			continue
		}
		log.SkipPresent()
		for try := 0; try < 10 && !log.Locate(time.Now()); try++ {
			f.noteProgress()
		}
	}
	f.noteRoots(time.Now())
	f.warnOfAbsent()
	f.save()
	if f.set.Unsaved && len(skipping) > 0 && !f.config.State.showsFailedSave() {
		f.set.Gap(annotator.StreamInfo{Path: f.patterns[0]}, unsavedStart, unsavedStartFix)
	}
}

func notNil[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// notePatterns records the patterns that have their first start, and gives the patterns that skip what their files hold
// now.
func (f *Files) notePatterns() (skipping map[string]bool) {
	skipping = map[string]bool{}
	for _, pattern := range f.patterns {
		if slices.Contains(f.saved.Patterns, pattern) {
			continue
		}
		f.saved.Patterns = append(f.saved.Patterns, pattern)
		if f.config.FromStart || f.config.State.lacksPositions.Load() {
			continue
		}
		skipping[pattern] = true
		// Only these may be mounted late. Under another pattern, an old file that appears was put there to be read.
		if pattern == f.nodeLog || pattern == f.moduleLogs || !paths.Exists(folders.Root(pattern)) {
			f.saved.FirstStarts[pattern] = time.Now()
		}
	}
	return skipping
}

func (f *Files) warnOfAbsent() {
	for _, pattern := range f.patterns {
		if _, err := os.Stat(pattern); pattern == f.moduleLogs || !folders.IsAbsent(err) {
			continue // a node need have no databases
		}
		if !folders.IsGlob(pattern) {
			f.config.Warn(fmt.Errorf("%s does not exist: waiting for it", pattern))
		} else if matches, _ := f.set.Folders.Glob(pattern, f.current); len(matches) == 0 {
			f.config.Warn(fmt.Errorf("nothing matches %s: waiting for a file that does", pattern))
		}
	}
}

// scanSkipped learns about a node from the part of its log that a first start skipped. It gives no events.
func (f *Files) scanSkipped(ctx context.Context, log *logfile.Log) {
	if !log.HasSkipped || log.Info.Replica != "" {
		log.HasSkipped = false
		return
	}
	log.Locate(time.Now())
	info := log.Info
	info.LearnOnly = true
	for _, path := range log.Files() {
		stream := f.set.Intake.Open(info)
		// What is wrong with a file is reported when it is followed.
		_ = copyFile(ctx, stream, path, f.set.Buffer, func(int64) { f.noteProgress() })
		stream.Close()
	}
	log.HasSkipped, f.set.Unsaved = ctx.Err() != nil, true
}

func (f *Files) save() {
	section := f.saved
	section.Logs = maps.Clone(f.saved.Logs)
	for path, log := range f.set.Logs {
		section.Logs[path] = log.Save()
	}
	f.config.State.pruneNodes.Store(new(f.nodePruner()))
	f.set.Unsaved = !f.config.State.save(f.set.Intake, filesSectionName, section)
}
