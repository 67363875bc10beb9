package check

import (
	"fmt"
	"math"
	"slices"

	"sidenote/internal/node/commitlog"
	"sidenote/internal/text"
)

func (r *replica) wantsRecoveries() bool { return !r.NoRecoveries && r.standing() != unknownRelease }

// recoveries gives the plans that do better than the next start, best first.
// Blanking keeps most, but comes last, since only a start shows whether it works.
func (r *replica) recoveries(now *start) (plans []*plan) {
	if !r.wantsRecoveries() || now.obstacle.needsNoRecovery() {
		return nil
	}
	best, held := uint64(0), r.heldEnd(now)
	if now.succeeds() {
		best = now.kept
	}
	candidates := []*plan{r.newPlan(methodMend)}
	if locked := r.soundButLocked(0); locked != nil {
		unlocking := r.newPlan(methodSetAside)
		unlocking.unlock(locked)
		candidates = append(candidates, unlocking)
	}
	for _, p := range append(candidates, r.newPlan(methodCut)) {
		if p.complete() != nil && p.result.kept > best {
			plans, best = append(plans, p), p.result.kept
			p.summary = p.action() + " " + keptAndLost(best, held)
			break
		}
	}
	if newer := r.newestSound(best, func(s *storedSnapshot) bool { return s.Locked }); newer != nil {
		plans, best = slices.Insert(plans, 0, r.fromSnapshot(now, newer)), newer.Transaction+1
	}
	if best >= held || r.standing() == laterRelease { // whether blanking works rests on what transactions hold
		return plans
	}
	if p := r.newPlan(methodBlank).complete(); p != nil && p.blanked > 0 && p.result.kept > best &&
		!p.result.breaksSequence {
		p.summary = fmt.Sprintf("Empty the %s that cannot be read, and keep the rest, up to transaction %d. "+
			"This can fail: if a later transaction changes a row that one of them wrote, the database does not open, "+
			"and you copy the backup's files back. If it opens, check your data.",
			text.Count(p.blanked, "transaction"), p.result.kept-1)
		plans = append(plans, p)
	}
	return plans
}

// heldEnd is the transaction after the last that the last segment still holds, even behind damage.
func (r *replica) heldEnd(s *start) uint64 {
	if s.tail.segment == nil {
		return 0
	}
	held := max(s.end, r.survivorsAfter(s.tail).next)
	if s.obstacle.slug == noFirstCommit {
		held = max(held, s.end+1)
	}
	return held
}

// action says what a plan does. It corrects the method of a plan that only sets a snapshot aside.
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
	case p.method == methodSetAside:
		return "Set aside the lock that was left on a sound snapshot."
	default:
		p.method = methodSetAside
		return "Set the snapshot aside, and replay the commitlog."
	}
}

// keptAndLost describes a recovery that keeps the transactions before kept, where the files hold those before held.
func keptAndLost(kept, held uint64) string {
	if kept >= held {
		return fmt.Sprintf("This keeps all that the commitlog has, up to transaction %d.", kept-1)
	}
	return fmt.Sprintf("This keeps all up to transaction %d, and loses %s.", kept-1, span(kept, held))
}

// fromSnapshot begins a new log at a snapshot. The node needs that log to hold the snapshot's transaction.
func (r *replica) fromSnapshot(now *start, s *storedSnapshot) *plan {
	p := r.newPlan(methodSnapshot)
	p.dropFrom(0)
	p.dropSnapshots(func(other *storedSnapshot) bool {
		return other != s && (other.Invalid || other.Transaction >= s.Transaction)
	})
	p.base, p.result = s, &start{kept: s.Transaction + 1}
	p.summary = fmt.Sprintf("Start from snapshot %d, with a new commitlog. This keeps all up to transaction %[1]d, "+
		"and loses all that came later.", s.Transaction)
	if s.Invalid && now.end > 0 {
		p.summary += " That includes all that was written since the start that marked the snapshot invalid."
	}
	return p
}

// switchHistory goes back to the transactions that an earlier start dropped.
func (r *replica) switchHistory(now *start, at runEnd, fork uint64) []*plan {
	if !r.wantsRecoveries() {
		return nil
	}
	p := r.newPlan(methodMend)
	p.dropFrom(fork)
	p.dropSnapshots(func(s *storedSnapshot) bool { return s.Transaction >= fork })
	p.mendFrom(at, math.MaxUint64)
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
	p, limit := r.newPlan(methodMend), min(limitOf(g, now.segments), now.end)
	changed := g.header != commitlog.HeaderSound && p.mendHeader(g, runs) || p.mendFrom(runEnd{g, runs}, limit)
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

// cutStub removes the start of a torn commit, because older releases would go on writing after it.
func (r *replica) cutStub(now *start) []*plan {
	p := r.newPlan(methodMend)
	p.change(now.tail.segment, commitlog.Edit{CutFrom: now.tail.run().End, CutTo: now.tail.segment.Size}, true)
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
		r.fail(err)
		recovery := Recovery{Method: p.method, Summary: p.summary, Commands: commands}
		if p.result != nil {
			recovery.LastTransaction = new(p.result.kept - 1)
		}
		addRecovery(f, recovery)
	}
}

// addRecovery leaves out a recovery that has no commands, as after an error or on Windows.
func addRecovery(f *Finding, recovery Recovery) {
	if recovery.Commands != nil {
		f.Recoveries = append(f.Recoveries, recovery)
		f.Commands = f.Recoveries[0].Commands
	}
}
