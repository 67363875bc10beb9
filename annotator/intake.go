package annotator

import (
	"cmp"
	"sync"
	"time"

	"sidenote/annotator/internal/export"
	"sidenote/annotator/internal/frame"
	"sidenote/patterns"
)

// A step is something for the delivering goroutine to do, in its turn.
type step func(*delivery)

// An Intake is where sources hand their logs to a running pipeline.
// It is safe for concurrent use.
// Its methods, and those of its streams, block while the sink is behind.
type Intake struct {
	pipeline *Pipeline
	free     chan *job
	work     chan *job
	steps    chan step
	budget   frame.Budget
	// huge is held while a block with a huge entry is on its way.
	huge sync.Mutex
	// registries has the [Registry] of each node that has one.
	registries sync.Map
}

// Sync returns once the sink has durably taken all that was handed over. The
// positions that [Stream.Safe] gave before the call may then be saved, with
// what has been learnt up to them.
func (in *Intake) Sync() (nodes Nodes, err error) {
	in.await(func(d *delivery) {
		d.flush()
		nodes, err = d.nodes.clone(), d.err
	})
	return nodes, err
}

// Learn adds to what is known about nodes, from a checkpoint or a data directory.
func (in *Intake) Learn(nodes Nodes) {
	nodes = nodes.clone()
	for key, node := range nodes {
		if node.Registry != nil {
			node.Registry.Refresh()
			in.registries.Store(key, node.Registry)
		}
	}
	in.steps <- func(d *delivery) { d.nodes.merge(nodes) }
}

// Notice emits an event of sidenote's own, unless it is muted. It needs a slug,
// a message and a fix, and is a warning unless it says otherwise.
func (in *Intake) Notice(e Event) {
	e.Group = cmp.Or(e.Group, groupOf(&e))
	if in.pipeline.options.Select.Mutes(&e) {
		return
	}
	e.Level, e.Confidence, e.Source.Kind = cmp.Or(e.Level, LevelWarn), High, cmp.Or(e.Source.Kind, FromSidenote)
	e.Severity = cmp.Or(e.Severity, patterns.Warning)
	e.ID = cmp.Or(e.ID, hexID(entryID(&e.Source, e.Time.String()+e.Message)))
	in.steps <- func(d *delivery) { d.write([]Event{e}, func(*Event) bool { return true }) }
}

func (in *Intake) dispatch(j *job) {
	// The block has been read, so the registry then knows each database that it names.
	if registry, ok := in.registries.Load(j.stream.info.Node); ok {
		registry.(Registry).Refresh()
	}
	if j.isHuge() { // one at a time, and before more is read
		in.huge.Lock()
		defer in.huge.Unlock()
		defer in.await(func(*delivery) {})
	}
	in.steps <- func(d *delivery) {
		<-j.done
		d.deliver(j)
		j.reset()
		in.free <- j
	}
	in.work <- j
}

// await returns when a step has had its turn.
func (in *Intake) await(next step) {
	done := make(chan struct{})
	in.steps <- func(d *delivery) {
		next(d)
		close(done)
	}
	<-done
}

// CopyDelay is how far apart one entry's times may be on stdout and in the node's
// log file. The node writes to stdout first, and takes the time anew for the file.
const CopyDelay = 100 * time.Millisecond

// A Channel says which of a node's outputs a stream is, and so what it can hold.
// A source that knows sets it in [StreamInfo].
type Channel = frame.Channel

// The channels.
const (
	// UnknownChannel is the zero value. Only here does the text decide what an entry is.
	UnknownChannel = frame.UnknownChannel
	// NodeLog is the node's log file, and ModuleLog a module's. Neither ever holds
	// a crash, a failed start or an event of sidenote's.
	NodeLog   = frame.NodeLog
	ModuleLog = frame.ModuleLog
	// Stderr is the node's stderr, where `Error:` is a failed start.
	Stderr = frame.Stderr
	// Console mixes the node's stdout and stderr.
	Console = frame.Console
)

// StreamInfo describes a stream.
type StreamInfo struct {
	Kind SourceKind
	Path string
	// Offset is that of the first byte to be written, which must start an entry.
	Offset int64
	// Node is the key, in [Nodes], of the node that wrote the stream.
	Node string
	// Channel is which of that node's outputs the stream is.
	Channel Channel
	// Replica is set for a module's log.
	Replica string
	// NodeLog is set for a stream that may carry the node's stdout while its log
	// file is read too. The entries that the file holds are then left out here.
	NodeLog EntrySet
	// LearnOnly gives no events. The stream only adds to [Nodes].
	LearnOnly bool
}

// An EntrySet tells whether a log holds the entry of this time. It is asked in
// the stream's order, from the stream's goroutine.
type EntrySet interface {
	Holds(stamp time.Time) bool
}

// nodeOf gives the key of the node behind one of a stream's writers. A stream of
// unknown origin, such as Compose's output, may carry several nodes.
func (info *StreamInfo) nodeOf(writer string) string {
	if writer == "" || info.Channel != UnknownChannel || info.NodeLog != nil {
		return info.Node
	}
	return info.Node + "#" + writer
}

// A Position is a place in a stream from which to read on: the offset of the
// next byte, or the cursor of the journal record before it.
type Position = export.Position

// A JournalRecord holds the fields of a journal record that sidenote needs.
type JournalRecord = export.JournalRecord

// NewJournalRecord reads a record's fields by their names in the journal. Field gives "" for an absent one.
func NewJournalRecord(field func(name string) string) JournalRecord {
	return export.NewJournalRecord(field)
}
