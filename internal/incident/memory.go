package incident

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/statefile"
	"sidenote/patterns"
)

// maxRemembered bounds the alerts that outlast a restart, but for the open ones.
const maxRemembered = 500

// Remember keeps the alerts in a file, and takes up what an earlier run left there. After a restart
// a problem is then counted or closed, and told only if the reader has yet to hear of it.
// Call it before the pipeline runs. The alerts work after an error too.
func (r *Alerts) Remember(path string) error {
	t := r.tracker
	r.saving.Lock()
	defer r.saving.Unlock()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var stored []*alert
	r.file.Path = path
	err := r.file.Load(&stored)
	for _, a := range stored {
		if a == nil || a.Key == outageKey && len(a.Groups) == 0 || a.Severity > patterns.Critical {
			continue
		}
		a.state, r.byKey[a.Key] = Ongoing, a
		if a.Event == nil { // only that of an open alert is stored, and not by every release
			a.Event = &annotator.Event{Slug: a.Slug, Title: a.Title, Message: a.Title, Severity: a.Severity,
				Confidence: annotator.High, Group: cmp.Or(append(slices.Clone(a.Groups), a.Key)...), Time: a.LastSeen}
		}
		if a.Evidence != "" && a.Event.Evidence == nil {
			show(a.Event, a.Evidence, "")
		}
		if a.Open && a.Event.Severity != 0 {
			example := *a.Event
			example.After = cmp.Or(example.Time, a.LastSeen)
			if a.Key == outageKey && !isOutage(&example) { // its JSON does not show that, but a start is to end it
				example.Milestone = annotator.Crash
			}
			t.problemOf(example.Group).add(newEntry(t.withRecord(&example)))
		}
	}
	return err
}

// saveOrGoOn waits for a save only briefly, since a disk that hangs must not silence chat.
func (r *Alerts) saveOrGoOn() {
	const patience = 2 * time.Second
	select {
	case r.saves <- struct{}{}:
	default:
		return // the save that waits will take these changes too
	}
	done := make(chan struct{})
	go func() {
		r.save()
		<-r.saves
		close(done)
	}()
	select {
	case <-done:
	case <-r.tracker.options.Clock.After(patience):
	}
}

func (r *Alerts) save() {
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.file.Path == "" {
		return
	}
	r.tracker.mutex.Lock()
	r.file.Stage(r.memory())
	r.tracker.mutex.Unlock()
	_ = r.file.Commit() // the state beside it fails too, and warns
}

// memory gives the alerts to store, the most urgent first.
func (r *Alerts) memory() (stored []alert) {
	t := r.tracker
	for _, a := range r.sorted() {
		if kept := *a; a.Open {
			stored = append(stored, kept)
		} else if a.Told && len(stored) < maxRemembered {
			kept.Event, kept.Untold = nil, 0
			stored = append(stored, kept)
		}
	}
	// A critical entry that is still held is owed too, since the log's position may be saved before it has an alert.
	held := &Alerts{options: r.options, tracker: t, byKey: map[string]*alert{}}
	for _, e := range t.batch.entries {
		if e.Severity == patterns.Critical && t.counts(e) {
			held.note(e, t.heldSince)
		}
	}
	for key, a := range held.byKey {
		if r.byKey[key] == nil || !r.byKey[key].Open {
			stored = append(stored, *a) // it is loaded later, and so replaces a closed one
		}
	}
	return stored
}

// nodeMemory is what the events have told of the node, so that a restart of sidenote does not tell it again.
type nodeMemory struct {
	DataDir string `json:"data_dir"`
	nodeState
	// Problems has the conditions, by their database or ofNode, and then by their key.
	Problems map[string]map[string]*condition `json:"problems,omitempty"`
}

const ofNode = "node"

// An Announcer is the source of a live tracker's own events.
type Announcer struct {
	tracker *Tracker
	dataDir string
	file    statefile.File
	// HasRun is set if a node has been seen to run in the directory. The others are for [check.Options].
	HasRun  bool
	Created map[string]time.Time
	Stopped map[[2]string]string
}

// NewAnnouncer keeps what has been told of a data directory's node in a file, and takes up what an earlier run
// left there. Call it before the first observation. The announcer works after an error too.
func (t *Tracker) NewAnnouncer(dataDir, path string) (*Announcer, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	a := &Announcer{tracker: t, dataDir: dataDir, file: statefile.File{Path: path}, Stopped: map[[2]string]string{}}
	m := nodeMemory{nodeState: t.node}
	if err := a.file.Load(&m); err != nil || m.DataDir != dataDir {
		return a, err
	}
	t.node = m.nodeState
	n := &t.node
	if u := n.Outage; u != nil && u.Slug == "" {
		u.Slug, u.Severity = n.outageEvent().Slug, patterns.Critical
	} else if u != nil {
		u.inOrder = u.Severity == patterns.Info
	}
	for subject, conditions := range m.Problems {
		for key, c := range conditions {
			if c == nil {
				continue
			}
			_, c.event.Source.Path, _ = strings.Cut(key, " ")
			if c.announced = true; subject != ofNode {
				c.event.Database = subject
			}
			if t.hold(c); c.Slug == check.ScheduleStopped {
				a.Stopped[[2]string{subject, c.Reducer}] = ""
			}
			// The first release stored the times by replica alone. Only a failing database needs that time again.
			for replica, at := range n.Created {
				if c.Slug == DatabaseFailing && !strings.Contains(replica, " ") {
					n.Created[check.Database{Replica: replica, Identity: subject}.Key()] = at
				}
			}
		}
	}
	a.HasRun, a.Created = !n.Started.IsZero(), maps.Clone(n.Created)
	return a, nil
}

// Read implements [annotator.Source]. It notes that an event has been told only once that is safe.
func (a *Announcer) Read(ctx context.Context, in *annotator.Intake) error {
	for {
		select {
		case <-ctx.Done():
		case <-a.tracker.node.wake:
		}
		for _, e := range a.take() {
			in.Notice(e)
		}
		// That also saves the alerts, which must not know less than this file does.
		if _, err := in.Sync(); err == nil {
			_ = a.file.Commit() // the state beside it fails too, and warns
		}
		if ctx.Err() != nil {
			return nil
		}
	}
}

// take gives the events that wait, and stages what is known once they have been told.
func (a *Announcer) take() (events []annotator.Event) {
	t, n := a.tracker, &a.tracker.node
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m := nodeMemory{a.dataDir, *n, map[string]map[string]*condition{}}
	if m.Outage != nil && m.Outage.Slug == "" { // it has not been told
		m.Outage = nil
	}
	for group := range t.shown {
		for key, c := range t.problems[group].conditions {
			subject := cmp.Or(c.event.Database, ofNode)
			if !c.announced || c.isOwn {
				continue
			}
			if m.Problems[subject] == nil {
				m.Problems[subject] = map[string]*condition{}
			}
			m.Problems[subject][key] = c
		}
	}
	a.file.Stage(m)
	events, n.outbox = n.outbox, nil
	// What the node shows is selected like its errors. The ends of problems always pass.
	return slices.DeleteFunc(events, func(e annotator.Event) bool {
		return e.Evidence != nil && e.Severity < t.options.Select.Min
	})
}
