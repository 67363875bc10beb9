// Package watch uses package check beside a running pipeline. A [Witness] holds the
// logs' claims against the node. A [Watcher] tells what no log does: that the node
// is down, hung or back, and what its files show.
package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/node"
	"sidenote/internal/statefile"
)

const (
	pulseInterval = 2 * time.Second
	filesInterval = 2 * time.Second
)

// A Watcher is a source of events about one node. Give it the pipeline's events
// too, as a sink, so that it can name the cause of an end.
type Watcher struct {
	dir     node.Dir
	options check.Options
	warn    func(error)

	saving sync.Mutex
	file   statefile.File

	mutex       sync.Mutex
	memory      memory
	status      Status
	lastWords   lastWords
	nodeChanged bool // since the files were last checked
	active      bool
	dirStamp    stamp
	dataCheck   routine
	unsaved     bool // the memory may have changed
}

// memory is what has been told, so that a restart of sidenote does not tell it again.
type memory struct {
	DataDir string `json:"data_dir"`
	// Started is that of the last run that was seen.
	Started time.Time `json:"started,omitzero"`
	Outage  outage    `json:"outage,omitzero"`
	// Problems are those that are not over, by what they are about and then by their key.
	Problems map[string]map[string]problem `json:"problems,omitempty"`
	// Created has, by replica, when the node first set it up.
	Created map[string]time.Time `json:"created,omitempty"`
}

// A Status is the node as it was last seen. State is "" before the first look.
type Status struct {
	State     node.State
	Databases []DatabaseStatus
}

// A DatabaseStatus is a database as it was last seen.
type DatabaseStatus struct {
	Name, Identity string
	State          check.DatabaseState
}

// NewWatcher returns a watcher that keeps what it has told in the file at
// statePath. Of the options it takes Catalog and Probe. Warn is told what cannot be checked.
func NewWatcher(dir node.Dir, options check.Options, statePath string, warn func(error)) *Watcher {
	options.NoRecoveries = true
	w := &Watcher{dir: dir, options: options, warn: warn, file: statefile.File{Path: statePath}}
	w.dataCheck.factor = 2000
	if err := w.file.Load(&w.memory); err != nil {
		warn(err)
		w.memory = memory{}
	}
	if w.memory.DataDir != string(dir) {
		w.memory = memory{DataDir: string(dir)}
	}
	if w.memory.Problems == nil {
		w.memory.Problems = map[string]map[string]problem{}
	}
	if w.memory.Created == nil {
		w.memory.Created = map[string]time.Time{}
	}
	return w
}

// Read implements [annotator.Source]. It returns only when ctx is done.
func (w *Watcher) Read(ctx context.Context, in *annotator.Intake) error {
	// A long check of the files must not delay the news that the node is down.
	var both sync.WaitGroup
	both.Go(func() { w.watchProcess(ctx, in) })
	both.Go(func() { w.watchFiles(ctx, in) })
	both.Wait()
	return nil
}

// Status may be called at any time, from any goroutine.
func (w *Watcher) Status() Status {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return Status{w.status.State, slices.Clone(w.status.Databases)}
}

// isActive is false for a folder that has only ever held a node's logs.
func (w *Watcher) isActive() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.active = w.active || w.options.Probe != nil || !w.memory.Started.IsZero()
	// Finding no data takes a look into every replica.
	if !w.active && (w.dirStamp.update(0, string(w.dir)) || w.dataCheck.isDue()) {
		began := time.Now()
		w.active = w.dir.HoldsData()
		w.dataCheck.took(time.Since(began))
	}
	return w.active
}

// tell emits events, and notes that it has only once they are safe.
func (w *Watcher) tell(in *annotator.Intake, events []annotator.Event) {
	w.saving.Lock()
	defer w.saving.Unlock()
	for _, e := range events {
		in.Notice(e)
	}
	w.mutex.Lock()
	changed := w.unsaved && w.file.Stage(w.memory)
	w.unsaved = false
	w.mutex.Unlock()
	if !changed {
		return
	}
	if _, err := in.Sync(); err == nil {
		_ = w.file.Commit() // the state beside it fails too, and warns
	}
}
