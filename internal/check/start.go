package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	// blankedAt is the last write to a segment whose replayed commits a recovery has emptied, or zero.
	blankedAt time.Time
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

// The obstacles that code tells apart, by the slugs of their findings.
const (
	badHeader        = "check-segment-header-damaged"
	badCommit        = "check-commit-damaged"
	noFirstCommit    = "check-first-commit-unusable"
	outOfOrder       = "check-commits-out-of-order"
	missingHistory   = "check-segment-missing" // before the obstacle's segment
	otherLogFormat   = "check-log-format-differs"
	badSnapshot      = "check-snapshot-blocks-start"
	invalidNameTaken = "check-invalid-snapshot-name-taken" // by the obstacle's snapshot
	foreignData      = "check-foreign-data"
	otherOwner       = "check-owner-differs"
	noProgram        = "check-program-blocks-start"
	straySegment     = "check-stray-segment"
	denied           = "check-database-permission-denied"
	obstructed       = "check-database-path-unusable"
)

// An obstacle keeps a database from opening, or from replaying all of its log. The zero value is none.
type obstacle struct {
	// detail is empty for damage in the log, whose words depend on how the start ends.
	slug, path, detail string
	runEnd
	snapshot *storedSnapshot
}

func obstacleAt(slug string, p runEnd) obstacle {
	return obstacle{slug: slug, runEnd: p, path: p.segment.Path}
}

// barsAccess reports whether the node cannot reach the files, so that nothing more is known about them.
func (o obstacle) barsAccess() bool {
	return o.slug == denied || o.slug == obstructed || o.slug == readOnly
}

// needsNoRecovery reports whether the fix changes no file's content. A recovery could then only do harm.
func (o obstacle) needsNoRecovery() bool {
	return o.barsAccess() || o.slug == otherLogFormat || o.slug == otherOwner || o.slug == straySegment
}

func (s *start) refuse(slug, path, format string, args ...any) *obstacle {
	s.outcome, s.obstacle = Refuses, obstacle{slug: slug, path: path, detail: fmt.Sprintf(format, args...)}
	return &s.obstacle
}

func (s *start) refuseAt(slug string, p runEnd) { s.outcome, s.obstacle = Refuses, obstacleAt(slug, p) }

// succeeds reports whether the database opens, and replays its log up to the end that the node finds.
func (s *start) succeeds() bool { return s.outcome == Starts && s.obstacle.slug == "" }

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
		s.refuse(denied, path, "%s", r.denial(path))
	}
	return s.outcome == Starts
}

func (r *replica) mayRead(s *start, g *segment) bool {
	return r.may(s, g.Path, node.Read) && (!r.has(opensSegmentsForWriting) || r.may(s, g.Path, node.Write))
}

// mayMake is may for what the node makes if it is not there: a folder if it has to be searched, or else a file.
func (r *replica) mayMake(s *start, path string, access fs.FileMode) {
	obstruction := node.FileObstruction
	if access&node.Search != 0 {
		obstruction = node.FolderObstruction
	}
	switch found := obstruction(path); {
	case s.outcome != Starts:
	case found == node.DanglingLink && r.writing:
		r.fail(&fs.PathError{Op: "open", Path: path, Err: errTargetUnseen})
	case found != "":
		s.refuse(obstructed, path, "This is %s.", found)
	case !r.user.Privileged:
		path, access := orParent(path, access)
		r.may(s, path, access)
	}
}

// errTargetUnseen is for a link that dangles for us but not for the running node, which may see other mounts.
var errTargetUnseen = errors.New("it links to something that sidenote cannot see")

// openFolders opens or makes the folders of the replica, and its lock file.
func (r *replica) openFolders(s *start) {
	if r.isReadOnly(r.path.Commitlog()) && !r.isReadOnly(string(r.dir)) {
		s.refuse(readOnly, r.path.Commitlog(), "Its file system is mounted read-only. The database does not open.")
	}
	r.mayMake(s, r.dir.Replicas(), node.Search)
	r.mayMake(s, string(r.path), node.Search)
	r.mayMake(s, r.path.Lock(), node.Write)
	r.mayMake(s, r.path.Commitlog(), node.Read|node.Search)
	r.mayMake(s, r.path.Snapshots(), node.Read|node.Search)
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
		s.refuseAt(badHeader, s.tail)
	case r.logFormat < commitlog.Format, r.logFormat > commitlog.Format && !s.tail.broken():
		s.refuse(otherLogFormat, r.dir.Config(),
			"It sets %s to %d, and this database's commitlog has format %d.", logFormatKey, r.logFormat, commitlog.Format)
	case last.compressed && !r.has(resumesCompressedSegment):
		s.refuse("check-last-segment-compressed", last.Path,
			"Its last segment is compressed, and %s cannot go on from one.", r.release).runEnd = s.tail
	case run.Stop == commitlog.Jump:
		s.refuseAt(outOfOrder, s.tail)
	case empty && s.tail.broken(), empty && run.Stop == commitlog.Stub && r.has(dropsEmptySegments):
		s.refuseAt(noFirstCommit, s.tail)
		if run.Stop == commitlog.Stub && r.has(panicsOnLoneStub) {
			s.outcome = KillsNode
		}
	case run.Stop == commitlog.Short && !r.has(toleratesShortCommit):
		s.refuseAt(badCommit, s.tail)
	case !s.newSegment || !r.has(resumesCompressedSegment): // older releases open it for writing at once
		r.may(s, last.Path, node.Write)
	}
}

// createSegment simulates making a new segment, whose name may be taken by a link or a folder.
func (r *replica) createSegment(s *start) {
	path := filepath.Join(r.path.Commitlog(), commitlog.Name(s.end))
	if r.has(locksNewSegments) {
		r.mayMake(s, commitlog.LockPath(path), node.Write)
	}
	for _, entry := range r.listing.Irregular {
		if entry.First != s.end || s.outcome != Starts {
			continue
		}
		info, err := os.Stat(path)
		replaced := err == nil && info.Size() == 0 || errors.Is(err, fs.ErrNotExist) && r.has(locksNewSegments)
		if !replaced {
			s.refuse(straySegment, path, "This is no regular file, so the node passes over it, and then "+
				"cannot make a segment of this name. The database does not open.")
		}
	}
}

// openMisnamed refuses the start if the replay reaches a misnamed segment. The node opens it by
// its 20-digit name, and so finds nothing, or reads another segment twice.
func (r *replica) openMisnamed(s *start) {
	for _, file := range r.listing.Misnamed {
		startsLater := func(g *segment) bool { return file.First <= g.First && g.First <= s.kept }
		if !slices.ContainsFunc(s.segments, startsLater) {
			s.refuse(straySegment, file.Path, "The node takes this for a segment, but cannot open it: "+
				"its number is not written in 20 digits. The database does not open.")
		}
	}
}

// skipLinks looks for a later segment that is a symbolic link. The node starts without it.
func (r *replica) skipLinks(s *start) {
	for _, entry := range r.listing.Irregular {
		_, err := os.Readlink(entry.Path)
		if err == nil && entry.First >= s.end && s.end > 0 && s.obstacle.slug == "" {
			detail := fmt.Sprintf("This is a symbolic link, and the node passes over those. "+
				"The next start keeps all up to transaction %d, and drops what came later.", s.kept-1)
			s.obstacle = obstacle{slug: straySegment, path: entry.Path, detail: detail}
		}
	}
}

const killsNode = "Opening the database ends the whole node, each time."

// launchModule is what follows the replay: the module's log, the first write, or an empty database's first module.
func (r *replica) launchModule(s *start) {
	today, _ := node.DailyLog(r.path.ModuleLogs(), r.now)
	r.mayMake(s, r.path.ModuleLogs(), node.Search)
	r.mayMake(s, today, node.Write)
	switch {
	case s.obstacle.barsAccess(): // the node panics over a log that it cannot open
		s.outcome, s.obstacle.detail = KillsNode, s.obstacle.detail+" "+killsNode
	case s.kept < s.end && r.has(panicsAfterShortReplay):
		s.outcome = KillsNode
	case s.kept == 0, s.kept == 1 && r.beginsWithSchemas():
		s.outcome = Empty
		if problem := r.programProblem(true); problem != "" {
			s.refuse(noProgram, r.dir.Program(r.database.Program),
				"Its commitlog holds none of its tables, and the file of its first module %s.", problem)
		}
	}
}
