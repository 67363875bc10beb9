package annotator

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// A Level is what the log itself says about an entry. The zero value is none.
type Level = dialect.Level

// The levels, lowest first.
const (
	LevelTrace = dialect.Trace
	LevelDebug = dialect.Debug
	LevelInfo  = dialect.Info
	LevelWarn  = dialect.Warn
	LevelError = dialect.Error
	LevelPanic = dialect.Panic
)

// An Event is one entry of a log, with what sidenote knows about it.
// docs/reference/events.md describes the fields. An event is valid until the sink's Write returns:
// then its memory is used again. A sink that keeps an event, or any string of it, clones it.
type Event struct {
	Time        time.Time         `json:"time,omitzero"`
	Level       Level             `json:"level,omitempty"`
	Message     string            `json:"message"`
	Truncated   bool              `json:"truncated,omitempty"`
	Slug        string            `json:"slug,omitempty"`
	Fault       string            `json:"fault,omitempty"`
	Title       string            `json:"title,omitempty"`
	Fix         string            `json:"fix,omitempty"`
	Upgrade     string            `json:"upgrade,omitempty"`
	Severity    patterns.Severity `json:"severity,omitempty"`
	Confidence  Confidence        `json:"confidence,omitempty"`
	Captures    Captures          `json:"captures,omitempty"`
	Record      *RecordRef        `json:"record,omitempty"`
	Also        []Also            `json:"also,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	Group       string            `json:"group,omitempty"`
	Evidence    *Evidence         `json:"evidence,omitempty"`
	Milestone   Milestone         `json:"milestone,omitempty"`

	Origin       Origin   `json:"origin,omitzero"`
	Function     string   `json:"function,omitempty"`
	Trace        []string `json:"trace,omitempty"`
	Replica      string   `json:"replica,omitempty"`
	Database     string   `json:"database,omitempty"`
	DatabaseName string   `json:"database_name,omitempty"`

	Source Place             `json:"source"`
	Host   string            `json:"host,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	ID     string            `json:"id"`

	// Matched is the whole record. An event that was read back from JSON has none.
	Matched *patterns.Record `json:"-"`
	// Cause is the record's explanation, and Highlight is where its words stand in Message.
	Cause     string          `json:"-"`
	Highlight []patterns.Span `json:"-"`
	// Node and Channel are the origin of the entry's stream, as in [StreamInfo].
	Node    string  `json:"-"`
	Channel Channel `json:"-"`
	// Template is the message with `{}` for its values. It is set where Fingerprint is.
	Template string `json:"-"`
	// InModule is set for what a module logged, and for its trap.
	InModule bool `json:"-"`
	// ReplicaPath is the folder of the database's files, where that is known.
	ReplicaPath string `json:"-"`
	// Trap is set when the node reports that a module's function trapped or threw. Function then names it.
	Trap bool `json:"-"`
	// Bare is set for a line without the header of the node or a module, such as systemd's.
	Bare bool `json:"-"`
	// After is the last time in the stream before the entry, which may have none. It is set for [Options.Tracker].
	After time.Time `json:"-"`
}

// Clone gives a copy that outlasts the sink's Write.
func (e *Event) Clone() Event {
	c := *e
	for _, s := range []*string{&c.Message, &c.Fix, &c.Cause, &c.Template, &c.Fingerprint, &c.ID, &c.Replica,
		&c.Database, &c.Function, &c.Source.Cursor} {
		*s = strings.Clone(*s)
	}
	c.Captures, c.Also, c.Highlight = e.Captures.clone(), slices.Clone(e.Also), slices.Clone(e.Highlight)
	for i, also := range c.Also {
		c.Also[i].Fix, c.Also[i].Captures = strings.Clone(also.Fix), also.Captures.clone()
	}
	return c
}

// CountAsStop is for an event from while the node was shutting down. Its threads often panic then, which ends
// nothing, and is only a warning. A fault of the system, such as a full disk, may still have cost transactions.
func (e *Event) CountAsStop() {
	const exitStatus = "service-failed" // systemd's report of that panic
	if e.Milestone != Crash && e.Fault != exitStatus {
		return
	}
	e.Milestone = ""
	if e.Matched == nil || e.Matched.Subsystem != "os" {
		e.Severity, e.Upgrade, e.Group, e.Confidence = patterns.Warning, "", GroupOf("shutdown"), High
		e.Matched, e.Record = nil, nil // the record's advice is for a crash
		e.Title = "The node panicked while it shut down"
		e.Cause = "Its threads end in no fixed order, and one may miss another."
		e.Fix = "Nothing needs doing if the stop was meant. Calls that were under way may not have been saved."
	}
}

// Steps gives all steps of an event's record, with its captures and its replica's path filled in.
func (e *Event) Steps() (steps []string) {
	if e.Matched == nil {
		return nil
	}
	for _, step := range e.Matched.Solutions {
		if strings.TrimSpace(step) != "" { // a draft record has a blank step
			steps = append(steps, text.WithReplica(patterns.Quote(step, e.Captures.Get), e.ReplicaPath))
		}
	}
	return steps
}

// Confidence says how far to trust a slug.
type Confidence string

// Confidence is low when common words matched without support, or when only a wrapper did.
const (
	High Confidence = "high"
	Low  Confidence = "low"
)

// A Milestone is a start, a stop, a publish or a crash of the node.
type Milestone string

// The milestones.
const (
	Start       Milestone = "start"
	Stop        Milestone = "stop"
	Publish     Milestone = "publish"
	Crash       Milestone = "crash"
	FailedStart Milestone = "failed-start"
)

// Evidence says whether the node shows a fault now.
type Evidence struct {
	State  EvidenceState `json:"state"`
	Detail string        `json:"detail"`
}

// An EvidenceState is what an observation of the node showed.
type EvidenceState string

// The states.
const (
	Present EvidenceState = "present"
	Absent  EvidenceState = "absent"
)

// Is reports whether there is evidence, and in this state.
func (e *Evidence) Is(state EvidenceState) bool { return e != nil && e.State == state }

// A RecordRef identifies the record that gave an event its slug.
type RecordRef struct {
	ID       string `json:"id,omitempty"`
	Repo     string `json:"repo,omitempty"`
	Template string `json:"template,omitempty"`
	URL      string `json:"url,omitempty"`
	Advice   string `json:"advice,omitempty"`
}

// Also is a further error in an entry.
type Also struct {
	Slug     string   `json:"slug"`
	Template string   `json:"template,omitempty"`
	Fix      string   `json:"fix,omitempty"`
	Captures Captures `json:"captures,omitempty"`
	// Listed is set for another error of a list, as opposed to the context of this one.
	Listed bool `json:"-"`
}

// An Origin is the source line that wrote an entry.
type Origin struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// A SourceKind is the kind of place that a stream is read from.
type SourceKind string

// The kinds of source. Events about sidenote itself that concern no stream have FromSidenote.
const (
	FromFile     SourceKind = "file"
	FromStdin    SourceKind = "stdin"
	FromJournal  SourceKind = "journal"
	FromSidenote SourceKind = "sidenote"
)

// A Place is where an entry was read. Only a file and stdin have an offset.
type Place struct {
	Kind   SourceKind `json:"kind"`
	Path   string     `json:"path,omitempty"`
	Offset int64      `json:"offset"`
	Unit   string     `json:"unit,omitempty"`
	Cursor string     `json:"cursor,omitempty"`
}

// A Capture is a value that filled one of a template's placeholders.
type Capture struct{ Name, Value string }

// Captures are in the template's order. In JSON they are an object.
type Captures []Capture

func (c Captures) clone() (copied Captures) {
	for _, capture := range c {
		copied = append(copied, Capture{capture.Name, strings.Clone(capture.Value)})
	}
	return copied
}

// Get gives the value of this name, or "".
func (c Captures) Get(name string) string {
	for _, capture := range c {
		if capture.Name == name {
			return capture.Value
		}
	}
	return ""
}

// MarshalJSON writes an object.
func (c Captures) MarshalJSON() ([]byte, error) {
	object := make(map[string]string, len(c))
	for _, capture := range c {
		object[capture.Name] = capture.Value
	}
	return json.Marshal(object)
}

// UnmarshalJSON reads an object, in the order of its names.
func (c *Captures) UnmarshalJSON(data []byte) error {
	var object map[string]string
	err := json.Unmarshal(data, &object)
	*c = nil
	for _, name := range slices.Sorted(maps.Keys(object)) {
		*c = append(*c, Capture{name, object[name]})
	}
	return err
}
