package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/sources"
)

// stderrFlag names the files that hold the node's stderr.
type stderrFlag []string

func (s *stderrFlag) register(flags *pflag.FlagSet) {
	flags.StringArrayVar((*[]string)(s), "stderr", nil,
		"also read this `file` as the node's stderr, where crashes go (repeatable)")
}

// inputs are what follow reads.
type inputs struct {
	sources []annotator.Source
	files   *sources.Files       // nil if it follows none
	journal *sources.LiveJournal // or nil
	state   *sources.State       // nil if it reads only pipes
	// overflow says when a pipe may drop lines.
	overflow sources.DropPolicy
	// folders are on the disks that the node and sidenote write to.
	folders []string
	// ready is closed once no new line can be missed.
	ready chan struct{}
}

func (f *follow) hasSource() bool {
	return f.dataDir != "" || len(f.files)+len(f.stderr) > 0 || f.journal.given()
}

// findNode settles the data directory: the one that was named or, if nothing was, this machine's. There may be none.
func (f *follow) findNode() (*node.Monitor, error) {
	if !f.hasSource() {
		dir, err := node.Find()
		if err != nil {
			return nil, fmt.Errorf("%w\nName the logs with --data-dir, --file or --unit", err)
		}
		f.dataDir = string(dir)
		warnf("following %s", f.dataDir)
	}
	return f.nodeURL.monitor(f.dataDir)
}

func (f *follow) openInputs(in *inputs, onStateFailure func(error)) (err error) {
	if path := f.output.file(); path != "" {
		in.folders = append(in.folders, filepath.Dir(path))
	}
	var globs, stderr []string
	named := slices.Concat(f.stderr, f.files)
	for i, path := range named {
		switch isStderr := i < len(f.stderr); {
		case slices.Contains(named[:i], path):
		case sources.IsPipe(path):
			pipe := sources.Pipe{Path: path, DataDir: f.dataDir, Stderr: isStderr, Overflow: in.overflow}
			in.sources = append(in.sources, pipe)
		case isStderr:
			stderr, in.folders = append(stderr, path), append(in.folders, filepath.Dir(path))
		default:
			globs, in.folders = append(globs, path), append(in.folders, filepath.Dir(path))
		}
	}
	followsFiles := f.dataDir != "" || len(globs)+len(stderr) > 0
	if followsFiles || f.journal.given() {
		in.state, err = f.openState()
		if err != nil {
			return err
		}
		in.state.OnFailure, in.folders = onStateFailure, append(in.folders, f.stateDir)
	}
	if f.journal.given() {
		journal, err := f.journal.live(in.state, f.dataDir, f.from == fromStart)
		if err != nil {
			return err
		}
		in.sources, in.journal = append(in.sources, journal), journal
	}
	if in.ready = make(chan struct{}); !followsFiles {
		close(in.ready)
		return nil
	}
	if in.files, err = sources.NewFiles(sources.FilesConfig{
		DataDir: f.dataDir, Globs: globs, Stderr: stderr,
		FromStart: f.from == fromStart, State: in.state, Output: f.output.file(),
		Warn: warn, OnReady: func() { close(in.ready) },
	}); err != nil {
		return usageError{err}
	}
	if len(in.sources)+len(stderr) == 0 {
		advice := "Give --data-dir together with --unit for a systemd service, or with --stderr for a file."
		if len(globs) > 0 {
			advice = "That is fine if --file names a file with its stderr; otherwise add --stderr, or --unit for a systemd service."
		}
		warnf(
			"note: a node writes its panics and failed starts only to stderr, so crashes are not seen in its log files. %s",
			advice)
	}
	in.sources = append(in.sources, in.files)
	if f.dataDir != "" {
		in.folders = append(in.folders, f.dataDir)
	}
	return nil
}

func (in *inputs) close() {
	if in.state != nil {
		_ = in.state.Close() // the lock ends with the process anyway
	}
}

func (in *inputs) lag() int64 {
	if in.files == nil {
		return 0
	}
	return in.files.Status().Lag
}

func (in *inputs) progressed(within time.Duration) bool {
	return (in.files == nil || time.Since(in.files.Status().Progress) < within) &&
		(in.journal == nil || time.Since(in.journal.Progress()) < within)
}

func warn(err error) { warnf("warning: %v", err) }

func (f *follow) openState() (*sources.State, error) {
	if f.stateDir == "" {
		var err error
		f.stateDir, err = defaultStateDir()
		if err != nil {
			return nil, fmt.Errorf("no place for the state (%w): name a folder with --state", err)
		}
	}
	return sources.OpenState(f.stateDir, warn)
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
