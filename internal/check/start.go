package check

import (
	"errors"
	"io/fs"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
)

// A start is what opening a database comes to. The node finds the end of the
// log, restores the newest usable snapshot, and replays the log from there.
type start struct {
	outcome Outcome
	// end is the transaction after the log's last, and kept the one after the last that is replayed.
	end, kept uint64
	keptTime  time.Time
	snapshot  *storedSnapshot
	// tail is where the search for the end stopped, and segments those that are left after that search.
	tail     place
	segments []*segment
	// newSegment is set if writing goes on in a new segment.
	newSegment bool
	// blanks is set if commits are replayed that a recovery has emptied.
	blanks   bool
	obstacle obstacle
}

// A place is the end of a run in a segment, with the runs that follow it there.
type place struct {
	segment *segment
	runs    []commitlog.Run
}

func (p place) run() commitlog.Run { return p.runs[0] }

// broken reports whether the run ends at a commit that cannot be read.
func (p place) broken() bool {
	return p.segment != nil && (p.run().Stop == commitlog.Short || p.run().Stop == commitlog.Mismatch)
}

type obstacleKind int

const (
	noObstacle obstacleKind = iota
	badHeader
	badCommit
	noFirstCommit
	outOfOrder
	missingHistory // before the obstacle's segment
	compressedLast
	badSnapshot
	invalidNameTaken // the obstacle's snapshot has the name that another is to get
	foreignData
	otherOwner
	noProgram
	misnamedSegment
	irregularSegment
	denied
	obstructed
)

// barsAccess reports whether the node does not get at the files, so that nothing more is known of them.
func (k obstacleKind) barsAccess() bool { return k == denied || k == obstructed }

// sparesData reports whether it goes away with no change to a file's content. A recovery could only do harm.
func (k obstacleKind) sparesData() bool {
	return k.barsAccess() || k == otherOwner || k == misnamedSegment || k == irregularSegment
}

// An obstacle keeps a database from opening, or from replaying all of its log.
type obstacle struct {
	kind obstacleKind
	place
	snapshot *storedSnapshot
	path     string
	// expected is the transaction that is missing.
	expected    uint64
	obstruction node.Obstruction
}

func at(kind obstacleKind, p place) obstacle {
	return obstacle{kind: kind, place: p, path: p.segment.Path}
}

func (s *start) refuse(o obstacle) { s.outcome, s.obstacle = Refuses, o }

// predict goes through the steps of a start, as the replica's release takes them.
func (r *replica) predict() *start {
	s := &start{outcome: Starts, segments: r.segments}
	steps := []func(*start){r.enter, r.findEnd, r.restore, r.meetMisnamed, r.replay, r.passLinks, r.launch}
	for _, step := range steps {
		step(s)
		if s.outcome != Starts {
			break
		}
	}
	return s
}

// may refuses the start if the node's user lacks some access.
func (r *replica) may(s *start, path string, access fs.FileMode) bool {
	if s.outcome == Starts && r.user.Denied(path, access) {
		s.refuse(obstacle{kind: denied, path: path})
	}
	return s.outcome == Starts
}

// mayMake is may for a file or folder that the node makes if it is not there.
func (r *replica) mayMake(s *start, path string, access fs.FileMode, found node.Obstruction) {
	switch {
	case s.outcome != Starts:
	case found == node.DanglingLink && r.writing:
		r.fail(&fs.PathError{Op: "open", Path: path, Err: errTargetUnseen})
	case found != "":
		s.refuse(obstacle{kind: obstructed, path: path, obstruction: found})
	case !r.user.Privileged:
		path, access := orParent(path, access)
		r.may(s, path, access)
	}
}

// errTargetUnseen is for a link that a running node has got through, as it can with other mounts than ours.
var errTargetUnseen = errors.New("it links to something that sidenote cannot see")

func (r *replica) mayMakeFolder(s *start, path string, access fs.FileMode) {
	r.mayMake(s, path, access, node.FolderObstruction(path))
}

func (r *replica) mayMakeFile(s *start, path string) {
	r.mayMake(s, path, node.Write, node.FileObstruction(path))
}

func (r *replica) enter(s *start) {
	r.mayMakeFolder(s, r.dir.Replicas(), node.Search)
	r.mayMakeFolder(s, string(r.path), node.Search)
	r.mayMakeFile(s, r.path.Lock())
	r.mayMakeFolder(s, r.path.Commitlog(), node.Read|node.Search)
	r.mayMakeFolder(s, r.path.Snapshots(), node.Read|node.Search)
}

func (r *replica) findEnd(s *start) {
	for len(s.segments) > 0 && r.drops(s.segments[len(s.segments)-1]) {
		s.segments = s.segments[:len(s.segments)-1]
	}
	if len(s.segments) > 0 {
		r.resume(s, s.segments[len(s.segments)-1])
	}
	if s.newSegment || len(s.segments) == 0 || len(s.segments) < len(r.segments) {
		r.may(s, r.path.Commitlog(), node.Write)
	}
	if s.newSegment || len(s.segments) == 0 {
		r.begin(s)
	}
}

// drops reports whether the node deletes a last segment as empty, or is only just making it.
func (r *replica) drops(last *segment) bool {
	size := last.edit.SizeAfter(last.Size)
	return r.release.dropsEmptySegments() && size <= commitlog.HeaderSize || r.writing && size < commitlog.HeaderSize
}

func (r *replica) resume(s *start, last *segment) {
	if !r.may(s, last.Path, node.Read) {
		return
	}
	from := r.probe(last).lastIndexed
	if !r.release.findsEndByIndex() {
		from = last.beginning()
	}
	s.tail = place{last, r.runs(last, from)}
	run := s.tail.run()
	if r.writing && len(s.tail.runs) == 1 && (run.Stop == commitlog.Short || run.Stop == commitlog.Stub) {
		run.Stop = commitlog.End
		s.tail.runs = []commitlog.Run{run}
	}
	s.end, s.keptTime, s.newSegment = run.Next, run.Until, s.tail.broken() || last.compressed
	empty := run.End == commitlog.HeaderSize
	switch {
	case last.header == commitlog.OtherFormat && s.tail.broken() && !empty: // the node does not get to look at it
	case last.header != commitlog.HeaderSound:
		s.refuse(at(badHeader, s.tail))
	case last.compressed && !r.release.resumesCompressedSegment():
		s.refuse(at(compressedLast, s.tail))
	case run.Stop == commitlog.Jump:
		s.refuse(at(outOfOrder, s.tail))
	case empty && s.tail.broken(), empty && run.Stop == commitlog.Stub && r.release.dropsEmptySegments():
		s.refuse(at(noFirstCommit, s.tail))
		if run.Stop == commitlog.Stub && r.release.panicsOnLoneStub() {
			s.outcome = KillsNode
		}
	case run.Stop == commitlog.Short && !r.release.toleratesShortCommit():
		s.refuse(at(badCommit, s.tail))
	case !s.newSegment || !r.release.resumesCompressedSegment(): // older releases open it for writing at once
		r.may(s, last.Path, node.Write)
	}
}

// launch is what follows the replay: the module's log, the first write, or the first module for an empty database.
func (r *replica) launch(s *start) {
	today, _ := node.DailyLog(r.path.ModuleLogs(), r.now)
	r.mayMakeFolder(s, r.path.ModuleLogs(), node.Search)
	r.mayMakeFile(s, today)
	switch {
	case s.obstacle.kind.barsAccess(): // the node panics over a log that it cannot open
		s.outcome = KillsNode
	case s.kept < s.end && r.release.panicsAfterShortReplay():
		s.outcome = KillsNode
	case s.kept > 0:
	case r.programProblem(true) != "":
		s.refuse(obstacle{kind: noProgram, path: r.dir.Program(r.database.Program)})
	default:
		s.outcome = Empty
	}
}
