// Package health notices when sidenote itself cannot do its work: a sink fails or
// stalls, or a disk is full. It runs beside the pipeline, so it can still tell
// stderr, the metrics and the tracker when a sink has stopped that. Start with [New].
package health

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/outfile"
	"sidenote/internal/retry"
	"sidenote/patterns"
)

const (
	checkInterval = 2 * time.Second
	// stallTime is how long a sink may fail or block before that is worth an alert.
	stallTime = 30 * time.Second
)

func diskFull(trouble error) annotator.Event {
	e := incident.OwnEvent("sidenote-disk-full", patterns.Critical, "The disk is full", fmt.Sprint(trouble),
		"Free space on that disk now, but delete nothing from the node's commitlog. Then check that the node "+
			"is running: it may have stopped without a word in its logs. `sidenote follow` carries on by itself.")
	e.Fault, e.Group = "disk-full", annotator.GroupOf("disk-full", "") // as the node's own errors have it
	return e
}

func stalled(trouble error) annotator.Event {
	e := incident.OwnEvent("sidenote-output-stalled", patterns.Critical, "sidenote cannot write its events",
		fmt.Sprint(trouble),
		"Repair what sidenote writes to. Until then sidenote may read nothing, and new errors of the node go unreported.")
	e.Group = annotator.GroupOf(e.Fault, "")
	return e
}

// A Monitor collects what goes wrong in one run. Track the outputs before the
// run starts. After that it is safe for concurrent use.
type Monitor struct {
	report       func(trouble annotator.Event, isThere bool)
	warnf        func(format string, args ...any)
	busySince    atomic.Pointer[time.Time]
	pipeWarnings rate.Sometimes

	mutex   sync.Mutex
	outputs []*Output
	noRoom  error // set while the disk of a watched folder is full
}

// New returns a monitor that warns through warnf. After each check, it calls report for each kind of trouble.
func New(report func(trouble annotator.Event, isThere bool), warnf func(format string, args ...any)) *Monitor {
	return &Monitor{report: report, warnf: warnf, pipeWarnings: rate.Sometimes{Interval: warnInterval}}
}

// Run checks for stalls and full disks until ctx is done. It measures the folders'
// disks itself, since a node with no room to log gives sidenote nothing to write.
func (m *Monitor) Run(ctx context.Context, folders []string) {
	for running := true; running; running = retry.Sleep(ctx, checkInterval) {
		full := findFull(folders)
		m.update(func() { m.noRoom = full })
	}
}

func findFull(folders []string) error {
	for _, folder := range folders {
		if disk, err := node.MeasureDisk(folder); err == nil && disk.Full() {
			return fmt.Errorf("the disk is full: no space is left for %s", folder)
		}
	}
	return nil
}

// Health gives the present trouble, or nil.
func (m *Monitor) Health() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return errors.Join(m.fullDisk(), m.stall())
}

// DiskFull reports whether a watched folder or an output has run out of space.
func (m *Monitor) DiskFull() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.fullDisk() != nil
}

// update makes a change under the lock, and reports what follows from it.
func (m *Monitor) update(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
	full := m.fullDisk()
	m.report(diskFull(full), full != nil)
	if full == nil { // a full disk already explains a stall
		stall := m.stall()
		m.report(stalled(stall), stall != nil)
	}
}

func (m *Monitor) fullDisk() error {
	for _, o := range m.outputs {
		if outfile.IsDiskFull(o.failure) {
			return fmt.Errorf("the disk is full, and sidenote's %s fails: %w", o.Name, o.failure)
		}
	}
	return m.noRoom
}

func (m *Monitor) stall() error {
	for _, o := range m.outputs {
		if lasted := time.Since(o.failingSince); o.failure != nil && lasted >= stallTime {
			return fmt.Errorf("sidenote's %s has been failing for %s: %w", o.Name, lasted.Round(time.Second), o.failure)
		}
	}
	if blocked := m.Blocked(); blocked >= stallTime {
		return fmt.Errorf("sidenote's output has taken no events for %s", blocked.Round(time.Second))
	}
	return nil
}
