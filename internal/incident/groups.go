package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

// So many known problems, and so many unknown ones, are listed.
const maxGroups = 500

// groups holds the problems so far, by [annotator.Event.Group]. When there are too many, the least go.
type groups struct {
	byKey    map[string]*group
	unlisted int64
}

// A group is a problem while it is being counted.
type group struct {
	example     *entry // the latest of the most telling
	latest      *entry
	template    string
	severity    patterns.Severity
	count       int64
	first, last When
	times       histogram

	hosts, databases, reducers, echoes tally
	values                             map[string]*tally

	fatal, afterPublish int64
	// began is the publish that set off the first entry, and publish the last that set one off.
	began, publish, crash *Moment
	damages               [newDamage + 1]int64
	// endedAt is the time of sidenote's own event which said that it is over.
	endedAt time.Time

	// These are set at the end.
	finding *Finding
	state   State
	since   When
}

func (gs *groups) of(key string) *group {
	g := gs.byKey[key]
	if g == nil {
		if len(gs.byKey) >= 4*maxGroups {
			gs.prune()
		}
		g = &group{}
		gs.byKey[key] = g
	}
	return g
}

func (gs *groups) addEcho(e *entry) {
	if e.echoOf == nil {
		return
	}
	original := e.original()
	if g := gs.byKey[original.group]; g != nil && e.name() != original.name() {
		g.echoes.add(e.name())
	}
}

// detach lets the groups outlast a batch.
func (gs *groups) detach() {
	for _, g := range gs.byKey {
		g.example, g.latest = g.example.detached(), g.latest.detached()
	}
}

// addFinding confirms the problem that the logs tell of, or else adds one.
func (gs *groups) addFinding(f *Finding) {
	g := gs.of(f.Group())
	if g.count == 0 {
		e := f.Event()
		e.Time = time.Time{} // the files do not say since when
		g.add(newEntry(&e))
	}
	if g.finding == nil || f.Severity > g.finding.Severity {
		g.finding, g.severity = f, max(g.severity, f.Severity)
	}
}

// prune keeps known and unknown problems apart, so that a flood of one kind leaves the other alone.
func (gs *groups) prune() []*group {
	kept := map[bool]int{}
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(gs.byKey), worstFirst), func(g *group) bool {
		known := g.example.Fingerprint == "" && !g.example.InModule
		kept[known]++
		if kept[known] <= maxGroups {
			return false
		}
		gs.unlisted += g.count
		delete(gs.byKey, g.example.group)
		return true
	})
}

// ranked gives the groups worst first, with those of one publish together at the place of their worst.
func (gs *groups) ranked(t *timeline, look *Look) (ranked []*group) {
	for _, g := range gs.byKey {
		g.judge(t, look)
	}
	sorted := gs.prune()
	for i, g := range sorted {
		if g == nil {
			continue
		}
		ranked = append(ranked, g)
		for j := i + 1; j < len(sorted) && g.causingPublish() != nil; j++ {
			if other := sorted[j]; other != nil && other.causingPublish() == g.causingPublish() &&
				other.state == g.state {
				ranked, sorted[j] = append(ranked, other), nil
			}
		}
	}
	return ranked
}

// worstFirst puts first what keeps the node down now, and last what is over.
func worstFirst(a, b *group) int {
	x, y := a.example, b.example
	byEnd, byTime := 0, a.first.At().Compare(b.first.At()) // a cause comes before its effects
	if a.keepsNodeDown() && b.keepsNodeDown() {
		byEnd = compareEnds(a, b)
	}
	if a.fatal > 0 {
		byTime = b.last.At().Compare(a.last.At())
	}
	return cmp.Or(
		order.Bools(a.state == Over, b.state == Over),
		order.Bools(b.keepsNodeDown(), a.keepsNodeDown()), byEnd,
		order.Bools(a.isRefusal(), b.isRefusal()),
		cmp.Compare(b.severity, a.severity),
		order.Bools(b.finding != nil, a.finding != nil),
		order.Bools(b.fatal > 0, a.fatal > 0),
		order.Bools(b.state == Ongoing, a.state == Ongoing),
		cmp.Compare(b.count, a.count), byTime,
		strings.Compare(x.Slug, y.Slug), strings.Compare(x.group, y.group),
	)
}

// compareEnds puts the latest end of the node first. Of several entries about one
// end, the node's own words come first, and else the earliest: the rest follow from it.
func compareEnds(a, b *group) int {
	x, y := a.example, b.example
	oneEnd := x.timed && y.timed && x.at.Sub(y.at).Abs() <= aftermath || !x.timed || !y.timed
	if oneEnd && (a.fatal == 0 || b.fatal == 0) {
		return cmp.Or(order.Bools(b.fatal > 0, a.fatal > 0), x.at.Compare(y.at))
	}
	return cmp.Or(y.at.Compare(x.at), strings.Compare(x.log.name, y.log.name), cmp.Compare(y.offset, x.offset))
}

// keepsNodeDown reports whether the problem ended the node, and nothing shows that it has been up since.
func (g *group) keepsNodeDown() bool { return IsOutage(&g.example.Event) && g.state != Over }

func (g *group) isRefusal() bool { return g.example.IsRefusal() && g.severity < patterns.Critical }

// causingPublish gives the publish that began the problem, or the last of those that each set it off anew.
func (g *group) causingPublish() *Moment {
	if g.afterPublish < g.count {
		return g.began
	}
	return g.publish
}

// isBetterExample prefers an entry that ended the node, then a more severe one, then a later one.
func (e *entry) isBetterExample(than *entry) bool {
	return cmp.Or(order.Bools(IsFatal(e.Milestone), IsFatal(than.Milestone)),
		cmp.Compare(e.Severity, than.Severity), e.at.Compare(than.at)) >= 0
}

func (g *group) add(e *entry) {
	if g.count == 0 || e.isBetterExample(g.example) {
		g.example = e
	}
	if g.count == 0 {
		g.template = e.Template
	}
	g.template = mergeTemplates(g.template, e.Template)
	if IsFatal(e.Milestone) {
		g.fatal++
	}
	byPublish := e.trigger != nil && e.trigger.Kind == annotator.Publish
	if !e.at.IsZero() && (g.first.At().IsZero() || e.at.Before(g.first.At())) {
		g.first, g.began = e.when(), nil
		if byPublish {
			g.began = e.trigger
		}
	}
	if g.count == 0 || !e.at.Before(g.last.At()) {
		g.last, g.latest = e.when(), e
	}
	if byPublish {
		g.afterPublish, g.publish = g.afterPublish+1, e.trigger
	} else if e.trigger != nil {
		g.crash = e.trigger
	}
	g.count++
	g.damages[e.damage]++
	g.severity = max(g.severity, e.Severity)
	g.times.add(e.at)
	g.tally(e)
}

// tally counts whom an entry concerns, and its values.
func (g *group) tally(e *entry) {
	g.hosts.add(e.log.host)
	g.reducers.add(e.reducer)
	g.databases.add(e.database)
	if e.database == "" && e.Replica != "" {
		g.databases.add("replica " + e.Replica)
	}
	for _, c := range e.captures {
		if g.values == nil {
			g.values = map[string]*tally{}
		}
		values := g.values[c.Name]
		if values == nil && len(g.values) < maxItems {
			values = &tally{}
			g.values[strings.Clone(c.Name)] = values
		}
		if values != nil {
			values.add(c.Value)
		}
	}
}
