package incident

import (
	"fmt"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Summary is what a [History] has found.
type Summary struct {
	// Problems are worst first. EndsInFailure is set if the first ended the node or
	// its start, and the logs show no sign of life after it.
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

func (g *group) problem(axis Axis) *Problem {
	e := g.example
	p := &Problem{
		Slug: e.Slug, Fault: e.Fault, Title: TitleOf(e.event()), Group: e.group, Fingerprint: e.Fingerprint,
		Template: g.template, Subsystem: e.subsystem(), Severity: g.severity, Confidence: e.Confidence,
		State: g.state, Since: g.since, Evidence: e.Evidence, Refusal: g.isRefusal(), Place: PlaceOf(&e.Event),
		Count: g.count, First: g.first, Last: g.last, Series: g.times.series(axis), Values: map[string][]Count{},
		Hosts: g.hosts.top(), Databases: g.databases.top(), Reducers: g.reducers.top(), Echoes: g.echoes.top(),
		Example: e.asExample(), Upgrade: e.Upgrade, Notes: g.notes(),
	}
	if e.Record != nil && e.Fingerprint == "" {
		p.Template = text.Clip(e.Record.Template, maxMessage)
	}
	if e.InModule {
		p.Subsystem = "module"
	}
	if g.fatal > 0 {
		p.Milestone = e.Milestone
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
	g.advise(p)
	return p
}

func (e *entry) asExample() Example {
	example := Example{When: e.when(), Message: e.message, Origin: e.Origin, Source: e.Source}
	example.Source.Offset, example.Source.Cursor = e.offset, e.cursor
	for _, other := range e.Also {
		example.Also = append(example.Also, text.Clip(other.Slug, maxName))
	}
	return example
}

// advise takes the advice from the node's files, or else from the record, or else from the event itself.
func (g *group) advise(p *Problem) {
	e := g.example.event()
	if f := g.finding; f != nil {
		p.Title, p.Cause, p.Steps, p.Commands = f.Title, f.Cause, f.Steps, f.Commands
		p.Evidence = &annotator.Evidence{State: annotator.Present, Detail: f.Detail}
		p.Place = PlaceOf(new(f.Event()))
		return
	}
	if e.Matched != nil {
		p.Cause, p.URL = patterns.Quote(e.Matched.Documentation, e.Captures.Get), e.Matched.GithubURL
		p.Steps = e.Steps()
	}
	// Evidence may have replaced the record's fix.
	if e.Fix != "" && (p.Steps == nil || e.Evidence.Is(annotator.Absent) && e.Fix != p.Steps[0]) {
		p.Steps = []string{e.Fix}
	}
}

// notes say how a problem hangs together with the rest.
func (g *group) notes() (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(g.fatal > 0 && g.fatal < g.count, "%d of these ended the node or its start.", g.fatal)
	note(g.afterPublish > 0 && g.afterPublish < g.count && g.began == nil,
		"%d of these came right after a publish.", g.afterPublish)
	if publish := g.causingPublish(); publish != nil {
		note(g.first.At().Before(publish.At()), "It also came right after an earlier publish.")
	}
	note(g.damages[newDamage] > 0, "The damage is new: the node met it when it opened the database at this time.")
	note(g.crash != nil, "The damage was found at the first start after a crash, which is the likely cause.")
	note(g.damages[undatedDamage] > 0, "This is probably old damage: the start that first met it is not in these logs.")
	note(g.damages[oldDamage] > 0, "Later starts met the same damage %s. That is no new loss.",
		text.Times(g.damages[oldDamage]))
	note(g.example.Confidence == annotator.Low, "Low confidence: these words alone do not prove the cause.")
	return notes
}
