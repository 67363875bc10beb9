package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/patterns"
)

// So many problems with a fingerprint, and so many without, are listed.
const maxGroups = 500

// groups holds the problems so far. When there are too many, the least go.
type groups struct {
	byKey    map[groupKey]*group
	unlisted int64
}

// A group is a problem while it is being counted.
type group struct {
	example              entry // the latest, or the latest that was fatal
	severity             patterns.Severity
	count                int64
	first, last          When
	times                histogram
	hosts, databases     tally
	reducers, echoes     tally
	values               map[string]*tally
	fatal, afterPublish  int64
	publish, crash, upAt *Moment
	damages              [newDamage + 1]int64
	keepsNodeDown        bool // fatal, and the node has not been up since
}

func (gs *groups) add(e *entry) {
	g := gs.byKey[e.key]
	if g == nil {
		if len(gs.byKey) >= 4*maxGroups {
			gs.prune()
		}
		g = &group{}
		gs.byKey[e.key] = g
	}
	g.add(e)
}

func (gs *groups) addEcho(e *entry) {
	if original := e.original(); original.key != e.key && gs.byKey[original.key] != nil {
		gs.byKey[original.key].echoes.add(e.name())
	}
}

// prune keeps known and unknown problems apart, so that a flood of one kind leaves the other alone.
func (gs *groups) prune() []*group {
	kept := map[bool]int{}
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(gs.byKey), worstFirst), func(g *group) bool {
		known := g.example.key.fingerprint == ""
		if kept[known]++; kept[known] <= maxGroups {
			return false
		}
		gs.unlisted += g.count
		delete(gs.byKey, g.example.key)
		return true
	})
}

// ranked gives the groups worst first, with those of one publish together at the place of their worst.
func (gs *groups) ranked(t *timeline) (ranked []*group) {
	for _, g := range gs.byKey {
		if g.fatal > 0 {
			g.upAt = t.upAfter(&g.example)
			g.keepsNodeDown = g.upAt == nil
		}
	}
	sorted := gs.prune()
	placed := map[*Moment]bool{}
	for _, g := range sorted {
		switch publish := g.causingPublish(); {
		case publish == nil:
			ranked = append(ranked, g)
		case !placed[publish]:
			placed[publish] = true
			ranked = append(ranked, slices.DeleteFunc(slices.Clone(sorted), func(other *group) bool { return other.causingPublish() != publish })...)
		}
	}
	return ranked
}

// worstFirst puts first what keeps the node down now, since an older crash may have been more frequent.
func worstFirst(a, b *group) int {
	latest, byTime := 0, a.first.At().Compare(b.first.At()) // a cause comes before its effects
	if a.fatal > 0 {
		byTime = b.last.At().Compare(a.last.At())
	}
	if x, y := &a.example, &b.example; a.keepsNodeDown && b.keepsNodeDown {
		latest = cmp.Or(y.at.Compare(x.at), strings.Compare(x.log.name, y.log.name), cmp.Compare(y.offset, x.offset))
	}
	return cmp.Or(latest, cmp.Compare(b.urgency(), a.urgency()), cmp.Compare(b.severity, a.severity), cmp.Compare(b.count, a.count),
		byTime, strings.Compare(a.example.key.slug, b.example.key.slug),
		strings.Compare(a.example.key.fingerprint, b.example.key.fingerprint))
}

func (g *group) urgency() int64 {
	if g.keepsNodeDown {
		return 2
	}
	return min(g.fatal, 1)
}

// causingPublish gives the publish that set the whole group off, if there is one.
func (g *group) causingPublish() *Moment {
	if g.afterPublish < g.count {
		return nil
	}
	return g.publish
}

func (g *group) add(e *entry) {
	fatal := IsFatal(e.milestone)
	if g.count == 0 || fatal && g.fatal == 0 || fatal == (g.fatal > 0) && !e.at.Before(g.example.at) {
		g.example = *e
		g.example.echoOf = nil
	}
	if fatal {
		g.fatal++
	}
	if !e.at.IsZero() && (g.first.At().IsZero() || e.at.Before(g.first.At())) {
		g.first = e.when()
	}
	if !e.at.Before(g.last.At()) {
		g.last = e.when()
	}
	g.count++
	g.damages[e.damage]++
	g.severity = max(g.severity, e.severity)
	g.times.add(e.at)
	g.hosts.add(e.log.host)
	g.reducers.add(e.reducer)
	if g.databases.add(e.database); e.database == "" && e.replica != "" {
		g.databases.add("replica " + e.replica)
	}
	for _, c := range e.captures {
		if g.values == nil {
			g.values = map[string]*tally{}
		}
		if g.values[c.Name] == nil && len(g.values) < maxCaptures {
			g.values[c.Name] = &tally{}
		}
		if values := g.values[c.Name]; values != nil {
			values.add(c.Value)
		}
	}
	if e.trigger != nil && e.trigger.Kind == annotator.Publish {
		g.afterPublish, g.publish = g.afterPublish+1, e.trigger
	} else if e.trigger != nil {
		g.crash = e.trigger
	}
}
