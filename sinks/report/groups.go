package report

import (
	"cmp"
	"fmt"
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
	standing             bool // fatal, and the node has not been up since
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
	if teller := e.teller(); teller.key != e.key && gs.byKey[teller.key] != nil {
		gs.byKey[teller.key].echoes.add(e.name())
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
			g.standing = g.upAt == nil
		}
	}
	sorted := gs.prune()
	placed := map[*Moment]bool{}
	for _, g := range sorted {
		switch publish := g.under(); {
		case publish == nil:
			ranked = append(ranked, g)
		case !placed[publish]:
			placed[publish] = true
			ranked = append(ranked, slices.DeleteFunc(slices.Clone(sorted), func(other *group) bool { return other.under() != publish })...)
		}
	}
	return ranked
}

// worstFirst puts first what keeps the node down now, since an older crash may have been more frequent.
func worstFirst(a, b *group) int {
	if a.standing && b.standing && !a.example.at.Equal(b.example.at) {
		return b.example.at.Compare(a.example.at)
	}
	if a.standing && b.standing && a.example.stream == b.example.stream && a.example.offset != b.example.offset {
		return cmp.Compare(b.example.offset, a.example.offset)
	}
	return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), cmp.Compare(b.severity, a.severity), cmp.Compare(b.count, a.count),
		a.first.at().Compare(b.first.at()), strings.Compare(a.example.key.slug, b.example.key.slug),
		strings.Compare(a.example.key.fingerprint, b.example.key.fingerprint))
}

func (g *group) urgency() int64 {
	if g.standing {
		return 2
	}
	return min(g.fatal, 1)
}

// under gives the publish that the whole group stands under, if there is one.
func (g *group) under() *Moment {
	if g.afterPublish < g.count {
		return nil
	}
	return g.publish
}

func (g *group) add(e *entry) {
	fatal := isFatal(e.milestone)
	if g.count == 0 || fatal && g.fatal == 0 || fatal == (g.fatal > 0) && !e.at.Before(g.example.at) {
		g.example = *e
		g.example.echoOf = nil
	}
	if fatal {
		g.fatal++
	}
	if !e.at.IsZero() && (g.first.at().IsZero() || e.at.Before(g.first.at())) {
		g.first = e.when()
	}
	if !e.at.Before(g.last.at()) {
		g.last = e.when()
	}
	g.count++
	g.damages[e.damage]++
	g.severity = max(g.severity, e.severity)
	g.times.add(e.at)
	g.hosts.add(e.host)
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

// problem takes the advice from record, or without one from the event itself.
func (g *group) problem(axis Axis, record *patterns.Record) *Problem {
	e := &g.example
	p := &Problem{Slug: e.key.slug, Fingerprint: e.key.fingerprint, Template: e.template, Severity: g.severity,
		Count: g.count, First: g.first, Last: g.last, Series: g.times.series(axis), Values: map[string][]Count{},
		Hosts: g.hosts.top(), Databases: g.databases.top(), Reducers: g.reducers.top(), Echoes: g.echoes.top(),
		Example: Example{e.when(), e.message, e.also, e.origin, e.source}, Upgrade: e.upgrade, Notes: g.notes()}
	p.Example.Source.Offset, p.Example.Source.Cursor = e.offset, e.cursor
	if p.Slug != "" {
		if p.Confidence = annotator.High; p.Fingerprint != "" {
			p.Confidence = annotator.Low
		}
	}
	if g.fatal > 0 {
		p.Milestone = e.milestone
	}
	if publish := g.under(); publish != nil {
		p.Publish = &Publish{publish.When, publish.Database}
	}
	for age, n := range g.damages {
		if n > 0 {
			p.Damage = damage(age).String()
		}
	}
	for name, values := range g.values {
		p.Values[name] = values.top()
	}
	if record != nil {
		p.Cause, p.URL = patterns.Quote(record.Documentation, e.captures.Get), record.GithubURL
		for _, step := range record.Solutions {
			if strings.TrimSpace(step) != "" { // as a draft has it
				p.Steps = append(p.Steps, patterns.Quote(step, e.captures.Get))
			}
		}
	}
	if p.Steps == nil && e.fix != "" {
		p.Steps = []string{e.fix}
	}
	return p
}

// notes say how a problem hangs together with the rest.
func (g *group) notes() (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	if g.upAt != nil {
		note(true, "The node has been up since: the logs show a %s at %s.", g.upAt.Kind, g.upAt.text())
	}
	note(g.fatal > 0 && g.fatal < g.count, "%d of these ended the node or its start.", g.fatal)
	note(g.afterPublish > 0 && g.afterPublish < g.count, "%d of these came right after a publish.", g.afterPublish)
	if publish := g.under(); publish != nil {
		note(g.first.at().Before(publish.at()), "It also came right after an earlier publish.")
	}
	note(g.damages[newDamage] > 0, "New damage: it was found when the commitlog was opened at this time.")
	if g.crash != nil {
		note(true, "That was at the first start after the crash (%s), which is the likely cause.", g.crash.Problem)
	}
	note(g.damages[undatedDamage] > 0, "Probably old damage: this start found none at the end of the commitlog, and the start that first met it is not in these logs.")
	note(g.damages[oldDamage] > 0, "Old damage, met again %s: an earlier start had met it already, so this is no new loss.", times(g.damages[oldDamage]))
	note(g.example.key.slug != "" && g.example.key.fingerprint != "", "Low confidence: these words alone do not prove the cause.")
	return notes
}
