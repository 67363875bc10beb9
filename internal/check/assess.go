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
	if !s.obstacle.barsAccess() && (v.findPartialCopy() || v.findDisplaced(s)) {
		return
	}
	var f *Finding
	switch {
	case s.obstacle.slug != "":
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
		f.needsStop = !s.obstacle.barsAccess()
		v.offer(f, v.recoveries(s)...)
	} else if s.tail.broken() || s.tail.run().Stop == commitlog.Stub {
		v.findTornWrite(s)
	}
}

func (v *assessment) findEmptyStart(s *start) *Finding {
	f := v.find("check-starts-empty", v.path.Commitlog(), "Its commitlog holds none of its tables, so it starts "+
		"with no rows and the first module that was ever published to it.")
	if s.kept > 0 {
		v.doubt(f)
	}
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
func (p runEnd) describe() string {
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
			s.tail.describe(), s.kept-1, span(s.end, behind.next))
		if behind.count > 0 {
			var call string
			v.read(s.tail.segment, func(file *commitlog.File) {
				if reducer, _ := file.Call(s.tail.runs[1].Head); reducer != "" {
					call = fmt.Sprintf(", the first a call of %q", reducer)
				}
			})
			f.Detail += fmt.Sprintf(" Among them: %s%s.", behind, call)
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
		p := v.newPlan(methodMend)
		p.change(last, commitlog.Edit{CutFrom: run.End, CutTo: last.Size}, true)
		p.result, p.summary = s, p.action()+" This loses nothing."
		f := v.find(StubKept, last.Path, "It ends with %s of an unfinished commit, which %s does not remove.", size,
			v.release)
		v.offer(f, p)
		return
	}
	v.find(TornWrite, last.Path, "After transaction %d come %s that hold no sound commit.", s.end-1, size)
}

func (v *assessment) findObstacle(s *start) *Finding {
	o := s.obstacle
	if o.detail == "" {
		return v.findInLog(s)
	}
	f := v.find(o.slug, o.path, "%s", o.detail)
	switch {
	case o.slug == otherOwner, o.slug == foreignData && o.snapshot == nil:
		v.doubt(f)
	case o.slug == invalidNameTaken:
		if ahead := v.snapshotAhead(s); ahead != nil {
			f.Detail += fmt.Sprintf(" Freeing it is not enough: the start would then drop %s, "+
				"which a sound snapshot holds.", span(s.end, ahead.Transaction+1))
		}
	}
	return f
}

func (v *assessment) findInLog(s *start) *Finding {
	o := s.obstacle
	var detail string
	var behind survivors
	switch o.slug {
	case badHeader:
		detail = headerProblem(o.segment)
	case missingHistory:
		detail = "Neither a segment nor a usable snapshot holds " + span(s.kept, o.segment.First)
		if locked := v.soundButLocked(o.segment.First - 1); locked != nil {
			detail += fmt.Sprintf(". Snapshot %d does, but the node passes over it: it was left locked", locked.Transaction)
		}
	case outOfOrder:
		detail = o.describe()
	case noFirstCommit:
		detail, behind = o.describe()+", and is the first of the last segment", survivorsIn(o.runs[1:])
	default:
		detail, behind = o.describe(), survivorsIn(o.runs[1:])
	}
	if behind.count > 0 {
		detail += fmt.Sprintf(". Behind it in this segment: %s", behind)
	}
	switch s.outcome {
	case Refuses:
		return v.find(o.slug, o.path, "%s. The database does not open.", detail)
	case KillsNode:
		return v.find("check-start-kills-node", o.path, "%s. %s", detail, killsNode)
	default:
		f := v.find("check-replay-stops-short", o.path,
			"%s. Every start drops %s, and all that is written later.", detail, span(s.kept, s.end))
		f.TransactionsLost, f.LostFrom, f.LostUntil = s.end-s.kept, behind.from, s.tail.run().Until
		return f
	}
}

func headerProblem(g *segment) string {
	if g.header == commitlog.BadTable {
		return "The table that ends this compressed segment is damaged"
	}
	return "The segment does not begin with a commitlog's header"
}

var snapshotProblems = map[snapshot.State]string{
	snapshot.Damaged:    "has a file that does not match its hash",
	snapshot.Unreadable: "has a file that is cut short or does not unpack",
	snapshot.Missing:    "lacks a file that the node can read",
	snapshot.Unfinished: "was never finished",
}
