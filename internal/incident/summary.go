package incident

import (
	"fmt"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Summary is what a [History] has found.
type Summary struct {
	// Problems are worst first. EndsInFailure is set if the first is a crash or a
	// failed start, and the logs show no sign of life after it.
	Problems      []*Problem
	EndsInFailure bool
	Timeline      []*Moment
	Axis          Axis
	LastStart     time.Time

	// ConsoleUntil is the last time in a log that holds the node's stderr too.
	// FatalInFile is set if any other log held a crash or a failed start.
	ConsoleUntil time.Time
	FatalInFile  bool

	// Duplicates counts the entries that were read more than once, Unlisted those of
	// problems that found no room, and Unplaced those left out for naming no database.
	Duplicates, Unlisted, Unplaced int64
	DroppedMoments                 int
	// Batched is set if there were too many entries to compare all with each other.
	Batched bool
}

func (s *Summary) noteStderr(e *annotator.Event, at time.Time) {
	fromJournal := e.Source.Kind == annotator.FromJournal || e.Source.Cursor != ""
	if (fromJournal || e.Channel == annotator.Console) && at.After(s.ConsoleUntil) {
		s.ConsoleUntil = at
	}
	s.FatalInFile = s.FatalInFile || !fromJournal && IsFatal(e.Milestone)
}

// problem takes the advice from the record, or without one from the event itself.
func (g *group) problem(axis Axis) *Problem {
	e := &g.example
	p := &Problem{Slug: e.key.slug, Fingerprint: e.key.fingerprint, Template: e.template, Severity: g.severity,
		Count: g.count, First: g.first, Last: g.last, Series: g.times.series(axis), Values: map[string][]Count{},
		Hosts: g.hosts.top(), Databases: g.databases.top(), Reducers: g.reducers.top(), Echoes: g.echoes.top(),
		Example: Example{e.when(), e.message, e.also, e.origin, e.source}, Upgrade: e.upgrade, Notes: g.notes()}
	p.Example.Source.Offset, p.Example.Source.Cursor = e.offset, e.cursor
	if p.Slug != "" {
		p.Confidence = annotator.High
		if p.Fingerprint != "" {
			p.Confidence = annotator.Low
		}
	}
	if g.fatal > 0 {
		p.Milestone = e.milestone
	}
	if publish := g.causingPublish(); publish != nil {
		p.Publish = &Publish{publish.When, publish.Database}
	}
	for age, n := range g.damages {
		if n > 0 {
			p.Damage = damageAge(age).String()
		}
	}
	for name, values := range g.values {
		p.Values[name] = values.top()
	}
	if record := e.record; record != nil {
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
		notes = append(notes, fmt.Sprintf("The node has been up since: the logs show a %s at %s.", g.upAt.Kind, g.upAt.Text()))
	}
	note(g.fatal > 0 && g.fatal < g.count, "%d of these ended the node or its start.", g.fatal)
	note(g.afterPublish > 0 && g.afterPublish < g.count, "%d of these came right after a publish.", g.afterPublish)
	if publish := g.causingPublish(); publish != nil {
		note(g.first.At().Before(publish.At()), "It also came right after an earlier publish.")
	}
	note(g.damages[newDamage] > 0, "New damage: it was found when the commitlog was opened at this time.")
	if g.crash != nil {
		notes = append(notes, "That was at the first start after a crash, which is the likely cause.")
	}
	note(g.damages[undatedDamage] > 0, "Probably old damage: this start found none at the end of the commitlog, and the start that first met it is not in these logs.")
	note(g.damages[oldDamage] > 0, "Old damage, met again %s: an earlier start had met it already, so this is no new loss.", text.Times(g.damages[oldDamage]))
	note(g.example.key.slug != "" && g.example.key.fingerprint != "", "Low confidence: these words alone do not prove the cause.")
	return notes
}
