package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"sidenote/annotator"
	"sidenote/internal/health"
	"sidenote/sources"
)

func (f *follow) hasSource() bool {
	return f.dataDir != "" || len(f.globs)+len(f.stderr) > 0 || f.journal.given()
}

// openInputs makes the sources. It has onReady called once no new line can be missed.
func (f *follow) openInputs(onReady func()) (err error) {
	stateHealth := f.monitor.Track(&health.Output{Name: "state"})
	if path := f.output.file(); path != "" {
		f.folders = append(f.folders, filepath.Dir(path))
	}
	var globs, stderr []string
	named := slices.Concat(f.stderr, f.globs)
	for i, path := range named {
		switch isStderr := i < len(f.stderr); {
		case slices.Contains(named[:i], path):
		case sources.IsPipe(path):
			pipe := sources.Pipe{Path: path, DataDir: f.dataDir, Stderr: isStderr, MayDrop: f.monitor.MayDrop}
			f.sources = append(f.sources, pipe)
		case isStderr:
			stderr, f.folders = append(stderr, path), append(f.folders, filepath.Dir(path))
		default:
			globs, f.folders = append(globs, path), append(f.folders, filepath.Dir(path))
		}
	}
	followsFiles := f.dataDir != "" || len(globs)+len(stderr) > 0
	if followsFiles || f.journal.given() {
		if f.stateDir == "" {
			if f.stateDir, err = defaultStateDir(); err != nil {
				return fmt.Errorf("no place for the state (%w): name a folder with --state", err)
			}
		}
		if f.state, err = sources.OpenState(f.stateDir, warn); err != nil {
			return err
		}
		f.state.OnFailure, f.folders = stateHealth.Failed, append(f.folders, f.stateDir)
	}
	if f.journal.given() {
		query, err := f.journal.query()
		if err != nil {
			return err
		}
		journal, err := sources.NewLiveJournal(query, f.state, f.dataDir, f.from == "start", warn)
		if err != nil {
			return err
		}
		f.sources = append(f.sources, journal)
	}
	if !followsFiles {
		onReady()
		return nil
	}
	if f.files, err = sources.NewFiles(sources.FilesConfig{
		DataDir: f.dataDir, Globs: globs, Stderr: stderr,
		FromStart: f.from == "start", State: f.state, Output: f.output.file(),
		Warn: warn, OnReady: onReady,
	}); err != nil {
		return usageError{err}
	}
	if len(f.sources)+len(stderr) == 0 {
		advice := "Give --data-dir together with --unit for a systemd service, or with --stderr for a file."
		if len(globs) > 0 {
			advice = "All is well if --file names a file with the node's stderr. " +
				"Otherwise add --stderr, or --unit for a systemd service."
		}
		warnf("note: a node writes its panics and failed starts only to stderr, "+
			"so crashes are not seen in its log files. %s", advice)
	}
	f.sources = append(f.sources, f.files)
	if f.dataDir != "" {
		f.folders = append(f.folders, f.dataDir)
	}
	return nil
}

func (f *follow) progressed(within time.Duration) bool {
	return !slices.ContainsFunc(f.sources, func(source annotator.Source) bool {
		live, ok := source.(interface{ Progress() time.Time })
		return ok && time.Since(live.Progress()) >= within
	})
}

func defaultStateDir() (string, error) {
	if dirs := filepath.SplitList(os.Getenv("STATE_DIRECTORY")); len(dirs) > 0 {
		return dirs[0], nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "sidenote"), nil
	}
	if runtime.GOOS == "windows" {
		dir, err := os.UserCacheDir() // %LocalAppData%
		return filepath.Join(dir, "sidenote"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "sidenote"), err
}
