package incident

import (
	"cmp"
	"strings"
	"time"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

// A Problem is all entries of one group, and what the node shows of it.
// Its words and its state are filled in by [Tracker.Account].
type Problem struct {
	Slug  string `json:"slug,omitempty"`
	Fault string `json:"fault,omitempty"`
	// Title is the record's, or else the example's own words. Place names its database and source line.
	Title     string `json:"title"`
	Place     string `json:"-"`
	Group     string `json:"group"`
	Subsystem string `json:"subsystem,omitempty"`
	State     State  `json:"state"`
	// Since is when a problem that is over was first known to be.
	Since When `json:"over_since,omitzero"`
	// LogGoesOn is how far its log goes on without it, if that is long and all that is known.
	LogGoesOn time.Time           `json:"log_goes_on_until,omitzero"`
	Evidence  *annotator.Evidence `json:"evidence,omitempty"`
	// Path is the file or folder at fault, and DataDir the data directory that the problem is of, where known.
	Path, DataDir string `json:"-"`
	// Refusal is set for the error that a reducer returns to its caller.
	Refusal     bool                 `json:"refusal,omitempty"`
	Fingerprint string               `json:"fingerprint,omitempty"`
	Template    string               `json:"template,omitempty"`
	Severity    patterns.Severity    `json:"severity"`
	Confidence  annotator.Confidence `json:"confidence,omitempty"`
	// Milestone is set if the problem ended the node or kept it from starting.
	Milestone annotator.Milestone `json:"milestone,omitempty"`
	Count     int64               `json:"count"`
	First     When                `json:"first,omitzero"`
	Last      When                `json:"last,omitzero"`
	// Series counts the entries in each step of the report's axis.
	Series    []int64          `json:"series,omitempty"`
	Hosts     Tally            `json:"hosts,omitempty"`
	Databases Tally            `json:"databases,omitempty"`
	Reducers  Tally            `json:"reducers,omitempty"`
	Values    map[string]Tally `json:"values,omitempty"`
	// Echoes are the slugs of entries that told of the same events, and are not counted again.
	Echoes Tally `json:"echoes,omitempty"`
	// Publish is the publish that began the problem, or the last of those that each set it off anew.
	Publish *Publish `json:"publish,omitempty"`
	// Damage is "new", "old" or "undated" for damage to a commitlog.
	Damage  string   `json:"damage,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Example Example  `json:"example"`
	Cause   string   `json:"cause,omitempty"`
	Steps   []string `json:"steps,omitempty"`
	// FirstStep is the first of Steps, or else what can be said without one.
	FirstStep string `json:"-"`
	// Commands repair the files of a stopped node. They are made from the files, never from a log.
	// Repair says what they keep and lose.
	Commands []string `json:"commands,omitempty"`
	Repair   string   `json:"-"`
	Upgrade  string   `json:"upgrade,omitempty"`
	URL      string   `json:"url,omitempty"`

	example *entry // the latest of the most telling
	latest  *entry
	times   histogram
	// fatal counts the entries that ended the node or its start, and afterPublish those that a publish set off.
	fatal, afterPublish int64
	// began is the publish that set off the first entry, and publish the last that set one off.
	began, publish, crash *Moment
	damages               [newDamage + 1]int64
	// conditions are what the node shows of it now, by their keys.
	conditions map[string]*condition
	// ending is the last event of sidenote's which said that it is over.
	ending *annotator.Event
	// keepsNodeDown is set if it ended the node, and nothing shows that the node has been up since.
	keepsNodeDown bool
}

func (p *Problem) add(e *entry) {
	if p.Count == 0 || e.isBetterExample(p.example) {
		p.example = e
	}
	if p.Count == 0 {
		p.Template = e.Template
	}
	p.Template = mergeTemplates(p.Template, e.Template)
	if IsFatal(e.Milestone) {
		p.fatal++
	}
	byPublish := e.trigger != nil && e.trigger.Kind == annotator.Publish
	if !e.at.IsZero() && (p.First.At().IsZero() || e.at.Before(p.First.At())) {
		p.First, p.began = e.when(), nil
		if byPublish {
			p.began = e.trigger
		}
	}
	if p.Count == 0 || !e.at.Before(p.Last.At()) {
		p.Last, p.latest = e.when(), e
	}
	if byPublish {
		p.afterPublish, p.publish = p.afterPublish+1, e.trigger
	} else if e.trigger != nil {
		p.crash = e.trigger
	}
	p.Count++
	p.damages[e.damage]++
	p.Severity = max(p.Severity, e.Severity)
	p.times.add(e.at)
	p.tally(e)
}

// isBetterExample prefers an entry that ended the node, then a more severe one, then a later one.
func (e *entry) isBetterExample(than *entry) bool {
	return cmp.Or(order.Bools(IsFatal(e.Milestone), IsFatal(than.Milestone)),
		cmp.Compare(e.Severity, than.Severity), e.at.Compare(than.at)) >= 0
}

// tally counts whom an entry concerns, and its values.
func (p *Problem) tally(e *entry) {
	p.Hosts.add(e.log.host)
	p.Reducers.add(e.reducer)
	p.Databases.add(e.database())
	if e.database() == "" && e.Replica != "" {
		p.Databases.add("replica " + e.Replica)
	}
	for _, c := range e.captures {
		values, isKnown := p.Values[c.Name]
		if !isKnown && len(p.Values) == maxItems {
			continue
		}
		before := len(values)
		if values.add(c.Value); len(values) != before {
			p.Values[strings.Clone(c.Name)] = values
		}
	}
}

// detach lets the problem outlast a batch.
func (p *Problem) detach() {
	if p.Count > 0 {
		p.example, p.latest = p.example.detached(), p.latest.detached()
	}
}

// A Publish names the publish that set problems off.
type Publish struct {
	When
	Database string `json:"database,omitempty"`
}

// An Example is a problem's latest entry, shortened.
type Example struct {
	When
	Message string           `json:"message"`
	Also    []string         `json:"also,omitempty"`
	Origin  annotator.Origin `json:"origin,omitzero"`
	Source  annotator.Place  `json:"source"`
}

// A When is an entry's own time or, if it has none, the last time before it in its log.
type When struct {
	Time  time.Time `json:"time,omitzero"`
	After time.Time `json:"after,omitzero"`
}

// At is for ordering only: it may not be the entry's own time.
func (w When) At() time.Time { return cmp.Or(w.Time, w.After) }

// Text never passes the time before an entry off as its own.
func (w When) Text() string {
	switch {
	case !w.Time.IsZero():
		return w.Time.Format(time.DateTime)
	case !w.After.IsZero():
		return "after " + w.After.Format(time.DateTime)
	default:
		return "time unknown"
	}
}

// IsFatal reports whether a milestone ends the node or its start.
func IsFatal(m annotator.Milestone) bool { return m == annotator.Crash || m == annotator.FailedStart }
