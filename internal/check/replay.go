package check

import (
	"slices"
	"sort"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/order"
)

// A replayer simulates how the node reads the log. At a bad commit the node goes on
// with the next segment, and fails only if anything at all can be read after the error.
type replayer struct {
	*replica
	*start
	// started is set once a transaction was applied, and previous is the last commit that was applied.
	started  bool
	previous commitlog.Commit
	// failed is the last bad commit, unless a sound commit came after it.
	failed runEnd
}

func (r *replica) replay(s *start) {
	first := sort.Search(len(s.segments), func(i int) bool { return s.segments[i].First > s.kept })
	if first == 0 && s.end > 0 {
		s.obstacle = obstacleAt(missingHistory, runEnd{segment: s.segments[0]})
	}
	if first == 0 || s.newSegment && s.kept >= s.end {
		return
	}
	p := replayer{replica: r, start: s}
	for _, segment := range s.segments[first-1:] {
		if !p.readSegment(segment) {
			return
		}
	}
	if p.failed.segment == nil {
		return
	}
	run, inLast := p.failed.run(), p.failed.segment == s.tail.segment
	readsOn := run.Stop == commitlog.Mismatch && p.failed.segment.length-run.Claimed.End() >= commitlog.CommitHeaderSize
	if inLast && !s.newSegment && readsOn {
		s.refuseAt(badCommit, p.failed)
	} else if s.kept < s.end {
		s.obstacle = obstacleAt(badCommit, p.failed)
	}
}

// readSegment reports whether the replay goes on.
func (p *replayer) readSegment(g *segment) bool {
	if !p.mayRead(p.start, g) {
		return false
	}
	if p.probe(g).header != commitlog.HeaderSound {
		p.obstacle = obstacleAt(badHeader, runEnd{g, p.runs(g, g.beginning())})
		if g != p.tail.segment && limitOf(g, p.start.segments) < p.end {
			p.outcome = Refuses
		}
		return false
	}
	from := g.beginning()
	if !p.started {
		from = p.seek(g, p.kept)
	}
	runs := p.runs(g, from)
	for i, run := range runs {
		if run.End > run.Start && !p.apply(g, run) {
			p.stopAt(g, runs, i)
			return false
		}
		if !p.blankedAt.IsZero() && !p.breaksSequence && p.has(logsEachSequenceValue) {
			p.read(g, func(file *commitlog.File) { // a sequence's row has its name, and each such name ends alike
				from := max(run.Start, run.AfterBlank.Position)
				p.breaksSequence = file.Holds([]byte("_seq"), from, run.End)
			})
		}
		if here := (runEnd{g, runs[i:]}); here.broken() {
			p.failed = here
		}
		if run.Stop != commitlog.Jump {
			break
		}
	}
	return true
}

// apply replays a run, and reports whether it begins with the expected transaction.
func (p *replayer) apply(g *segment, run commitlog.Run) bool {
	repeats := run.First == p.previous.First && run.Head.Checksum == p.previous.Checksum
	switch {
	case !p.started && run.Next <= p.kept:
	case !p.started && run.First <= p.kept, p.started && (run.First == p.kept || repeats):
		if !p.started || !run.Until.IsZero() {
			p.keptTime = run.Until
		}
		if run.AfterBlank.Transaction > p.kept {
			p.blankedAt = order.Later(p.blankedAt, g.Modified)
		}
		p.started, p.previous, p.kept = true, run.Tail, run.Next
	default:
		return false
	}
	p.failed = runEnd{}
	return true
}

// stopAt ends the replay at a run that is out of order.
func (p *replayer) stopAt(g *segment, runs []commitlog.Run, i int) {
	run := runs[i]
	switch {
	case p.failed.segment != nil:
		p.obstacle = obstacleAt(badCommit, p.failed)
	case i > 0:
		p.obstacle = obstacleAt(outOfOrder, runEnd{g, runs[i-1:]})
	case run.First > p.kept:
		p.obstacle = obstacleAt(missingHistory, runEnd{segment: g})
	default:
		empty := commitlog.Run{
			Start: run.Start, End: run.Start, First: p.kept, Next: p.kept, Stop: commitlog.Jump, Claimed: run.Head,
		}
		p.obstacle = obstacleAt(outOfOrder, runEnd{g, slices.Concat([]commitlog.Run{empty}, runs)})
	}
	nothingFollows := run.Head == run.Tail && run.Next == p.end && g == p.tail.segment && !p.tail.broken()
	if !p.started || !nothingFollows {
		p.outcome = Refuses
	}
}
