package annotator

import (
	"cmp"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/patterns"
)

// IdleTime is how long a source should have had nothing to read before it calls [Stream.Idle].
const IdleTime = 120 * time.Millisecond

// A step is something for the delivering goroutine to do, in its turn.
type step func(*delivery)

// An Intake is a running pipeline's entrance. It is safe for concurrent use.
// Its methods, and those of its streams, block while the sink is behind.
type Intake struct {
	pipeline *Pipeline
	free     chan *job
	work     chan *job
	steps    chan step
}

// Sync returns once the sink has durably taken all that was handed over. The
// positions that [Stream.Safe] gave before the call may then be saved, with
// what has been learnt up to them.
func (in *Intake) Sync() (Nodes, error) {
	var nodes Nodes
	result := make(chan error)
	in.steps <- func(d *delivery) {
		d.flush()
		nodes = d.nodes.clone()
		result <- d.err
	}
	err := <-result
	return nodes, err
}

// Learn adds to what is known about nodes, from a checkpoint or a data directory.
func (in *Intake) Learn(nodes Nodes) {
	nodes = nodes.clone()
	in.steps <- func(d *delivery) { d.nodes.merge(nodes) }
}

// Notice emits an event of sidenote's own, whatever the options select. It needs
// a slug that starts with "sidenote-", a message and a fix, and is a warning unless it says otherwise.
func (in *Intake) Notice(e Event) {
	e.Level, e.Confidence, e.Source.Kind = cmp.Or(e.Level, LevelWarn), High, cmp.Or(e.Source.Kind, FromSidenote)
	e.Severity = cmp.Or(e.Severity, patterns.Warning)
	e.ID = cmp.Or(e.ID, entryID(e.Source.Offset, e.Source.Cursor, e.Time.String()+e.Message))
	in.steps <- func(d *delivery) { d.write([]Event{e}) }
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
	// SkipNodeLog leaves out the entries that the node also writes to its log file.
	SkipNodeLog bool
	// LearnOnly gives no events. The stream only adds to [Nodes].
	LearnOnly bool
}

// A Position is a place in a stream from which to read on: the offset of the
// next byte, or the cursor of the journal record before it.
type Position = frame.Position

// A JournalRecord holds the fields of a journal record that sidenote needs.
type JournalRecord = frame.JournalRecord

// A Stream is one sequence of bytes or of journal records, for one goroutine.
// One that is dropped without Close loses what lies past its safe position.
type Stream struct {
	info   StreamInfo
	in     *Intake
	framer *frame.Framer
	job    *job // holds the block being filled
	lines  int64
	window window // the delivering goroutine's
}

// Open starts a stream. An idle one holds little memory.
func (in *Intake) Open(info StreamInfo) *Stream {
	s := &Stream{info: info, in: in}
	options := &in.pipeline.options
	s.framer = frame.New(frame.Config{
		Take: func() *frame.Block {
			s.job = <-in.free
			s.job.stream = s
			return &s.job.block
		},
		Give: func(*frame.Block) { in.dispatch(s.job) },
		Skip: func(kind dialect.Kind, level Level) bool {
			switch kind {
			case dialect.Node, dialect.Frame:
				return info.SkipNodeLog
			case dialect.ModuleJSON, dialect.ModuleText:
				return level.Routine() && options.Emit != All && (kind == dialect.ModuleJSON || !options.needsEveryTime())
			default:
				return kind == dialect.Own && !options.OwnEvents
			}
		},
	}, info.Offset)
	return s
}

func (in *Intake) dispatch(j *job) {
	in.steps <- func(d *delivery) {
		<-j.done
		d.deliver(j)
		j.block.Reset()
		clear(j.events)
		in.free <- j
	}
	in.work <- j
}

// Write takes the stream's next bytes, best some hundred KiB at a time. It
// never fails: when the sink does, the source's context ends.
func (s *Stream) Write(p []byte) (int, error) {
	s.framer.Write(p)
	s.count(len(p))
	return len(p), nil
}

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
	s.in.steps <- func(d *delivery) { d.write(s.window.release(nil)) }
}

// Close ends the stream, and with it a last line that has no newline.
func (s *Stream) Close() {
	s.framer.Close()
	s.count(0)
	s.Idle()
}
