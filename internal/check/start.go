package check

import (
	"errors"
	"io/fs"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/commitlog"
)

// A start is the predicted result of opening a database. The node finds the end of the
// log, restores the newest usable snapshot, and replays the log from there.
type start struct {
	outcome Outcome
	// end is the transaction after the log's last, and kept is the transaction after the last that is replayed.
	end, kept uint64
	keptTime  time.Time
	snapshot  *storedSnapshot
	// tail is where the search for the end stopped, and segments are those that the search did not delete.
	tail     runEnd
	segments []*segment
	// newSegment is set if writing goes on in a new segment.
	newSegment bool
	// blanks is set if commits are replayed that a recovery has emptied.
	blanks bool
	// breaksSequence is set if a commit after those rewrites a sequence, whose last value they may have held.
	breaksSequence bool
	obstacle       obstacle
}

// A runEnd is the end of runs[0], where a segment may be damaged. The further runs follow it in that segment.
type runEnd struct {
	segment *segment
	runs    []commitlog.Run
}

func (p runEnd) run() commitlog.Run { return p.runs[0] }

// broken reports whether the run ends at a commit that cannot be read.
func (p runEnd) broken() bool {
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
	otherLogFormat
	badSnapshot
	invalidNameTaken // the obstacle's snapshot has the name that another is to get
	foreignData
	otherOwner
	noProgram
	misnamedSegment
	irregularSegment
	denied
	obstructed
	mountedReadOnly
)

// barsAccess reports whether the node cannot reach the files, so that nothing more is known about them.
func (k obstacleKind) barsAccess() bool {
	return k == denied || k == obstructed || k == mountedReadOnly
}

// needsNoRecovery reports whether the fix changes no file's content. A recovery could then only do harm.
func (k obstacleKind) needsNoRecovery() bool {
	return k.barsAccess() || k == otherLogFormat || k == otherOwner || k == misnamedSegment || k == irregularSegment
}

// An obstacle keeps a database from opening, or from replaying all of its log.
type obstacle struct {
	kind obstacleKind
	runEnd
	snapshot *storedSnapshot
	path     string
	// expected is the transaction that is missing.
	expected    uint64
	obstruction node.Obstruction
}

func obstacleAt(kind obstacleKind, p runEnd) obstacle {
	return obstacle{kind: kind, runEnd: p, path: p.segment.Path}
}

func (s *start) refuse(o obstacle) { s.outcome, s.obstacle = Refuses, o }

// succeeds reports whether the database opens, and replays its log up to the end that the node finds.
func (s *start) succeeds() bool { return s.outcome == Starts && s.obstacle.kind == noObstacle }

// predict simulates the steps of a start, by the rules of the node's release.
func (r *replica) predict() *start {
	s := &start{outcome: Starts, segments: r.segments}
	steps := []func(*start){r.openFolders, r.findEnd, r.restore, r.openMisnamed, r.replay, r.skipLinks, r.launchModule}
	for _, step := range steps {
		step(s)
		if s.outcome != Starts {
			break
		}
	}
	return s
}

// may refuses the start if the node's user lacks some access. It reports whether the start goes on.
func (r *replica) may(s *start, path string, access fs.FileMode) bool {
	if s.outcome == Starts && r.user.Denied(path, access) {
		s.refuse(obstacle{kind: denied, path: path})
	}
	return s.outcome == Starts
}

func (r *replica) mayRead(s *start, g *segment) bool {
	return r.may(s, g.Path, node.Read) && (!r.has(opensSegmentsForWriting) || r.may(s, g.Path, node.Write))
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

// errTargetUnseen is for a link that dangles for us but not for the running node, which may see other mounts.
var errTargetUnseen = errors.New("it links to something that sidenote cannot see")

func (r *replica) mayMakeFolder(s *start, path string, access fs.FileMode) {
	r.mayMake(s, path, access, node.FolderObstruction(path))
}

func (r *replica) mayMakeFile(s *start, path string) {
	r.mayMake(s, path, node.Write, node.FileObstruction(path))
}

// openFolders opens or makes the folders of the replica, and its lock file.
func (r *replica) openFolders(s *start) {
	if r.isReadOnly(r.path.Commitlog()) && !r.isReadOnly(string(r.dir)) {
		s.refuse(obstacle{kind: mountedReadOnly, path: r.path.Commitlog()})
	}
	r.mayMakeFolder(s, r.dir.Replicas(), node.Search)
	r.mayMakeFolder(s, string(r.path), node.Search)
	r.mayMakeFile(s, r.path.Lock())
	r.mayMakeFolder(s, r.path.Commitlog(), node.Read|node.Search)
	r.mayMakeFolder(s, r.path.Snapshots(), node.Read|node.Search)
}

func (r *replica) findEnd(s *start) {
	for len(s.segments) > 0 && r.ignoresLast(s.segments[len(s.segments)-1]) {
		s.segments = s.segments[:len(s.segments)-1]
	}
	if len(s.segments) > 0 {
		r.openLast(s, s.segments[len(s.segments)-1])
	}
	if s.newSegment || len(s.segments) == 0 || len(s.segments) < len(r.segments) {
		r.may(s, r.path.Commitlog(), node.Write)
	}
	if s.newSegment || len(s.segments) == 0 {
		r.createSegment(s)
	}
}

// ignoresLast reports whether the node deletes a last segment as empty, or is only just making it.
func (r *replica) ignoresLast(last *segment) bool {
	size := last.edit.SizeAfter(last.Size)
	return r.has(dropsEmptySegments) && size <= commitlog.HeaderSize || r.writing && size < commitlog.HeaderSize
}

// openLast finds the end of the last segment, and decides whether writing can go on there.
func (r *replica) openLast(s *start, last *segment) {
	if !r.mayRead(s, last) {
		return
	}
	from := r.probe(last).lastIndexed
	if !r.has(findsEndByIndex) {
		from = last.beginning()
	}
	s.tail = runEnd{last, r.runs(last, from)}
	run := s.tail.run()
	if r.writing && len(s.tail.runs) == 1 && (run.Stop == commitlog.Short || run.Stop == commitlog.Stub) {
		run.Stop = commitlog.End
		s.tail.runs = []commitlog.Run{run}
	}
	s.end, s.keptTime, s.newSegment = run.Next, run.Until, s.tail.broken() || last.compressed
	empty := run.End == commitlog.HeaderSize
	switch {
	case last.header == commitlog.OtherFormat && s.tail.broken() && !empty: // the node never checks the format
	case last.header != commitlog.HeaderSound:
		s.refuse(obstacleAt(badHeader, s.tail))
	case r.logFormat < commitlog.Format, r.logFormat > commitlog.Format && !s.tail.broken():
		s.refuse(obstacle{kind: otherLogFormat, path: r.dir.Config()})
	case last.compressed && !r.has(resumesCompressedSegment):
		s.refuse(obstacleAt(compressedLast, s.tail))
	case run.Stop == commitlog.Jump:
		s.refuse(obstacleAt(outOfOrder, s.tail))
	case empty && s.tail.broken(), empty && run.Stop == commitlog.Stub && r.has(dropsEmptySegments):
		s.refuse(obstacleAt(noFirstCommit, s.tail))
		if run.Stop == commitlog.Stub && r.has(panicsOnLoneStub) {
			s.outcome = KillsNode
		}
	case run.Stop == commitlog.Short && !r.has(toleratesShortCommit):
		s.refuse(obstacleAt(badCommit, s.tail))
	case !s.newSegment || !r.has(resumesCompressedSegment): // older releases open it for writing at once
		r.may(s, last.Path, node.Write)
	}
}

// launchModule is what follows the replay: the module's log, the first write, or an empty database's first module.
func (r *replica) launchModule(s *start) {
	today, _ := node.DailyLog(r.path.ModuleLogs(), r.now)
	r.mayMakeFolder(s, r.path.ModuleLogs(), node.Search)
	r.mayMakeFile(s, today)
	switch {
	case s.obstacle.kind.barsAccess(): // the node panics over a log that it cannot open
		s.outcome = KillsNode
	case s.kept < s.end && r.has(panicsAfterShortReplay):
		s.outcome = KillsNode
	case s.kept > 1, s.kept == 1 && !r.beginsWithSchemas():
	case r.programProblem(true) != "":
		s.refuse(obstacle{kind: noProgram, path: r.dir.Program(r.database.Program)})
	default:
		s.outcome = Empty
	}
}
