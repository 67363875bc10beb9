package sources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/paths"
	"sidenote/sources/internal/folders"
	"sidenote/sources/internal/logfile"
	"sidenote/sources/internal/rotation"
	"sidenote/sources/internal/wake"
)

// maxOpenLogs bounds the descriptors of log files, and so their memory. Log files also get no more than half of the
// process's limit: the rest is for the state and the sinks.
const maxOpenLogs = 2048

// FilesConfig says what [Files] follows.
type FilesConfig struct {
	// DataDir is a node's data directory, and Globs match further files.
	DataDir string
	Globs   []string
	// Stderr names files that hold the node's stderr.
	Stderr []string
	// FromStart reads what the files hold when a directory or glob is followed for the first time.
	FromStart bool
	State     *State
	// Output is the path of sidenote's own output. Like the state, stdout and stderr, it is never read.
	Output string
	// Warn is told of a problem once, while reading goes on.
	Warn func(error)
	// OnReady is called once nothing that is written from then on can be missed.
	OnReady func()
}

// Files follows log files through rotations and restarts.
type Files struct {
	activity
	config   FilesConfig
	patterns []string // absolute
	stderr   []string // the patterns that name the node's stderr
	// nodeLog and moduleLogs are the data directory's patterns.
	nodeLog, moduleLogs string

	set     logfile.Set
	watcher *wake.Watcher

	order    []*logfile.Log // node logs first
	due      map[*logfile.Log]bool
	byTarget map[string]*logfile.Log // the logs whose path is a link, by the link's target
	rewatch  bool                    // the watches and the order are out of date
	// heldSince has when a replica's first lines were seen.
	heldSince map[replicaKey]time.Time

	visits             []*folders.Folder // the folders that the last search listed
	globbed            []*folders.Folder // those of them in which a glob may match a new name
	searchedAt         time.Time
	needsSearch        bool
	nextLog, nextVisit int

	versions map[string]string // by node
	saved    filesSection      // without the logs that are being followed
}

// activity notes when a live source last did something.
type activity struct{ unixNano atomic.Int64 }

func (a *activity) noteProgress() { a.unixNano.Store(time.Now().UnixNano()) }

// Progress gives when the source was last active, which is every few seconds at least, unless a sink blocks.
// Any goroutine may call it.
func (a *activity) Progress() time.Time { return time.Unix(0, a.unixNano.Load()) }

// NewFiles checks the paths and globs. What does not exist yet is waited for.
func NewFiles(config FilesConfig) (*Files, error) {
	f := &Files{config: config}
	for _, path := range config.Stderr {
		f.stderr = append(f.stderr, paths.Absolute(path))
	}
	globs := slices.Concat(config.Stderr, config.Globs)
	if dir := node.Dir(config.DataDir); dir != "" {
		if dir.Used() != nil && dir.Below().Used() == nil {
			return nil, fmt.Errorf("%s is not a data directory, but %s is", dir, dir.Below())
		}
		if info, err := os.Stat(config.DataDir); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder: give a log file to --file", dir)
		}
		f.nodeLog, f.moduleLogs = paths.Absolute(dir.Log()), paths.Absolute(dir.ModuleLogs())
		globs = append([]string{dir.Log(), dir.ModuleLogs()}, globs...)
	}
	for _, glob := range globs {
		pattern := paths.Absolute(glob)
		if err := f.check(pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", glob, err)
		}
		if !slices.Contains(f.patterns, pattern) {
			f.patterns = append(f.patterns, pattern)
		}
	}
	f.noteProgress()
	return f, nil
}

func (f *Files) check(pattern string) error {
	info, err := os.Stat(pattern)
	switch {
	case f.isOwn(pattern) && !folders.IsGlob(pattern):
		return errors.New("this is sidenote's own output or state, which it never reads")
	case err != nil:
		_, err := filepath.Match(filepath.Base(pattern), "")
		return err
	case info.IsDir():
		return errors.New("this is a folder: give a node's to --data-dir, or name the files in it, as in 'DIR/*.log'")
	case !info.Mode().IsRegular():
		return errors.New("this is neither a file nor a FIFO")
	default:
		return nil
	}
}

// isOwn reports whether sidenote writes to a path.
func (f *Files) isOwn(path string) bool {
	dir, output := filepath.Dir(path), f.config.Output
	if state := f.config.State; paths.Same(dir, filepath.Dir(state.file.Path)) && state.owns(filepath.Base(path)) {
		return true
	}
	isOutput := func(name string) bool { return name == filepath.Base(output) }
	hasOutputsName := isOutput(rotation.Current(filepath.Base(path), isOutput))
	if output != "" && (hasOutputsName && paths.Same(dir, filepath.Dir(output)) || paths.Same(path, output)) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(own *os.File) bool {
		ownInfo, err := own.Stat()
		return err == nil && os.SameFile(info, ownInfo)
	})
}

// Lag counts the bytes in the open files that are still to be read. Any goroutine may call it.
func (f *Files) Lag() int64 { return f.set.Lag() }

// Read implements [annotator.Source]. It may be called once.
func (f *Files) Read(ctx context.Context, in *annotator.Intake) error {
	f.set.Intake, f.set.Folders, f.set.Buffer = in, folders.Cache{}, make([]byte, readSize)
	f.set.MaxOpen = min(logfile.DescriptorLimit()/2, maxOpenLogs)
	f.set.Warn, f.set.OnProgress = warnOnce(f.config.Warn), f.noteProgress
	f.watcher = wake.New(f.set.Warn)
	f.due, f.heldSince = map[*logfile.Log]bool{}, map[replicaKey]time.Time{}
	f.follow(ctx)
	return nil
}

// warnOnce passes a problem on, unless the same problem was met in the last hour.
func warnOnce(warn func(error)) func(error) {
	const memory = time.Hour
	met, tidied := map[string]time.Time{}, time.Now()
	return func(err error) {
		now := time.Now()
		if now.Sub(tidied) > memory {
			maps.DeleteFunc(met, func(_ string, last time.Time) bool { return now.Sub(last) > memory })
			tidied = now
		}
		if now.Sub(met[err.Error()]) > memory {
			warn(err)
		}
		met[err.Error()] = now
	}
}
