package watch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/node/controldb"
	"sidenote/internal/retry"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const (
	// lookTime bounds one look at the files. What cannot be read by then is not checked.
	lookTime = 3 * time.Second
	// exitTime is how long a process may outlive its crash, as when it prints a backtrace.
	exitTime = 1500 * time.Millisecond
	// A look at the process or the disk serves for cacheTime, and a wait for the process's end for patienceTime.
	cacheTime    = 200 * time.Millisecond
	patienceTime = 10 * time.Second
)

// A Witness holds what one node's logs claim against its process and its files.
// It implements [annotator.Witness].
type Witness struct {
	dir     node.Dir
	options check.Options
	pause   func(context.Context, time.Duration) bool

	taker    pulseTaker
	pulse    pulse
	pulsedAt time.Time
	// waitedAt is when we last waited for a run to end, and waitedFor when that run had started.
	waitedAt, waitedFor time.Time
	looks               map[string]*look // by replica, or "" for all
}

// A look is one deep check of one replica, or of all.
type look struct {
	report *check.Report // nil if it could not be made
	// It serves for claims from before at, and for later ones until the files change or it expires.
	at, expires time.Time
	started     time.Time
	stamps      map[string]*replicaStamp
	comparedAt  time.Time
}

// NewWitness returns a witness for the node of a data directory, whose path is
// absolute. Of the options it takes Catalog and Probe.
func NewWitness(dir node.Dir, options check.Options) *Witness {
	options.Deep, options.NoRecoveries = true, true
	return &Witness{
		dir: dir, options: options, pause: retry.Sleep,
		taker: pulseTaker{dir: dir, given: options.Probe}, looks: map[string]*look{},
	}
}

// Examine implements [annotator.Witness].
func (w *Witness) Examine(e *annotator.Event) {
	if e.Node != string(w.dir) || e.InModule {
		return
	}
	switch {
	case incident.IsFatal(e.Milestone):
		w.examineEnd(e)
	case e.ClaimsDamage(), e.Severity == patterns.Critical && e.ReplicaPath != "" && e.Fault != diskFull:
		w.examineFiles(e)
	case e.Fault == diskFull:
		w.examineDisk(e)
	}
}

const diskFull = "disk-full"

func (w *Witness) takePulse() pulse {
	if time.Since(w.pulsedAt) > cacheTime {
		w.pulse = w.taker.take(context.Background())
		w.pulsedAt = time.Now()
		if w.pulse.state == node.NotResponding { // each further ping would hold the events up
			w.pulsedAt = w.pulsedAt.Add(patienceTime)
		}
	}
	return w.pulse
}

// isClaimant reports whether the running process is the one that wrote an entry.
// A forged entry may have any time, but it follows a true one.
func isClaimant(p pulse, e *annotator.Event) bool {
	return p.state == node.Running && !p.started.IsZero() && (e.Time.After(p.started) || e.After.After(p.started))
}

func (w *Witness) examineEnd(e *annotator.Event) {
	p := w.takePulse()
	isOlder := !e.Time.IsZero() && e.Time.Before(p.started)
	hasWaited := func() bool { return time.Since(w.waitedAt) < patienceTime && w.waitedFor.Equal(p.started) }
	if p.state != node.Stopped && p.state != node.Unknown && !isOlder && !hasWaited() {
		w.pause(context.Background(), exitTime)
		w.waitedAt, w.waitedFor, w.pulsedAt = time.Now(), p.started, time.Time{}
		p = w.takePulse()
	}
	switch {
	case p.state == node.Stopped && w.dir.HoldsData():
		e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: "The node is not running."}
	// A second node may fail to start beside the first, and no client can write to stderr alone.
	case isClaimant(p, e) && e.Milestone == annotator.Crash && e.Channel != annotator.Stderr && !isOlder && hasWaited():
		disprove(e, "The process that logged this is still running.")
		e.Milestone = ""
	case p.state == node.Running:
		e.Evidence = &annotator.Evidence{State: annotator.Absent, Detail: "The node is running."}
	}
}

func (w *Witness) examineDisk(e *annotator.Event) {
	disk, err := node.MeasureDisk(string(w.dir))
	if err != nil {
		return
	}
	detail := fmt.Sprintf("The disk of %s has %s free.", w.dir, text.Bytes(disk.Free))
	if disk.OutOfInodes {
		detail = fmt.Sprintf("The disk of %s has no inode left.", w.dir)
	}
	e.Evidence = &annotator.Evidence{State: annotator.Absent, Detail: detail}
	if disk.Full() {
		e.Evidence.State = annotator.Present
	}
}

func (w *Witness) examineFiles(e *annotator.Event) {
	p := w.takePulse()
	report := w.lookAt(e, p)
	if report == nil {
		return
	}
	harmed := slices.DeleteFunc(slices.Clone(report.Findings), func(f incident.Finding) bool {
		return f.Severity < patterns.Error
	})
	switch {
	case len(harmed) > 0:
		confirm(e, harmed)
	case !report.Incomplete && w.repeatsOwnSnapshot(e):
		excuseSnapshot(e)
	case !e.ClaimsDamage() || report.Incomplete || slices.ContainsFunc(report.Findings, isAboutStoredData):
		// A damaged last commit looks like a harmless torn write, so the files cannot tell.
	case isClaimant(p, e) && e.Severity == patterns.Critical:
		disprove(e, "The files are sound, and the process that logged this is still running.")
	default:
		e.Evidence = &annotator.Evidence{State: annotator.Absent, Detail: "The files are sound now."}
	}
}

func isAboutStoredData(f incident.Finding) bool {
	return strings.HasPrefix(f.Fault, "commitlog-") || strings.HasPrefix(f.Fault, "snapshot-")
}

// confirm gives an entry what the files show. One that names no database gets it only if a single one is harmed.
func confirm(e *annotator.Event, findings []incident.Finding) {
	f := &findings[0]
	e.Evidence = &annotator.Evidence{State: annotator.Present, Detail: f.Detail}
	if f.Path != "" && !strings.Contains(f.Detail, f.Path) {
		e.Evidence.Detail += " The file is " + f.Path + "."
	}
	// The files know better what is wrong than one of the several lines that the node logs about it.
	e.Group, e.Title, e.Cause, e.Fix = f.Group(), f.Title, f.Cause, f.Event().Fix
	if !slices.ContainsFunc(findings, func(other incident.Finding) bool { return other.Database != f.Database }) {
		e.Database, e.DatabaseName, e.Replica = f.Database, cmp.Or(e.DatabaseName, f.DatabaseName), f.Replica
	}
}

func disprove(e *annotator.Event, detail string) {
	e.Evidence = &annotator.Evidence{State: annotator.Absent, Detail: detail}
	e.Severity, e.Group = patterns.Warning, annotator.GroupOf("disproved", e.Group)
	e.Title, e.Cause, e.Upgrade = "A false alarm: "+incident.TitleOf(e), "", ""
	e.Fix = "Nothing needs doing: the node disproves this entry. " + detail +
		" A client can get such text into the log, as with a line break in a query."
}

// lookAt gives the check of an entry's replica, or of all if it names none that exists.
func (w *Witness) lookAt(e *annotator.Event, p pulse) *check.Report {
	key := ""
	if e.ReplicaPath != "" {
		key = filepath.Base(e.ReplicaPath)
	}
	l := w.looks[key]
	if l == nil || !l.serves(e, p, w.dir) {
		l = w.newLook(key, p)
		w.looks[key] = l
	}
	return l.report
}

func (l *look) serves(e *annotator.Event, p pulse, dir node.Dir) bool {
	now := time.Now()
	if !e.Time.IsZero() && e.Time.Before(l.at) && now.Before(l.expires) || now.Sub(l.comparedAt) < cacheTime {
		return true
	}
	if l.report == nil { // it took too long, and would again
		return now.Before(l.expires)
	}
	l.comparedAt = now
	return now.Before(l.expires) && p.started.Equal(l.started) && !l.restamp(dir)
}

func (l *look) restamp(dir node.Dir) (changed bool) {
	presence := dir.Presence()
	for id, s := range l.stamps {
		replica := dir.Replica(id)
		changed = s.update(replica, nil, func() bool { return mayHaveOpen(presence, replica) }) || changed
	}
	return changed
}

func (w *Witness) newLook(key string, p pulse) *look {
	l := &look{at: time.Now(), started: p.started, stamps: map[string]*replicaStamp{}}
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	databases, err := w.dir.Databases()
	if key != "" {
		maps.DeleteFunc(databases, func(id string, _ controldb.Database) bool { return id != key })
	}
	if err == nil && len(databases) > 0 {
		for id := range databases {
			l.stamps[id] = &replicaStamp{}
		}
		l.restamp(w.dir)
		l.report, _ = check.Replicas(
			ctx,
			w.dir,
			w.options,
			slices.Collect(maps.Values(databases))...) // nil says it all
	}
	l.comparedAt = time.Now()
	l.expires = l.comparedAt.Add(max(patienceTime, 20*time.Since(l.at)))
	return l
}
