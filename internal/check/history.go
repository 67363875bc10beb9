package check

import (
	"fmt"
	"slices"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/text"
)

// judgeHistory looks for losses that have already happened, and for damage that the next start does not meet.
func (v *assessment) judgeHistory(s *start) {
	// If the next start has a finding already, the same loss must not be reported twice.
	earlier := v.found.Findings
	startReported := len(earlier) > 0 && earlier[0].Slug != TornWrite && earlier[0].Slug != StubKept
	for _, g := range v.recent(s.segments) {
		if g != s.obstacle.segment {
			v.unlessReadFails(func() { v.judgeSegment(s, g, startReported) })
		}
	}
	v.unlessReadFails(func() { v.findLeftovers(s, startReported) })
	v.unlessReadFails(func() { v.findDisplacedAndDropped(s) })
	v.unlessReadFails(func() { v.findDiscarded(s, startReported) })
	v.unlessReadFails(func() { v.findEmptied(s) })
	// A call that is as new as the changed files shows that the database has opened since the recovery.
	if s.outcome == Starts && s.blankedAt.Sub(s.keptTime) > settling && !v.writing {
		v.find(blankCommits, v.path.Commitlog(), "The next start replays transactions that a recovery has emptied.")
	}
	for _, g := range v.segments {
		if g.scan.Abandoned {
			v.fail(fmt.Errorf("%s: it is damaged in so many places that the search for sound commits gave up", g.Path))
		}
	}
}

// unlessReadFails runs a check, and drops its findings if a read failed meanwhile.
func (v *assessment) unlessReadFails(check func()) {
	findings, failures := len(v.found.Findings), len(v.failures)
	check()
	if len(v.failures) > failures {
		v.found.Findings = v.found.Findings[:findings]
	}
}

// maxOldTail bounds what the default check reads at the end of a segment that the start does not need.
const maxOldTail = 16 << 20

func (v *assessment) judgeSegment(s *start, g *segment, startReported bool) {
	v.probe(g)
	from := g.lastIndexed
	switch {
	case v.isDeep(g.Path):
		from = g.beginning()
	case g.scan.Runs != nil:
		from.Position = g.scan.Runs[0].Start
	case g.length-from.Position > maxOldTail:
		return
	}
	runs := v.runs(g, from)
	// limit is the first transaction that this segment need not hold.
	limit, isLast := s.end, g == s.tail.segment
	if !isLast {
		limit = limitOf(g, s.segments)
	}
	if !isLast && v.findOverlap(s, g, runs, limit) {
		return
	}
	if reported := isLast && startReported && g.lastClaimed.Transaction <= survivorsIn(runs).next; !reported {
		v.findIndexBeyond(g, limit, isLast)
	}
	damage := slices.IndexFunc(runs, func(run commitlog.Run) bool {
		return run.Next < limit && run.Stop != commitlog.Jump
	})
	switch {
	case !s.succeeds() && (s.snapshot == nil || limit > s.snapshot.Transaction+1): // the start has the finding
	case g.header != commitlog.HeaderSound:
		v.offerMend(v.find(HistoryDamaged, g.Path, "%s.", headerProblem(g)), s, runEnd{g, runs})
	case damage >= 0 && runEnd{g, runs[damage:]}.broken():
		v.offerMend(v.find(HistoryDamaged, g.Path, "%s.", runEnd{g, runs[damage:]}.describe()), s, runEnd{g, runs})
	case damage >= 0:
		v.find(HistoryDamaged, g.Path, "No segment after this one holds %s.", span(runs[damage].Next, limit))
	}
}

// findOverlap looks for transactions whose numbers the next segment has used again.
func (v *assessment) findOverlap(s *start, g *segment, runs []commitlog.Run, limit uint64) bool {
	fork := slices.IndexFunc(runs, func(run commitlog.Run) bool { return run.Next >= limit })
	if fork < 0 {
		return false
	}
	p := runEnd{g, runs[fork:]}
	behind := v.survivorsAfter(p)
	next := max(behind.next, p.run().Next)
	if next <= limit {
		return false
	}
	f := v.find(SegmentsOverlap, g.Path, "An earlier start dropped %s, and the next segment uses their numbers again.",
		span(limit, next))
	if p.broken() {
		f.Detail = p.describe() + ". " + f.Detail
	}
	if behind.count > 0 {
		f.Detail += fmt.Sprintf(" This segment still holds %s.", behind)
	}
	f.TransactionsLost, f.LostFrom, f.LostUntil = next-limit, behind.from, behind.until
	v.offerDropped(f, s, p, limit)
	if s.end-min(limit, s.end) > f.TransactionsLost {
		f.Commands = nil // going back would lose more than it gains, so it is only listed
	}
	return true
}

// findIndexBeyond looks for an index entry of a transaction that the log no longer has.
func (v *assessment) findIndexBeyond(g *segment, limit uint64, isLast bool) {
	// A killed node loses what is in its write buffer.
	const writeBuffer = 8 << 10
	claim := g.lastClaimed
	if claim.Transaction < max(limit, 1) || isLast && v.writing {
		return
	}
	slug := "check-index-beyond-log"
	// Which release wrote an older segment is not known.
	mayBeUnsynced := !isLast || !release(v.live.Node.Version).has(indexesAfterSync)
	if mayBeUnsynced && claim.Position <= g.length+writeBuffer {
		slug = "check-index-ahead-of-sync"
	}
	f := v.find(slug, g.IndexPath(), "The index lists transaction %d at byte %s, but the segment has none from %d on.",
		claim.Transaction, text.Number(claim.Position), limit)
	f.TransactionsLost = claim.Transaction + 1 - limit
}

// findLeftovers looks for traces of later segments: an index without its segment, or an empty segment beyond
// the end of the log.
func (v *assessment) findLeftovers(s *start, startReported bool) {
	if startReported && (s.outcome != Starts || v.found.Findings[0].Slug == segmentDisplaced) || v.writing {
		return
	}
	for _, g := range slices.Backward(v.listing.Gone) {
		index, err := g.ReadIndex()
		v.fail(err)
		last := max(g.First, lastPlausible(commitlog.Entry{Transaction: g.First}, index).Transaction)
		if g.First >= s.end || g.First > s.tail.segment.First {
			f := v.find("check-index-beyond-log", g.IndexPath(),
				"The segment that began with transaction %d is gone, and its index is left.", g.First)
			f.TransactionsLost = last + 1 - min(g.First, s.end)
			return
		}
	}
	if last := v.segments[len(v.segments)-1]; last.First > s.end && !startReported {
		f := v.find("check-index-beyond-log", last.Path,
			"This empty segment follows transaction %d, but the commitlog ends with %d.",
			last.First-1, s.end-1)
		f.TransactionsLost = last.First - s.end
	}
}

// findDiscarded looks for a sound snapshot that a start has marked invalid, because the log ended before it.
func (v *assessment) findDiscarded(s *start, startReported bool) {
	// A node that takes a snapshot of the same transaction again marks the earlier snapshot invalid.
	discarded := v.newestSound(0, func(c *storedSnapshot) bool {
		return !c.Invalid || slices.ContainsFunc(v.snapshots, func(other *storedSnapshot) bool {
			return other.Transaction == c.Transaction && !other.Invalid
		})
	})
	if all := v.found.Findings; discarded == nil || len(all) > 0 && all[len(all)-1].Slug == SegmentsOverlap {
		return
	}
	f := v.find("check-snapshot-discarded", discarded.Path, "Snapshot %d is sound, but an earlier start "+
		"marked it invalid: the commitlog ended before it then.", discarded.Transaction)
	if !startReported {
		v.offer(f, v.fromSnapshot(s, discarded))
	}
	if discarded.Transaction >= s.end {
		f.TransactionsLost = discarded.Transaction + 1 - s.end
	} else {
		f.Commands = nil // the present log has got further, so going back is only listed
	}
}
