// Package health notices when sidenote itself cannot do its work: a sink fails or
// stalls, or a disk is full. It runs beside the pipeline, so it can still tell
// stderr, the metrics and the webhook when a sink has stopped that. Start with [New].
package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator"
	"sidenote/internal/node"
	"sidenote/internal/outfile"
	"sidenote/patterns"
)

const (
	checkInterval = 2 * time.Second
	// stallTime is how long a sink may fail or block before that is worth an alert.
	stallTime = 30 * time.Second
)

// An alert is a kind of event that a monitor sends.
type alert struct{ slug, fault, title, fix string }

var (
	diskFullAlert = alert{"sidenote-disk-full", "disk-full", "The disk is full",
		"Free space on that disk now, but delete nothing from the node's " +
			"commitlog. Then check that the node is running: it may have stopped without a word in its logs. " +
			"`sidenote follow` carries on by itself."}
	stalledAlert = alert{"sidenote-output-stalled", "sidenote-output-stalled", "sidenote cannot write its events",
		"Repair what sidenote writes to. " +
			"Until then it may read nothing, and new errors of the node go unreported."}
)

// A Counter counts the outputs' failures and drops, by their names.
type Counter interface {
	Failed(name string, err error)
	Dropped(name string, events int)
}

// A Monitor collects what goes wrong in one run. Set its fields and track the
// outputs before the run starts. After that it is safe for concurrent use.
type Monitor struct {
	// Counter is told of every failure and drop, if it is set.
	Counter Counter
	// Alerts is given an event when a trouble begins, if it is set. It must not block.
	Alerts annotator.Sink

	options   *annotator.Options
	warnf     func(format string, args ...any)
	busySince atomic.Pointer[time.Time]

	mutex           sync.Mutex
	outputs         []*Output
	fullFolder      string
	firing          map[alert]bool
	lastPipeWarning time.Time
}

// New returns a monitor that warns through warnf. Its events obey the options' Host, Labels and Mute.
func New(options *annotator.Options, warnf func(format string, args ...any)) *Monitor {
	return &Monitor{options: options, warnf: warnf, firing: map[alert]bool{}}
}

// Run checks for stalls and full disks until ctx is done. It measures the folders'
// disks itself, since a node with no room to log gives sidenote nothing to write.
func (m *Monitor) Run(ctx context.Context, folders []string) {
	for tick := time.Tick(checkInterval); ; {
		full := ""
		if i := slices.IndexFunc(folders, isFull); i >= 0 {
			full = folders[i]
		}
		m.update(func() { m.fullFolder = full })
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

// update makes a change under the lock, and sends the alerts that follow from it.
func (m *Monitor) update(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
	full := m.fullDisk()
	m.set(diskFullAlert, full)
	if full == nil { // a full disk already explains a stall
		m.set(stalledAlert, m.stall())
	}
}

// set sends an alert when its trouble begins, and says when that is over.
func (m *Monitor) set(a alert, trouble error) {
	changed := m.firing[a] != (trouble != nil)
	m.firing[a] = trouble != nil
	if !changed || m.Alerts == nil || slices.Contains(m.options.Mute, a.slug) ||
		slices.Contains(m.options.Mute, a.fault) {
		return
	}
	now := time.Now().UTC()
	e := annotator.Event{
		Time: now, Level: annotator.LevelInfo, Severity: patterns.Info, Confidence: annotator.High,
		Slug: annotator.ProblemOver, Message: "sidenote no longer sees this.", Fix: "Nothing needs doing.",
		Group: annotator.GroupOf(a.fault, ""), Source: annotator.Place{Kind: annotator.FromSidenote},
		Host: m.options.Host, Labels: m.options.Labels, ID: fmt.Sprintf("%016x", now.UnixNano()),
	}
	if trouble != nil {
		e.Level, e.Severity, e.Message = annotator.LevelError, patterns.Critical, trouble.Error()
		e.Slug, e.Fault, e.Title, e.Fix = a.slug, a.fault, a.title, a.fix
		e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: e.Message}
	}
	_ = m.Alerts.Write(context.Background(), []annotator.Event{e}) // nobody is left to tell of a failure
}

func (m *Monitor) fullDisk() error {
	for _, o := range m.outputs {
		if outfile.IsDiskFull(o.failure) {
			return fmt.Errorf("the disk is full, and sidenote's %s fails: %w", o.Name, o.failure)
		}
	}
	if m.fullFolder != "" {
		return fmt.Errorf("the disk is full: no space is left for %s", m.fullFolder)
	}
	return nil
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
