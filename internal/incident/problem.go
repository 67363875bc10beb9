package incident

import (
	"time"

	"sidenote/annotator"
	"sidenote/patterns"
)

// A Problem is all entries of one group, or something that only the node's files show.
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
	Since    When                `json:"over_since,omitzero"`
	Evidence *annotator.Evidence `json:"evidence,omitempty"`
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
	Series    []int64            `json:"series,omitempty"`
	Hosts     []Count            `json:"hosts,omitempty"`
	Databases []Count            `json:"databases,omitempty"`
	Reducers  []Count            `json:"reducers,omitempty"`
	Values    map[string][]Count `json:"values,omitempty"`
	// Echoes are the slugs of entries that told of the same events, and are not counted again.
	Echoes []Count `json:"echoes,omitempty"`
	// Publish is the publish that began the problem, or the last of those that each set it off anew.
	Publish *Publish `json:"publish,omitempty"`
	// Damage is "new", "old" or "undated" for damage to a commitlog.
	Damage  string   `json:"damage,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Example Example  `json:"example"`
	Cause   string   `json:"cause,omitempty"`
	Steps   []string `json:"steps,omitempty"`
	// Commands repair the files of a stopped node. They are made from the files, never from a log.
	Commands []string `json:"commands,omitempty"`
	Upgrade  string   `json:"upgrade,omitempty"`
	URL      string   `json:"url,omitempty"`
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

// A Count says how often a value was seen. Among very many values it is a lower bound.
type Count struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

// A Moment is a start, a stop, a publish or a crash, or several equal ones in a row.
type Moment struct {
	Kind annotator.Milestone `json:"kind"`
	When
	Count    int64  `json:"count"`
	Last     When   `json:"last,omitzero"`
	Host     string `json:"host,omitempty"`
	Database string `json:"database,omitempty"`
	// Problem and Title name the cause of a crash or a failed start.
	Problem string `json:"problem,omitempty"`
	Title   string `json:"title,omitempty"`
	// Abrupt marks a start after a run whose end was not logged.
	Abrupt bool `json:"abrupt,omitempty"`
	// SetOff are the problems that came of it.
	SetOff []Count `json:"set_off,omitempty"`

	setOff tally
	log    logKey
}

// An Axis divides the time that a report covers into equal steps.
type Axis struct {
	Start   time.Time `json:"start"`
	Seconds int64     `json:"step_seconds"`
	Steps   int       `json:"steps"`
}

// At is for ordering only: it may not be the entry's own time.
func (w When) At() time.Time {
	if w.Time.IsZero() {
		return w.After
	}
	return w.Time
}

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
