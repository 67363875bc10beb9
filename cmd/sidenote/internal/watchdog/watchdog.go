// Package watchdog notices when sidenote cannot do its work. It stands beside
// the pipeline, so it can still speak when a sink has brought that to a halt.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/patterns"
)

const (
	period = 2 * time.Second
	// grace is how long a failure or a wait may last before it is worth a notification.
	grace = 30 * time.Second
)

// The slugs of a watchdog's events.
const (
	diskFull = "sidenote-disk-full"
	stalled  = "sidenote-output-stalled"
)

// A Watchdog is safe for concurrent use.
type Watchdog struct {
	tell      func(annotator.Event)
	busySince atomic.Pointer[time.Time]

	mutex      sync.Mutex
	failures   map[string]failure
	fullFolder string
	told       map[string]bool
}

type failure struct {
	err   error
	since time.Time
}

// New returns a watchdog that gives tell an event whenever a trouble begins. tell must not block.
func New(tell func(annotator.Event)) *Watchdog {
	return &Watchdog{tell: tell, failures: map[string]failure{}, told: map[string]bool{}}
}

// Run checks until ctx is done. It looks at the folders' disks itself, since a
// node that has no room to log gives sidenote nothing to fail at writing.
func (w *Watchdog) Run(ctx context.Context, folders []string) {
	for tick := time.Tick(period); ; {
		full := ""
		if i := slices.IndexFunc(folders, isFull); i >= 0 {
			full = folders[i]
		}
		w.update(func() { w.fullFolder = full })
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func isFull(folder string) bool {
	disk, err := node.MeasureDisk(folder)
	return err == nil && disk.Full()
}

// Failed notes a failure of the named output, or with nil that it works again.
func (w *Watchdog) Failed(name string, err error) {
	w.update(func() {
		if earlier, failing := w.failures[name]; err == nil {
			delete(w.failures, name)
		} else if failing {
			w.failures[name] = failure{err, earlier.since}
		} else {
			w.failures[name] = failure{err, time.Now()}
		}
	})
}

func (w *Watchdog) update(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
	full, stall := w.fullDisk(), w.stall()
	w.announce(diskFull, full, "Free space on that disk now, but delete nothing from the node's commitlog. Then check that the node is running: "+
		"it may have stopped without a word in its logs. `sidenote follow` carries on by itself.")
	if full == nil { // which has said it all
		w.announce(stalled, stall, "Repair what sidenote writes to. Until then it may read nothing, and new errors of the node go unreported.")
	}
}

func (w *Watchdog) announce(slug string, trouble error, fix string) {
	if trouble != nil && !w.told[slug] {
		now := time.Now().UTC()
		w.tell(annotator.Event{
			Time: now, Level: annotator.LevelError, Message: trouble.Error(), Slug: slug, Fix: fix, Severity: patterns.Critical,
			Confidence: annotator.High, Source: annotator.Place{Kind: annotator.FromSidenote}, ID: fmt.Sprintf("%016x", now.UnixNano()),
		})
	}
	w.told[slug] = trouble != nil
}

func (w *Watchdog) fullDisk() error {
	for _, name := range slices.Sorted(maps.Keys(w.failures)) {
		if err := w.failures[name].err; errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			return fmt.Errorf("the disk is full, and sidenote's %s fails: %w", name, err)
		}
	}
	if w.fullFolder != "" {
		return fmt.Errorf("the disk is full: no space is left for %s", w.fullFolder)
	}
	return nil
}

func (w *Watchdog) stall() error {
	for _, name := range slices.Sorted(maps.Keys(w.failures)) {
		if f := w.failures[name]; time.Since(f.since) >= grace {
			return fmt.Errorf("sidenote's %s has been failing for %s: %w", name, time.Since(f.since).Round(time.Second), f.err)
		}
	}
	if blocked := w.Blocked(); blocked >= grace {
		return fmt.Errorf("sidenote's output has taken no events for %s", blocked.Round(time.Second))
	}
	return nil
}

// Health gives the present trouble, or nil.
func (w *Watchdog) Health() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return errors.Join(w.fullDisk(), w.stall())
}

// DiskFull reports whether a watched folder or an output has run out of space.
func (w *Watchdog) DiskFull() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.fullDisk() != nil
}

// Blocked gives how long the watched sink has been in its present call.
func (w *Watchdog) Blocked() time.Duration {
	if since := w.busySince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Watch gives a sink that times the calls to this one. A pipe that nobody reads blocks without ever failing.
func (w *Watchdog) Watch(sink annotator.Sink) annotator.Sink { return watched{sink, w} }

type watched struct {
	sink annotator.Sink
	by   *Watchdog
}

func (w watched) Write(ctx context.Context, events []annotator.Event) error {
	return w.timed(func() error { return w.sink.Write(ctx, events) })
}

func (w watched) Flush(ctx context.Context) error {
	return w.timed(func() error { return w.sink.Flush(ctx) })
}

func (w watched) timed(call func() error) error {
	w.by.busySince.Store(new(time.Now()))
	defer w.by.busySince.Store(nil)
	return call()
}
