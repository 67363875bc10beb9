package check

import (
	"cmp"
	"fmt"
	"slices"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/text"
)

func (r *replica) wantsRecoveries() bool { return !r.NoRecoveries && r.releaseKnown }

// recoveries gives the plans that do better than the next start, best first.
// Blanking keeps most, but comes last, since only a start shows whether it works.
func (r *replica) recoveries(now *start) (plans []*plan) {
	if !r.wantsRecoveries() || now.obstacle.kind.sparesData() {
		return nil
	}
	best, reach := uint64(0), r.reach(now)
	if now.outcome == Starts && now.obstacle.kind == noObstacle {
		best = now.kept
	}
	nothing := best
	for _, method := range []string{methodMend, methodCut} {
		if p := r.newPlan(method).complete(); p != nil && p.result.kept > best {
			plans, best = append(plans, p), p.result.kept
			p.summary = p.action() + " " + outlook(best, reach)
			break
		}
	}
	for _, candidate := range slices.Backward(r.snapshots) {
		if candidate.Transaction >= max(best, 1) && !candidate.Locked && r.isOwnAndSound(candidate) {
			plans = append(plans, r.fromSnapshot(now, candidate))
			break
		}
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return cmp.Compare(b.result.kept, a.result.kept) })
	if len(plans) > 0 {
		best = plans[0].result.kept
	}
	if best >= reach {
		return plans
	}
	if p := r.newPlan(methodBlank).complete(); p != nil && p.blanked > 0 && p.result.kept > max(best, nothing) {
		p.summary = fmt.Sprintf("Empty the %s that cannot be read, and keep the rest, up to transaction %d. "+
			"This can fail: if a later transaction changes a row that one of them wrote, the database does not open, "+
			"and you copy the backup's files back. If it opens, check your data.",
			text.Count(p.blanked, "transaction"), p.result.kept-1)
		plans = append(plans, p)
	}
	return plans
}

// reach is the transaction after the last one that the last segment still holds.
func (r *replica) reach(s *start) uint64 {
	if s.tail.segment == nil {
		return 0
	}
	reach := max(s.end, r.behind(s.tail).next)
	if s.obstacle.kind == noFirstCommit {
		reach = max(reach, s.end+1)
	}
	return reach
}

func (p *plan) action() string {
	switch {
	case p.method == methodCut && p.patches > 0:
		return "Restore the bytes that can be worked out, and end the commitlog before the remaining damage."
	case p.method == methodCut:
		return "End the commitlog before the damage."
	case p.patches > 0:
		return "Put the damaged bytes back as they were. The commits' own checksums confirm them."
	case slices.ContainsFunc(p.view.segments, func(g *segment) bool { return !g.edit.IsZero() }):
		return "Take out the bytes that hold no transaction of their own."
	default:
		p.method = methodSetAside
		return "Set the snapshot aside, and replay the commitlog."
	}
}

// outlook says what is kept and lost, if the start gets up to one transaction and the files up to another.
func outlook(kept, reach uint64) string {
	if kept >= reach {
		return fmt.Sprintf("This keeps all that the commitlog has, up to transaction %d.", kept-1)
	}
	return fmt.Sprintf("This keeps all up to transaction %d, and loses %s.", kept-1, span(kept, reach))
}

// fromSnapshot founds a new log on a snapshot. The node wants a commit with the snapshot's number there.
func (r *replica) fromSnapshot(now *start, s *storedSnapshot) *plan {
	p := r.newPlan(methodSnapshot)
	p.dropFrom(0)
	p.dropSnapshots(func(other *storedSnapshot) bool {
		return other != s && (other.Invalid || other.Transaction >= s.Transaction)
	})
	p.revive, p.result = s, &start{kept: s.Transaction + 1}
	p.summary = fmt.Sprintf("Start from snapshot %d, with a new commitlog. This keeps all up to transaction %[1]d, "+
		"and loses all that came later.", s.Transaction)
	if s.Invalid && now.end > 0 {
		p.summary += " That includes all that was written since the start that marked the snapshot invalid."
	}
	return p
}

// switchHistory goes back to the transactions that an earlier start dropped at a place.
func (r *replica) switchHistory(now *start, at place, fork uint64) []*plan {
	if !r.wantsRecoveries() {
		return nil
	}
	p := r.newPlan(methodMend)
	p.dropFrom(fork)
	p.dropSnapshots(func(s *storedSnapshot) bool { return s.Transaction >= fork })
	p.mendFrom(at, ^uint64(0))
	if p.complete() == nil || p.result.kept <= fork {
		return nil
	}
	p.summary = fmt.Sprintf("Go back to the dropped transactions. This keeps them, up to transaction %d",
		p.result.kept-1)
	if now.end > fork {
		p.summary += fmt.Sprintf(", and loses the %s written since", text.Count(now.end-fork, "transaction"))
	}
	p.summary += "."
	return []*plan{p}
}

// mendOld repairs a segment that the start does not need.
func (r *replica) mendOld(now *start, g *segment, runs []commitlog.Run) []*plan {
	if !r.wantsRecoveries() || now.outcome != Starts {
		return nil
	}
	p, limit := r.newPlan(methodMend), min(now.limitOf(g), now.end)
	changed := g.header != commitlog.HeaderSound && p.mendHeader(g, runs) || p.mendFrom(place{g, runs}, limit)
	if !changed {
		return nil
	}
	mended := p.view.probe(p.view.segments[slices.Index(r.segments, g)])
	p.result = p.view.predict()
	if mended.header != commitlog.HeaderSound || survivorsIn(p.view.runs(mended, mended.beginning())).count == 0 ||
		p.result.outcome != Starts || p.result.kept < now.kept {
		return nil
	}
	p.summary = p.action() + " This loses nothing."
	return []*plan{p}
}

// cutStub removes the start of a torn commit, behind which older releases would go on writing.
func (r *replica) cutStub(now *start) []*plan {
	p := r.newPlan(methodMend)
	p.change(now.tail.segment, nil, now.tail.run().End, now.tail.segment.Size, true)
	p.result, p.summary = now, p.action()+" This loses nothing."
	return []*plan{p}
}

// offer adds plans to a finding, as commands.
func (r *replica) offer(f *Finding, plans []*plan) {
	if !r.wantsRecoveries() {
		return
	}
	for _, p := range plans {
		commands, err := r.commands(p)
		if err != nil {
			r.fail(err)
			continue
		}
		addRecovery(f, Recovery{
			Method: p.method, Summary: p.summary, LastTransaction: new(p.result.kept - 1), Commands: commands,
		})
	}
}

func addRecovery(f *Finding, recovery Recovery) {
	if recovery.Commands != nil {
		f.Recoveries = append(f.Recoveries, recovery)
		f.Commands = f.Recoveries[0].Commands
	}
}
