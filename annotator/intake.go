package annotator

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
	"sidenote/annotator/internal/frame"
	"sidenote/internal/cues"
	"sidenote/patterns"
)

// IdleTime is how long a source should have had nothing to read before it calls [Stream.Idle].
const IdleTime = 120 * time.Millisecond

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
	e.ID = cmp.Or(e.ID, hexID(entryID(e.Source.Offset, e.Source.Cursor, e.Time.String()+e.Message)))
	in.steps <- func(d *delivery) { d.write([]Event{e}, func(*Event) bool { return true }) }
}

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

// A Stream is one sequence of bytes or of journal records, for one goroutine.
// One that is dropped without Close loses what lies past its safe position.
type Stream struct {
	info   StreamInfo
	in     *Intake
	framer *frame.Framer
	job    *job // holds the block being filled
	lines  int64
	// lastSkipped is the time of the last entry that was left to the node's log file.
	lastSkipped time.Time
	// lastDropped is the last record of a module that was dropped unread. The tracker needs its time.
	lastDropped []byte
	// hasMatch is set by the workers.
	hasMatch atomic.Bool

	// Only the delivering goroutine uses these.
	toldUnread bool
	window     window
	freshLogs  freshLogs
	hasBanner  bool      // only a node's console has the banner
	stoppedAt  time.Time // when the node began to shut down, until it starts again
}

// Open starts a stream. An idle one holds little memory.
func (in *Intake) Open(info StreamInfo) *Stream {
	s := &Stream{info: info, in: in, freshLogs: freshLogs{}}
	s.framer = frame.New(frame.Config{
		Channel: info.Channel,
		Budget:  &in.budget,
		Take: func() *frame.Block {
			s.job = <-in.free
			s.job.stream = s
			return &s.job.block
		},
		Give: func(*frame.Block) { in.dispatch(s.job) },
		Skip: s.skips,
	}, info.Offset)
	return s
}

const maxLastDropped = 4 << 10

// skips reports whether an entry can be dropped before it is scanned.
func (s *Stream) skips(kind dialect.Kind, level Level, text string) bool {
	options := &s.in.pipeline.options
	switch kind {
	case dialect.Node, dialect.Frame:
		if s.info.NodeLog == nil {
			return false
		}
		stamp, _ := dialect.CutStamp(text)
		at := dialect.ParseStamp(stamp)
		if at.IsZero() || !s.info.NodeLog.Holds(at) {
			return false
		}
		if options.Select.Emit != All && cues.Stop.Ends(strings.TrimRight(text, ".")) { // a panic may follow it here
			return false
		}
		s.lastSkipped = at
		return true
	case dialect.Crash, dialect.FailedStart:
		// It has no time of its own, so it needs that of the entry before.
		if at := s.lastSkipped; !at.IsZero() {
			s.in.steps <- func(*delivery) { s.window.last = at }
		}
		return false
	case dialect.ModuleJSON:
		skip := level.BelowWarn() && options.Select.Emit != All
		if skip && options.Tracker != nil && len(text) <= maxLastDropped {
			s.lastDropped = append(s.lastDropped[:0], text...)
			return !cues.Publish.Ends(strings.TrimSuffix(text, `"}`))
		}
		return skip
	case dialect.ModuleText:
		return level.BelowWarn() && options.Select.Emit != All && !options.needsHealthyTimes()
	default:
		return kind == dialect.Own && !options.OwnEvents
	}
}

func (in *Intake) dispatch(j *job) {
	// The block has been read, so the registry then knows each database that it names.
	if registry, ok := in.registries.Load(j.stream.info.Node); ok {
		registry.(Registry).Refresh()
	}
	if j.block.IsHuge() { // one at a time, and before more is read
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

// Write takes the stream's next bytes, best some hundred KiB at a time. It
// never fails: when the sink does, the source's context ends.
func (s *Stream) Write(p []byte) (int, error) {
	s.framer.Write(p)
	s.count(len(p))
	return len(p), nil
}

// Skip passes over a hole in a sparse file. The write before must have ended in a NUL.
func (s *Stream) Skip(size int64) { s.framer.Skip(size) }

// NextFile has the stream go on in its log's next file, if the rotation may have split an entry, and reports whether
// it does. Positions then count on through the files.
func (s *Stream) NextFile(path string) bool { return s.framer.NextFile(path) }

// AwaitsPiece reports whether a line that a container's runtime has split lacks its end. [Stream.Idle] gives it up.
func (s *Stream) AwaitsPiece() bool { return s.framer.AwaitsPiece() }

// Record takes a journal's next record. Entries are handed over when a block is
// full, and by Safe, Idle and Close.
func (s *Stream) Record(r *JournalRecord) {
	s.framer.Record(r)
	s.count(len(r.Message))
}

func (s *Stream) count(bytes int) {
	s.in.pipeline.bytes.Add(int64(bytes))
	s.in.pipeline.lines.Add(s.framer.Lines - s.lines)
	s.lines = s.framer.Lines
}

// Safe hands over the entries that are whole, and gives the position after them.
// Its cursor is empty until a journal's first record has been passed.
func (s *Stream) Safe() Position {
	s.framer.Flush()
	return s.framer.Safe()
}

// Idle ends the last entry, since the stream has nothing more for now.
// A half-written line still waits for its end.
func (s *Stream) Idle() {
	s.framer.Idle()
	s.tellIfUnread(false)
	s.in.steps <- func(d *delivery) { d.write(s.window.release(nil), d.options.Select.keep) }
}

// Close ends the stream, and with it a last line that has no newline.
func (s *Stream) Close() {
	s.framer.Close()
	s.count(0)
	s.tellIfUnread(true)
	s.Idle()
	if s.in.pipeline.options.Tracker != nil && !s.info.LearnOnly {
		s.in.steps <- s.tellLastTime
	}
}

// tellLastTime shows the tracker how long the log went on after its last problem.
func (s *Stream) tellLastTime(d *delivery) {
	dropped := new(dialect.ModuleDecoder).Decode(string(s.lastDropped))
	last := slices.MaxFunc([]time.Time{s.window.last, new(dialect.Clock).Time(&dropped)}, time.Time.Compare)
	if until := d.options.Until; !until.IsZero() && last.After(until) {
		last = until
	}
	end := Event{Time: last, Node: s.info.Node, Channel: s.info.Channel, Replica: s.info.Replica}
	end.Source = Place{Kind: s.info.Kind, Path: s.info.Path}
	d.write([]Event{end}, func(*Event) bool { return false })
}
