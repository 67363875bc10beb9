// Package wake tells which paths have changed. It is a hint only: the kernel
// may drop events or refuse watches, so its user must also poll.
package wake

import (
	"errors"
	"fmt"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
	"github.com/nxadm/tail/watch"
)

// A Watcher watches paths, which need not exist. A process can watch a path
// only once. Its methods are for one goroutine.
type Watcher struct {
	// C receives when [Watcher.Take] has something.
	C chan struct{}

	warn     func(error)
	disabled bool
	watched  map[string]bool

	mutex   sync.Mutex
	changed map[string]bool
}

// New returns a watcher, which watches nothing if the system has no room for one.
func New(warn func(error)) *Watcher {
	w := &Watcher{C: make(chan struct{}, 1), warn: warn, watched: map[string]bool{}, changed: map[string]bool{}}
	// The library ends the process if it cannot have an instance, so try one first.
	trial, err := fsnotify.NewWatcher()
	if err == nil {
		err = trial.Close()
	}
	if w.disabled = err != nil; w.disabled {
		warn(fmt.Errorf("cannot watch files, so they are polled, which is slower: %w", err))
	}
	return w
}

// Watch makes these clean paths the watched ones. Those that are new count as
// changed, since they may have been before the watch began.
func (w *Watcher) Watch(paths map[string]bool) {
	for path := range w.watched {
		if !paths[path] {
			w.drop(path)
		}
	}
	for path := range paths {
		if !w.watched[path] && !w.disabled {
			w.add(path)
		}
	}
}

func (w *Watcher) drop(path string) {
	delete(w.watched, path)
	_ = watch.RemoveWatchCreate(path) // it fails if the folder is gone, and the watch with it
}

func (w *Watcher) add(path string) {
	err := watch.WatchCreate(path)
	// Even a failed watch has a channel, and an unread one blocks every other.
	events := watch.Events(path)
	go func() {
		for range events {
			w.note(path)
		}
	}()
	if w.watched[path] = true; errors.Is(err, syscall.ENOSPC) { // other errors are the path's, and met in reading it
		w.warn(errors.New("no inotify watches are left, so some files are polled, which is slower: raise fs.inotify.max_user_watches"))
	}
	w.note(path)
}

func (w *Watcher) note(path string) {
	w.mutex.Lock()
	w.changed[path] = true
	w.mutex.Unlock()
	select {
	case w.C <- struct{}{}:
	default:
	}
}

// Take gives the paths that have changed since the last call.
func (w *Watcher) Take() map[string]bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.changed) == 0 {
		return nil
	}
	changed := w.changed
	w.changed = map[string]bool{}
	return changed
}
