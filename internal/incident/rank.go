package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sidenote/internal/order"
	"sidenote/patterns"
)

// maxProblems bounds the problems of each kind: known and unknown, the node's and the modules'.
// A flood of one kind then leaves the others alone.
const maxProblems = 500

func (t *Tracker) problemOf(group string) *Problem {
	p := t.problems[group]
	if p == nil {
		if len(t.problems) >= t.pruneAt {
			t.prune()
		}
		p = &Problem{Group: group, Values: map[string]Tally{}, conditions: map[string]*condition{}}
		t.problems[group] = p
	}
	return p
}

// prune drops the least of each kind, and gives the rest, worst first.
func (t *Tracker) prune() []*Problem {
	type kind struct{ known, inModule bool }
	kept := map[kind]int{}
	maps.DeleteFunc(t.problems, func(group string, p *Problem) bool { return p.Count == 0 && !t.shown[group] })
	logged := slices.DeleteFunc(slices.Collect(maps.Values(t.problems)), func(p *Problem) bool { return p.Count == 0 })
	slices.SortFunc(logged, worstFirst)
	logged = slices.DeleteFunc(logged, func(p *Problem) bool {
		its := kind{p.example.Slug != "", p.example.InModule}
		if kept[its]++; kept[its] <= maxProblems || t.shown[p.Group] {
			return false
		}
		t.account.Unlisted += p.Count
		t.account.times[p.Severity].merge(p.times)
		delete(t.problems, p.Group)
		return true
	})
	t.pruneAt = len(t.problems) + 3*maxProblems
	return logged
}

// ranked gives the problems worst first, with those of one publish together at the place of their worst.
func (t *Tracker) ranked() (ranked []*Problem) {
	sorted := t.prune()
	for i, p := range sorted {
		if p == nil {
			continue
		}
		ranked = append(ranked, p)
		for j := i + 1; j < len(sorted) && p.causingPublish() != nil; j++ {
			if other := sorted[j]; other != nil && other.causingPublish() == p.causingPublish() &&
				other.State == p.State {
				ranked, sorted[j] = append(ranked, other), nil
			}
		}
	}
	return ranked
}

// worstFirst puts first what keeps the node down now, and last what is over.
func worstFirst(a, b *Problem) int {
	byEnd, byTime := 0, a.First.At().Compare(b.First.At()) // a cause comes before its effects
	if a.keepsNodeDown && b.keepsNodeDown {
		byEnd = compareEnds(a, b)
	}
	if a.fatal > 0 {
		byTime = b.Last.At().Compare(a.Last.At())
	}
	return cmp.Or(
		order.Bools(a.State == Over, b.State == Over),
		order.Bools(b.keepsNodeDown, a.keepsNodeDown), byEnd,
		order.Bools(a.isRefusal(), b.isRefusal()),
		cmp.Compare(b.Severity, a.Severity),
		order.Bools(b.isFullDisk(), a.isFullDisk()), // which causes other faults, and hinders their repair
		order.Bools(len(b.conditions) > 0, len(a.conditions) > 0),
		order.Bools(b.fatal > 0, a.fatal > 0),
		order.Bools(b.State == Ongoing, a.State == Ongoing),
		cmp.Compare(b.Count, a.Count), byTime,
		strings.Compare(a.example.Slug, b.example.Slug), strings.Compare(a.Group, b.Group),
	)
}

// compareEnds puts the latest end of the node first. Of several entries about one
// end, the node's own words come first, and else the earliest: the rest follow from it.
func compareEnds(a, b *Problem) int {
	x, y := a.example, b.example
	oneEnd := x.timed && y.timed && x.at.Sub(y.at).Abs() <= aftermath || !x.timed || !y.timed
	if oneEnd && (a.fatal == 0 || b.fatal == 0) {
		return cmp.Or(order.Bools(b.fatal > 0, a.fatal > 0), x.at.Compare(y.at))
	}
	return cmp.Or(y.at.Compare(x.at), strings.Compare(x.log.name, y.log.name), cmp.Compare(y.offset, x.offset))
}

func (p *Problem) isFullDisk() bool { return p.example.Fault == diskFull && len(p.conditions) > 0 }

func (p *Problem) isRefusal() bool { return p.example.IsRefusal() && p.Severity < patterns.Critical }

// causingPublish gives the publish that began the problem, or the last of those that each set it off anew.
func (p *Problem) causingPublish() *Moment {
	if p.afterPublish < p.Count {
		return p.began
	}
	return p.publish
}
