package incident

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// describe fills in a problem's words.
func (p *Problem) describe(axis Axis, observedDir string) {
	e := p.example.event()
	p.Slug, p.Fault, p.Fingerprint = e.Slug, e.Fault, e.Fingerprint
	p.Title, p.Place = TitleOf(e), PlaceOf(&p.example.Event)
	p.Confidence, p.Evidence, p.Upgrade, p.Refusal = e.Confidence, e.Evidence, e.Upgrade, p.isRefusal()
	p.Series, p.Example, p.Notes = p.times.series(axis), p.example.asExample(), p.notes()
	if e.Record != nil && e.Fingerprint == "" {
		p.Template = text.Clip(e.Record.Template, maxMessage)
	}
	if e.InModule {
		p.Subsystem = "module"
	} else if e.Matched != nil {
		p.Subsystem = e.Matched.Subsystem
	}
	if p.fatal > 0 {
		p.Milestone = e.Milestone
	}
	if publish := p.causingPublish(); publish != nil {
		p.Publish = &Publish{publish.When, publish.Database}
	}
	for age, n := range p.damages {
		if n > 0 {
			p.Damage = damageAge(age).String()
		}
	}
	for _, tally := range slices.AppendSeq([]Tally{p.Hosts, p.Databases, p.Reducers, p.Echoes}, maps.Values(p.Values)) {
		tally.sort()
	}
	p.DataDir = cmp.Or(p.example.log.dataDir, observedDir)
	p.advise(e)
	for i, step := range p.Steps {
		p.Steps[i] = text.WithDataDir(step, p.DataDir)
	}
	if p.FirstStep = FixOf(e); len(p.Steps) > 0 {
		p.FirstStep = p.Steps[0]
	}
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
func (p *Problem) advise(e *annotator.Event) {
	if lead := p.lead(); lead != nil && lead.finding != nil {
		f := lead.finding
		p.Title, p.Cause, p.Steps, p.Commands, p.Path = f.Title, f.Cause, slices.Clone(f.Steps), f.Commands, f.Path
		p.Evidence, p.Place = &annotator.Evidence{State: annotator.Present, Detail: f.Detail}, PlaceOf(&lead.event)
		if within, _ := filepath.Rel(p.DataDir, f.Path); f.Path != "" && !filepath.IsLocal(within) {
			p.DataDir = "" // the finding may be of another, since several can be checked
		}
		if f.OfActivity { // its entries may name only a victim
			p.Slug, p.Fault = f.Slug, f.Fault
		}
		if len(f.Recoveries) > 0 {
			p.Repair = f.Recoveries[0].Summary
		}
		return
	}
	if e.Matched != nil {
		p.Cause, p.URL = patterns.Quote(e.Matched.Documentation, e.Captures.Get), e.Matched.GithubURL
		p.Steps = e.Steps()
	} else {
		p.Cause = e.Cause
	}
	// Evidence may have replaced the record's fix.
	if e.Fix != "" && (p.Steps == nil || e.Evidence.Is(annotator.Absent) && e.Fix != p.Steps[0]) {
		p.Steps = []string{e.Fix}
	}
}

// notes say how a problem hangs together with the rest.
func (p *Problem) notes() (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(p.fatal > 0 && p.fatal < p.Count, "%d of these entries ended the node or its start.", p.fatal)
	note(p.afterPublish > 0 && p.afterPublish < p.Count && p.began == nil,
		"%d of these entries came right after a publish.", p.afterPublish)
	if publish := p.causingPublish(); publish != nil {
		note(p.First.At().Before(publish.At()), "The problem also came right after an earlier publish.")
	}
	note(p.damages[newDamage] > 0, "The damage is new: the node met it when it opened the database at this time.")
	note(p.crash != nil, "The damage was found at the first start after a crash, which is the likely cause.")
	note(p.damages[undatedDamage] > 0 && p.damages[newDamage] == 0,
		"This is probably old damage: the start that first met it is not in these logs.")
	note(p.damages[oldDamage] > 0, "Later starts met the same damage %s. That is no new loss.",
		text.Times(p.damages[oldDamage]))
	note(p.example.Confidence == annotator.Low, "Low confidence: these words alone do not prove the cause.")
	return notes
}
