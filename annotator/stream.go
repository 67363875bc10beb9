package annotator

import (
	"cmp"
	"strings"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/internal/cues"
	"sidenote/internal/order"
)

// IdleTime is how long a source should have had nothing to read before it calls [Stream.Idle].
const IdleTime = 120 * time.Millisecond

// A Stream is one sequence of bytes or of journal records, for one goroutine.
// One that is dropped without Close loses what lies past its safe position.
type Stream struct {
	info   StreamInfo
	in     *Intake
	framer *frame.Framer
	job    *job   // holds the block being filled
	files  []file // those in which a held entry may begin
	lines  int64
	// lastSkipped is the time of the last entry that was left to the node's log file.
	lastSkipped time.Time
	// lastDropped is the last record of a module that was dropped unread. The tracker needs its time.
	lastDropped []byte

	// Only the delivering goroutine uses these.
	hasMatch   bool
	toldUnread bool
	window     window
	freshLogs  freshLogs
	hasBanner  bool      // only a node's console has the banner
	stoppedAt  time.Time // when the node began to shut down, until it starts again
}

// A file is one of those that a stream is read from. It goes on in another after a rotation.
type file struct {
	path  string
	start int64 // in the stream
}

// Open starts a stream. An idle one holds little memory.
func (in *Intake) Open(info StreamInfo) *Stream {
	s := &Stream{info: info, in: in, files: []file{{path: info.Path}}, freshLogs: freshLogs{}}
	s.framer = frame.New(info.Channel, info.Offset, &in.budget, s.add)
	return s
}

func (s *Stream) add(e *frame.Entry, text string) {
	if s.skips(e.Kind, e.Level, text) {
		return
	}
	if s.job == nil {
		s.job = <-s.in.free
	}
	if full := s.job.add(e, text); full {
		s.handOver()
	}
}

// handOver dispatches the block that is being filled.
func (s *Stream) handOver() {
	if s.job != nil {
		s.job.stream, s.job.files = s, s.files
		s.in.dispatch(s.job)
		s.job = nil
	}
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
			s.handOver()
			s.in.steps <- func(*delivery) { s.window.last = order.Later(s.window.last, at) }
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

// Write takes the stream's next bytes, best some hundred KiB at a time. It
// never fails: when the sink does, the source's context ends.
func (s *Stream) Write(p []byte) (int, error) {
	s.framer.Write(p)
	s.handOver()
	s.count(len(p))
	return len(p), nil
}

// Skip passes over a hole in a sparse file. The write before must have ended in a NUL.
func (s *Stream) Skip(size int64) { s.framer.Offset += size }

// NextFile has the stream go on in its log's next file, if the rotation may have split an entry, and reports whether
// it does. Positions then count on through the files, but each event gets the path and offset of its first line.
func (s *Stream) NextFile(path string) bool {
	if !s.framer.MayGoOn() {
		return false
	}
	for len(s.files) > 1 && s.files[1].start <= s.Safe().Offset {
		s.files = s.files[1:]
	}
	s.files = append(s.files, file{path, s.framer.Offset})
	return true
}

// SplitLine finds a line that a container's runtime has split, and that lacks its end. [Stream.Idle] gives it up.
func (s *Stream) SplitLine() (offset int64, found bool) { return s.framer.SplitLine() }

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
	s.handOver()
	return s.framer.Safe()
}

// Idle ends the last entry, since the stream has nothing more for now.
// A half-written line still waits for its end.
func (s *Stream) Idle() {
	s.framer.Idle()
	s.handOver()
	s.tellIfUnread(false)
	s.in.steps <- func(d *delivery) { d.write(s.window.release(nil), d.options.Select.keep) }
}

// Close ends the stream, and with it a last line that has no newline.
func (s *Stream) Close() {
	s.framer.Close()
	s.handOver()
	s.count(0)
	s.tellIfUnread(true)
	s.Idle()
	if s.in.pipeline.options.Tracker != nil && !s.info.LearnOnly {
		s.in.steps <- s.tellLastTime
	}
}

// tellLastTime shows the tracker how long the log went on after its last problem.
func (s *Stream) tellLastTime(d *delivery) {
	dropped := new(dialect.Parser).ParseModule(string(s.lastDropped))
	last := order.Later(s.window.last, new(dialect.Clock).Time(&dropped))
	if until := d.options.Until; !until.IsZero() && last.After(until) {
		last = until
	}
	end := Event{Time: last, Node: s.info.Node, Channel: s.info.Channel, Replica: s.info.Replica}
	end.Source = Place{Kind: s.info.Kind, Path: s.info.Path}
	d.write([]Event{end}, func(*Event) bool { return false })
}

// minToJudge is how many lines must be unrecognised in a stream that has not ended, or was not read from its start.
const minToJudge = 50

// Unread says that a stream's lack of errors means nothing.
type Unread struct {
	// Path is empty for stdin.
	Path  string
	Cause string
	// Failed is set if some of it could not be read. Otherwise it was read, and nothing in it was SpacetimeDB's.
	Failed bool
}

func (u Unread) Error() string { return cmp.Or(u.Path, "stdin") + ": " + u.Cause }

// tellIfUnread passes on, once, that the stream is no text or no log of SpacetimeDB's.
func (s *Stream) tellIfUnread(ended bool) {
	options, framer := &s.in.pipeline.options, s.framer
	if options.OnUnread == nil || s.info.Kind == FromJournal || !ended && !options.Live {
		return
	}
	unread := Unread{Path: s.files[len(s.files)-1].path, Cause: framer.Unread, Failed: framer.Unread != ""}
	if !unread.Failed {
		isWhole := s.info.Offset == 0 && (ended || s.info.Kind == FromFile)
		isEmpty := framer.Lines == 0 || s.info.Channel == Stderr && !framer.HasEntries
		if framer.Recognised || isEmpty || !isWhole && framer.Lines < minToJudge {
			return
		}
		unread.Cause = "sidenote recognises nothing in it as SpacetimeDB's: " +
			"no entry of a node or a module, no known error"
	}
	// This comes in its turn, so the workers have matched all that was handed over.
	s.in.steps <- func(*delivery) {
		if !s.toldUnread && (unread.Failed || !s.hasMatch) {
			s.toldUnread = true
			options.OnUnread(unread)
		}
	}
}
