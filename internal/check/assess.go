package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
)

// judgeStart gives at most one finding: the one that decides the next start.
func (v *assessment) judgeStart(s *start) {
	// Any other recovery would give up rows that are not lost.
	if !s.obstacle.kind.barsAccess() && (v.findPartialCopy() || v.findDisplaced(s)) {
		return
	}
	var f *Finding
	switch {
	case s.obstacle.kind != noObstacle:
		f = v.findObstacle(s)
	case s.outcome == Empty && v.wasNeverSetUp():
		v.find("check-publish-unfinished", string(v.path), "Nothing shows that it ever had a table.")
		return
	case s.outcome == Empty:
		f = v.findEmptyStart(s)
	case v.findOtherHistory(s):
		return
	default:
		f = v.findLoss(s)
	}
	if f != nil {
		f.needsStop = !s.obstacle.kind.barsAccess()
		v.offer(f, v.recoveries(s))
	} else if s.tail.broken() || s.tail.run().Stop == commitlog.Stub {
		v.findTornWrite(s)
	}
}

func (v *assessment) findEmptyStart(s *start) *Finding {
	find := v.find
	if s.kept > 0 {
		find = v.findByContent
	}
	f := find("check-starts-empty", v.path.Commitlog(), "Its commitlog holds none of its tables, so it starts "+
		"with no rows and the first module that was ever published to it.")
	if ahead := v.snapshotAhead(s); ahead != nil {
		f.Detail += fmt.Sprintf(" A sound snapshot still holds all up to transaction %d.", ahead.Transaction)
		f.TransactionsLost = ahead.Transaction + 1
	}
	return f
}

// survivors are the sound commits that follow a damaged commit.
type survivors struct {
	count       uint64
	next        uint64 // the transaction after the last of them
	from, until time.Time
}

func survivorsIn(runs []commitlog.Run) (s survivors) {
	for _, run := range runs {
		s.count, s.next = s.count+run.Count(), max(s.next, run.Next)
		s.from, s.until = cmp.Or(s.from, run.From), cmp.Or(run.Until, s.until)
	}
	return s
}

func (s survivors) String() string {
	return text.Count(s.count, "sound transaction") + period(s.from, s.until)
}

// survivorsAfter gives the sound commits after damage. A damaged last commit counts too if it can be
// mended, since it is then not a torn write.
func (r *replica) survivorsAfter(p runEnd) survivors {
	s := survivorsIn(p.runs[1:])
	last := runEnd{p.segment, p.runs[len(p.runs)-1:]}
	if last.broken() {
		if patches, reached := r.mend(last); len(patches) > 0 {
			s.next = reached.Transaction
		}
	}
	return s
}

// describe says what is wrong at the end of a run.
func (r *replica) describe(p runEnd) string {
	run := p.run()
	problem := "fails its checksum"
	switch run.Stop {
	case commitlog.Short:
		problem = "has a length that reaches beyond the segment's end"
	case commitlog.Stub:
		problem = "breaks off within its header"
	case commitlog.Jump:
		return fmt.Sprintf("At byte %s, transaction %d stands where %d is due", text.Number(run.End), run.Claimed.First,
			run.Next)
	}
	return fmt.Sprintf("Transaction %d, at byte %s, %s", run.Next, text.Number(run.End), problem)
}

// findLoss looks for the transactions that a successful start drops.
func (v *assessment) findLoss(s *start) *Finding {
	var behind survivors
	if s.tail.broken() {
		behind = v.survivorsAfter(s.tail)
	}
	if behind.next > s.end {
		f := v.find("check-commits-stranded", s.tail.segment.Path,
			"%s. The next start keeps all up to transaction %d, and drops %s.",
			v.describe(s.tail), s.kept-1, span(s.end, behind.next))
		if behind.count > 0 {
			f.Detail += fmt.Sprintf(" Among them: %s%s.", behind, v.firstCall(s.tail))
		}
		f.TransactionsLost, f.LostFrom, f.LostUntil = behind.next-s.end, behind.from, behind.until
		return f
	}
	if ahead := v.snapshotAhead(s); ahead != nil {
		f := v.find("check-snapshot-ahead-of-log", ahead.Path, "The commitlog ends with transaction %d, but a sound "+
			"snapshot has %d. The next start marks that snapshot invalid, and drops %s.",
			s.end-1, ahead.Transaction, span(s.end, ahead.Transaction+1))
		f.TransactionsLost, f.LostFrom = ahead.Transaction+1-s.end, s.keptTime
		return f
	}
	// A snapshot that an earlier start discarded tells more of the same loss.
	if last := v.segments[len(v.segments)-1]; last.compressed && !s.tail.broken() && !v.writing &&
		v.newestSound(s.end, func(c *storedSnapshot) bool { return !c.Invalid }) == nil {
		return v.find(copyUnfinished, last.Path, "The newest segment is compressed, which the node does only to "+
			"older ones. All after transaction %d is missing.", s.end-1)
	}
	return nil
}

// firstCall names the reducer of the first commit after the damage. Its text begins with a comma, or is empty.
func (r *replica) firstCall(p runEnd) (words string) {
	r.read(p.segment, func(file *commitlog.File) {
		if reducer, _ := file.Call(p.runs[1].Head); reducer != "" {
			words = fmt.Sprintf(", the first a call of %q", reducer)
		}
	})
	return words
}

// snapshotAhead gives the newest sound snapshot that the start would discard.
func (r *replica) snapshotAhead(s *start) *storedSnapshot {
	return r.newestSound(s.end, func(c *storedSnapshot) bool { return c.Invalid || r.isFresh(c) && s.end > 0 })
}

// soundButLocked gives the newest snapshot, of a transaction or a later one, that only its lock makes unusable.
func (r *replica) soundButLocked(from uint64) *storedSnapshot {
	return r.newestSound(from, func(c *storedSnapshot) bool { return c.Invalid || !r.isLeftLocked(c) })
}

// newestSound gives this database's newest sound snapshot of a transaction or a later one, or nil.
// A new database's first snapshot does not count.
func (r *replica) newestSound(from uint64, skip func(*storedSnapshot) bool) *storedSnapshot {
	from = max(from, r.setUpTransaction()+1)
	for _, candidate := range slices.Backward(r.snapshots) {
		if candidate.Transaction >= from && !skip(candidate) && r.isOwnAndSound(candidate) {
			return candidate
		}
	}
	return nil
}

func (v *assessment) findTornWrite(s *start) {
	run, last := s.tail.run(), s.tail.segment
	size := text.Count(last.length-run.End, "byte")
	if run.Stop == commitlog.Stub && !v.has(cutsStubs) && !last.compressed {
		f := v.find(StubKept, last.Path, "It ends with %s of an unfinished commit, which %s does not remove.", size,
			v.release)
		v.offer(f, v.cutStub(s))
		return
	}
	v.find(TornWrite, last.Path, "After transaction %d come %s that hold no sound commit.", s.end-1, size)
}

func (v *assessment) findObstacle(s *start) *Finding {
	effect := ""
	if s.outcome == KillsNode {
		effect = " Opening the database ends the whole node, each time."
	}
	switch o := s.obstacle; o.kind {
	case denied:
		return v.find("check-database-permission-denied", o.path, "%s%s", v.denial(o.path), effect)
	case obstructed:
		return v.find("check-database-path-unusable", o.path, "This is %s.%s", o.obstruction, effect)
	case mountedReadOnly:
		return v.find(readOnly, o.path, "Its file system is mounted read-only. The database does not open.")
	case otherLogFormat:
		return v.find("check-log-format-differs", o.path,
			"It sets %s to %d, and this database's commitlog has format %d.", logFormatKey, v.logFormat, commitlog.Format)
	case noProgram:
		return v.find("check-program-blocks-start", o.path,
			"Its commitlog holds none of its tables, and the file of its first module %s.",
			v.programProblem(true))
	case badSnapshot:
		return v.find("check-snapshot-blocks-start", o.path, "Snapshot %d %s, and %s does not try an older one.",
			o.snapshot.Transaction, snapshotProblem(v.verify(o.snapshot).State), v.release)
	case invalidNameTaken:
		return v.findNameTaken(s)
	case misnamedSegment, irregularSegment:
		return v.findStray(s)
	case otherOwner:
		owner := "another identity"
		if o.snapshot != nil {
			owner = v.verify(o.snapshot).Owner
		}
		return v.findByContent("check-owner-differs", o.path,
			"The control database gives it to %s, but by its own data it belongs to %s.", v.database.Owner, owner)
	case foreignData:
		return v.findForeign(o)
	case compressedLast:
		return v.find("check-last-segment-compressed", o.path,
			"Its last segment is compressed, and %s cannot go on from one.", v.release)
	default:
		return v.findInLog(s)
	}
}

func (v *assessment) findNameTaken(s *start) *Finding {
	number := s.obstacle.snapshot.Transaction
	why := "it is damaged"
	if number >= s.end {
		why = fmt.Sprintf("the commitlog ends with transaction %d", s.end-1)
	}
	f := v.find("check-invalid-snapshot-name-taken", s.obstacle.path, "The node has to give snapshot %d "+
		"this name, since %s. The name is taken, so the database does not open.", number, why)
	if ahead := v.snapshotAhead(s); ahead != nil {
		f.Detail += fmt.Sprintf(" Freeing it is not enough: the start would then drop %s, "+
			"which a sound snapshot holds.", span(s.end, ahead.Transaction+1))
	}
	return f
}

func (v *assessment) findInLog(s *start) *Finding {
	o := s.obstacle
	var slug, detail string
	switch o.kind {
	case badHeader:
		slug, detail = "check-segment-header-damaged", headerProblem(o.segment)
	case missingHistory:
		slug = "check-segment-missing"
		detail = fmt.Sprintf("Neither a segment nor a usable snapshot holds %s", span(o.expected, o.segment.First))
		if locked := v.soundButLocked(o.segment.First - 1); locked != nil {
			detail += fmt.Sprintf(". Snapshot %d does, but the node passes over it: it was left locked",
				locked.Transaction)
		}
	case noFirstCommit:
		slug, detail = "check-first-commit-unusable", v.describe(o.runEnd)+", and is the first of the last segment"
	case outOfOrder:
		slug, detail = "check-commits-out-of-order", v.describe(o.runEnd)
	default:
		slug, detail = "check-commit-damaged", v.describe(o.runEnd)
	}
	var behind survivors
	if o.kind == badCommit || o.kind == noFirstCommit {
		behind = survivorsIn(o.runs[1:])
	}
	if behind.count > 0 {
		detail += fmt.Sprintf(". Behind it in this segment: %s", behind)
	}
	switch s.outcome {
	case Refuses:
		return v.find(slug, o.path, "%s. The database does not open.", detail)
	case KillsNode:
		return v.find("check-start-kills-node", o.path,
			"%s. Opening the database ends the whole node, each time.", detail)
	default:
		f := v.find("check-replay-stops-short", o.path,
			"%s. Every start drops %s, and all that is written later.", detail, span(s.kept, s.end))
		f.TransactionsLost, f.LostFrom, f.LostUntil = s.end-s.kept, behind.from, s.tail.run().Until
		return f
	}
}

// findForeign says which other database the files belong to.
func (v *assessment) findForeign(o obstacle) *Finding {
	const slug = "check-foreign-data"
	if o.snapshot == nil {
		return v.findByContent(slug, o.path, "The beginning of its commitlog sets up another database.")
	}
	identity := v.verify(o.snapshot).Identity
	detail := fmt.Sprintf("Snapshot %d belongs to the database %s", o.snapshot.Transaction, identity)
	for _, other := range v.control.Databases {
		if other.Identity == identity {
			detail += fmt.Sprintf(", which is %s and should be in replica %s", other.Label(), other.Replica)
		}
	}
	return v.find(slug, o.path, "%s.", detail)
}

func headerProblem(g *segment) string {
	if g.header == commitlog.BadTable {
		return "The table that ends this compressed segment is damaged"
	}
	return "The segment does not begin with a commitlog's header"
}

func snapshotProblem(state snapshot.State) string {
	switch state {
	case snapshot.Damaged:
		return "has a file that does not match its hash"
	case snapshot.Unreadable:
		return "has a file that is cut short or does not unpack"
	case snapshot.Missing:
		return "lacks a file that the node can read"
	default:
		return "was never finished"
	}
}
