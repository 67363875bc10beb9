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
		if p.complete() && p.result.kept > best {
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
	if p := r.newPlan(methodBlank); p.complete() && p.blanked > 0 && p.result.kept > best && !p.result.breaksSequence {
		p.summary = fmt.Sprintf("Empty the %s that cannot be read, and keep the rest, up to transaction %d. "+
			"This can fail: if a later transaction changes a row that one of them wrote, the database does not open, "+
			"and you copy the old files back. If it opens, check your data.",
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

// offerDropped offers to go back to the transactions that an earlier start dropped.
func (r *replica) offerDropped(f *Finding, now *start, at runEnd, fork uint64) {
	if !r.wantsRecoveries() {
		return
	}
	p := r.newPlan(methodMend)
	p.dropFrom(fork)
	p.dropSnapshots(func(s *storedSnapshot) bool { return s.Transaction >= fork })
	p.mendFrom(at, math.MaxUint64)
	if p.complete() && p.result.kept > fork {
		var loss string
		if now.end > fork {
			loss = fmt.Sprintf(", and loses the %s written since", text.Count(now.end-fork, "transaction"))
		}
		p.summary = fmt.Sprintf("Go back to the dropped transactions. This keeps them, up to transaction %d%s.",
			p.result.kept-1, loss)
		r.offer(f, p)
	}
}

// offerMend offers to repair a segment that the start does not need.
func (r *replica) offerMend(f *Finding, now *start, from runEnd) {
	if !r.wantsRecoveries() || now.outcome != Starts {
		return
	}
	p, g := r.newPlan(methodMend), from.segment
	limit := min(limitOf(g, now.segments), now.end)
	changed := g.header != commitlog.HeaderSound && p.mendHeader(g, from.runs) || p.mendFrom(from, limit)
	if !changed {
		return
	}
	mended := p.view.probe(p.view.segments[slices.Index(r.segments, g)])
	p.result, p.summary = p.view.predict(), p.action()+" This loses nothing."
	if mended.header == commitlog.HeaderSound && survivorsIn(p.view.runs(mended, mended.beginning())).count > 0 &&
		p.result.outcome == Starts && p.result.kept >= now.kept {
		r.offer(f, p)
	}
}

// offer adds plans to a finding, as commands.
func (r *replica) offer(f *Finding, plans ...*plan) {
	if !r.wantsRecoveries() {
		return
	}
	for _, p := range plans {
		var last *uint64
		if p.result != nil {
			last = new(p.result.kept - 1)
		}
		r.fail(f.offer(r.script(p), p.method, p.summary, last))
	}
}
