// Package report sums events up: what is wrong, since when, and what to do first.
// A [Collector] is the sink, and its [Report] prints for a terminal, as JSON or as a page.
package report

import (
	"encoding/json"
	"io"
	"time"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// FormatVersion changes when a field of the JSON goes, or changes its meaning.
const FormatVersion = 1

// A Report is what was found. docs/replay.md describes its fields.
type Report struct {
	FormatVersion int    `json:"format_version"`
	Summary       string `json:"summary"`
	FirstStep     string `json:"first_step,omitempty"`
	// Severity is the worst of the problems and of the node's state.
	Severity patterns.Severity `json:"severity,omitempty"`
	Reading
	Stderr Coverage `json:"stderr"`
	// Problems are worst first. Noise is what is harmless.
	Problems []*Problem `json:"problems"`
	Noise    []*Problem `json:"noise"`
	Timeline []*Moment  `json:"timeline"`
	Axis     Axis       `json:"axis,omitzero"`
	// Duplicates counts the entries that were read more than once.
	Duplicates int64 `json:"duplicates"`
	// Unlisted counts the entries of problems that found no room.
	Unlisted int64 `json:"unlisted"`
}

// A Reading is what only the caller knows about a run.
type Reading struct {
	Node    *Node    `json:"node,omitempty"`
	Sources []string `json:"sources"`
	Lines   int64    `json:"lines"`
	// Filters are the flags that narrowed the report.
	Filters []string          `json:"filters,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	// JournalUntil is the time of the last record that was read from the journal.
	JournalUntil time.Time `json:"-"`
	// BlindSpots say what the report cannot know.
	BlindSpots []string `json:"blind_spots"`
}

// A Node is the present state of this machine's node.
type Node struct {
	DataDir string `json:"data_dir"`
	// State is "running", "stopped" or "unknown", and Evidence says how that was told.
	State    string `json:"state"`
	Evidence string `json:"evidence"`
	Disk     *Disk  `json:"disk,omitempty"`
}

// A Disk is the file system of a data directory.
type Disk struct {
	Free        uint64 `json:"free_bytes"`
	Total       uint64 `json:"total_bytes"`
	OutOfInodes bool   `json:"out_of_inodes,omitempty"`
}

// Coverage says whether the node's stderr, where alone crashes go, was read.
type Coverage string

// The answers.
const (
	Read      Coverage = "read"
	NotRead   Coverage = "not-read"
	Uncertain Coverage = "unknown"
)

// A Problem is all entries of one slug or, where that is missing or in doubt, of one fingerprint.
type Problem struct {
	Slug        string               `json:"slug,omitempty"`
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
	// Publish is set if every entry came right after a publish, to the last of those.
	Publish *Publish `json:"publish,omitempty"`
	// Damage is "new", "old" or "undated" for damage to a commitlog.
	Damage  string   `json:"damage,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Example Example  `json:"example"`
	Cause   string   `json:"cause,omitempty"`
	Steps   []string `json:"steps,omitempty"`
	Upgrade string   `json:"upgrade,omitempty"`
	URL     string   `json:"url,omitempty"`
}

// A Publish names the publish that problems stand under.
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

// A Moment is a turn in a node's life, or several equal ones in a row.
type Moment struct {
	Kind annotator.Milestone `json:"kind"`
	When
	Count    int64  `json:"count"`
	Last     When   `json:"last,omitzero"`
	Host     string `json:"host,omitempty"`
	Database string `json:"database,omitempty"`
	// Problem names the cause of a crash or a failed start.
	Problem string `json:"problem,omitempty"`
	// Abrupt marks a start after a run whose end was not logged.
	Abrupt bool `json:"abrupt,omitempty"`
	// SetOff are the problems that came of it.
	SetOff []Count `json:"set_off,omitempty"`

	setOff tally
	stream string
}

// An Axis divides the time that a report covers into equal steps.
type Axis struct {
	Start   time.Time `json:"start"`
	Seconds int64     `json:"step_seconds"`
	Steps   int       `json:"steps"`
}

// WriteJSON writes the report as one line.
func (r *Report) WriteJSON(w io.Writer) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = w.Write(text.AppendPrintableJSON(nil, append(line, '\n')))
	return err
}
