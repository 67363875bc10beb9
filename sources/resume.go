package sources

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
)

const filesSectionName = "files"

// filesSection is the follower's part of the state. It keeps what belongs to
// patterns that are not followed now, since a later run may follow them again.
type filesSection struct {
	// Patterns have had their first start.
	Patterns []string            `json:"patterns"`
	Logs     map[string]savedLog `json:"logs"`
}

type savedLog struct {
	Pattern string `json:"pattern"`
	// Unlearnt is set until the lines that a first start skipped have been learnt from.
	Unlearnt bool `json:"unlearnt,omitempty"`
	logfile.Saved
}

// resume finds the logs, and fixes the place at which each is read on.
func (f *follower) resume() {
	if !f.config.State.load(f.in, filesSectionName, &f.saved) {
		f.saved = filesSection{}
	}
	resumed := maps.Clone(f.saved.Logs)
	for path, saved := range resumed {
		if slices.Contains(f.patterns, saved.Pattern) && !f.isOwn(path) {
			f.add(path, saved.Pattern)
		}
	}
	f.search()
	for path, log := range f.logs {
		_, known := resumed[path]
		if !known && !f.config.FromStart && !f.config.State.damaged() && !slices.Contains(f.saved.Patterns, log.pattern) {
			log.SkipPresent()
			log.unlearnt = log.info.Replica == ""
			for try := 0; try < 10 && !log.Locate(time.Now()); try++ {
				f.beat()
			}
		}
	}
	for _, pattern := range f.patterns {
		if !slices.Contains(f.saved.Patterns, pattern) {
			f.saved.Patterns = append(f.saved.Patterns, pattern)
		}
	}
	f.warnOfAbsent()
	f.watch()
	f.save()
}

func (f *follower) warnOfAbsent() {
	for i, pattern := range f.patterns {
		_, err := os.Stat(pattern)
		switch isModules := i == 1 && f.config.DataDir != ""; {
		case isModules, !folders.IsAbsent(err): // a node need have no databases
		case !folders.IsGlob(pattern):
			f.config.Warn(fmt.Errorf("%s does not exist: waiting for it", pattern))
		case len(f.set.Folders.Glob(pattern, f.current).Paths) == 0:
			f.config.Warn(fmt.Errorf("nothing matches %s: waiting for a file that does", pattern))
		}
	}
}

// learn reads what a first start skipped, for what it reveals about the node.
func (f *follower) learn(ctx context.Context) {
	for _, log := range f.order {
		if !log.unlearnt {
			continue
		}
		log.Locate(time.Now())
		info := log.info
		info.LearnOnly = true
		for _, path := range log.Files() {
			// What is wrong with a file is reported when it is followed.
			if file, err := os.Open(path); err == nil {
				stream := f.in.Open(info)
				_ = copyText(ctx, stream, beatingReader{file, f.Files}, f.set.Buffer)
				stream.Close()
				_ = file.Close()
			}
		}
		log.unlearnt, f.set.Moved = ctx.Err() != nil, true
	}
}

func (f *follower) save() {
	section := filesSection{f.saved.Patterns, map[string]savedLog{}}
	maps.Copy(section.Logs, f.saved.Logs)
	for path, log := range f.logs {
		section.Logs[path] = savedLog{log.pattern, log.unlearnt, log.Save()}
	}
	f.set.Moved = !f.config.State.save(f.in, filesSectionName, section)
}
