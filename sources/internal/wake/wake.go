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

// A Watcher watches single files and whole folders. A process can watch a file
// only once. Its methods are for one goroutine.
type Watcher struct {
	// C receives when [Watcher.Take] has something.
	C chan struct{}

	warn           func(error)
	files, folders watchList
	folderEvents   *fsnotify.Watcher // nil if folders are not watched

	mutex   sync.Mutex
	changes map[string]bool
}

// New returns a watcher, which watches nothing if the system has no room for one.
func New(warn func(error)) *Watcher {
	w := &Watcher{C: make(chan struct{}, 1), warn: warn, changes: map[string]bool{}}
	err := w.startFiles()
	// Elsewhere a folder's watch takes a descriptor for each file in it, or keeps the folder from being deleted.
	if err == nil && runtime.GOOS == "linux" {
		err = w.startFolders()
	}
	if err != nil {
		warn(fmt.Errorf("cannot watch files, so they are polled, which is slower: %w", err))
	}
	return w
}

// startFiles starts nxadm/tail's watcher. That watcher ends the process if it gets no inotify instance. So an instance
// is tried first, and the watcher is started right after.
func (w *Watcher) startFiles() error {
	trial, err := fsnotify.NewWatcher()
	if err == nil {
		err = trial.Close()
	}
	if err != nil {
		return err
	}
	_ = watch.RemoveWatch(os.DevNull) // any call starts the watcher, and this call watches nothing
	w.files = watchList{watched: map[string]fs.FileInfo{}, add: w.addFile, remove: watch.RemoveWatchCreate}
	return nil
}

func (w *Watcher) addFile(path string) error {
	err := watch.WatchCreate(path)
	// Even a failed watch has a channel, and an unread channel blocks all the others.
	go w.noteAll(watch.Events(path))
	return err
}

// startFolders uses fsnotify itself, since nxadm/tail needs a goroutine for each name and cannot wait for a new name.
func (w *Watcher) startFolders() error {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	w.folderEvents = events
	w.folders = watchList{watched: map[string]fs.FileInfo{}, add: events.Add, remove: events.Remove}
	go w.noteAll(events.Events)
	go func() {
		for range events.Errors {
			w.note(Anything, true)
		}
	}()
	return nil
}

// Close ends all watches.
func (w *Watcher) Close() {
	w.files.set(nil, nil)
	if w.folderEvents != nil {
		_ = w.folderEvents.Close() // nothing is lost with it
	}
}

// Watch watches just these clean paths. Each path comes with its folder's info, so that the watch is renewed when the
// folder is replaced. The files need not exist. Watch returns the paths that are newly watched, and may have changed
// just before.
func (w *Watcher) Watch(files, folders map[string]fs.FileInfo) (added map[string]bool) {
	added = map[string]bool{}
	noRoomForFiles, noRoomForFolders := w.files.set(files, added), w.folders.set(folders, added)
	if noRoomForFiles || noRoomForFolders {
		w.warn(errors.New("no inotify watches are left, so some files are polled, which is slower: " +
			"raise fs.inotify.max_user_watches"))
	}
	return added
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
		if moved { // a new folder may reuse the inode, and would pass for the old folder
			w.folders.drop(path)
		}
	}
	return changes
}

// A watchList is the watches of one kind. The zero value watches nothing.
type watchList struct {
	watched     map[string]fs.FileInfo
	add, remove func(path string) error
}

// set watches just the wanted paths, and notes in added which paths are new.
func (l *watchList) set(wanted map[string]fs.FileInfo, added map[string]bool) (noRoom bool) {
	if l.watched == nil {
		return false
	}
	for path, folder := range l.watched {
		if !os.SameFile(folder, wanted[path]) {
			l.drop(path)
		}
	}
	for path, folder := range wanted {
		if l.watched[path] == nil {
			// Other errors are the path's, and are met in reading it.
			noRoom = errors.Is(l.add(path), syscall.ENOSPC) || noRoom
			added[path] = true
		}
		l.watched[path] = folder
	}
	return noRoom
}

func (l *watchList) drop(path string) {
	if l.watched[path] != nil {
		delete(l.watched, path)
		_ = l.remove(path) // it fails if the folder is gone, and the watch with it
	}
}
