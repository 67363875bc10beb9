// Package wake tells which paths have changed. It is a hint only: the kernel
// may drop events or refuse watches, so its user must also poll.
package wake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
	"github.com/nxadm/tail/watch"
)

// Anything stands for all paths, once events have been dropped.
const Anything = ""

// A Watch is a single file, which need not exist, or a folder with all its files. Its path is clean.
type Watch struct {
	Path     string
	IsFolder bool
}

// A Watcher holds watches. A process can watch a file only once. Its methods are for one goroutine.
type Watcher struct {
	// C receives when [Watcher.Take] has something.
	C chan struct{}

	warn    func(error)
	watched map[Watch]fs.FileInfo // nil if the system has no room for a watcher
	// nxadm/tail watches the files. It cannot wait for a new name, so folders use its fsnotify.
	folders *fsnotify.Watcher // or nil

	mutex   sync.Mutex
	changes map[string]bool
}

// New returns a watcher, which watches nothing if the system has no room for one.
func New(warn func(error)) *Watcher {
	w := &Watcher{C: make(chan struct{}, 1), warn: warn, changes: map[string]bool{}}
	// nxadm/tail ends the process if it gets no inotify instance. So an instance is tried first.
	trial, err := fsnotify.NewWatcher()
	if err == nil {
		_ = trial.Close()                 // it has watched nothing
		_ = watch.RemoveWatch(os.DevNull) // any call takes the instance, and this call watches nothing
		w.watched = map[Watch]fs.FileInfo{}
	}
	// Elsewhere a folder's watch takes a descriptor for each file in it, or keeps the folder from being deleted.
	if err == nil && runtime.GOOS == "linux" {
		w.folders, err = fsnotify.NewWatcher()
	}
	if err != nil {
		warn(fmt.Errorf("cannot watch files, so they are polled, which is slower: %w", err))
	} else if w.folders != nil {
		go w.noteAll(w.folders.Events)
		go func() {
			for range w.folders.Errors {
				w.note(Anything, true)
			}
		}()
	}
	return w
}

// Close ends all watches.
func (w *Watcher) Close() {
	if w.folders != nil {
		_ = w.folders.Close() // nothing is lost with it
	}
	w.Set(nil)
}

// Set keeps just the wanted watches. Each comes with its folder's info, so that it is renewed when the folder is
// replaced. Set returns the paths that are newly watched, and may have changed just before.
func (w *Watcher) Set(wanted map[Watch]fs.FileInfo) (added map[string]bool) {
	for old, folder := range w.watched {
		if !os.SameFile(folder, wanted[old]) {
			w.drop(old)
		}
	}
	added = map[string]bool{}
	for next, folder := range wanted {
		if w.watched == nil || next.IsFolder && w.folders == nil || w.watched[next] != nil {
			continue
		}
		if errors.Is(w.add(next), syscall.ENOSPC) { // other errors are the path's, and are met in reading it
			w.warn(errors.New("no inotify watches are left, so some files are polled, which is slower: " +
				"raise fs.inotify.max_user_watches"))
		}
		w.watched[next], added[next.Path] = folder, true
	}
	return added
}

func (w *Watcher) add(next Watch) error {
	if next.IsFolder {
		return w.folders.Add(next.Path)
	}
	err := watch.WatchCreate(next.Path)
	// Even a failed watch has a channel, and an unread channel blocks all the others.
	go w.noteAll(watch.Events(next.Path))
	return err
}

// drop ignores errors: removing fails if the folder is gone, and the watch with it.
func (w *Watcher) drop(old Watch) {
	delete(w.watched, old)
	if old.IsFolder {
		_ = w.folders.Remove(old.Path)
	} else {
		_ = watch.RemoveWatchCreate(old.Path)
	}
}

func (w *Watcher) noteAll(events <-chan fsnotify.Event) {
	for event := range events {
		w.note(event.Name, event.Op&(fsnotify.Create|fsnotify.Rename|fsnotify.Remove) != 0)
	}
}

func (w *Watcher) note(path string, moved bool) {
	w.mutex.Lock()
	w.changes[path] = w.changes[path] || moved
	w.mutex.Unlock()
	select {
	case w.C <- struct{}{}:
	default:
	}
}

// Take gives the paths that have changed since the last call. A path is true if it was created, renamed or removed,
// and false if it was only written to.
func (w *Watcher) Take() map[string]bool {
	w.mutex.Lock()
	changes := w.changes
	w.changes = map[string]bool{}
	w.mutex.Unlock()
	for path, moved := range changes {
		// A new folder may reuse the inode, and would pass for the old folder.
		if folder := (Watch{path, true}); moved && w.watched[folder] != nil {
			w.drop(folder)
		}
	}
	return changes
}
