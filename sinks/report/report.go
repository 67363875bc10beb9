// Package report sums events up: what is wrong, since when, and what to do first.
// A [Collector] is the sink, and its [Report] prints for a terminal, as JSON, as Markdown or as a page.
package report

import (
	"encoding/json"
	"io"
	"time"

	"sidenote/annotator"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// FormatVersion changes when a field of the JSON goes, or changes its meaning.
const FormatVersion = 1

// A Report is what was found. docs/replay.md describes its fields.
type Report struct {
	FormatVersion int `json:"format_version"`
	// Time is when the report was made. It is shown to people, and left out of the JSON so that equal logs give equal
	// JSON.
	Time      time.Time `json:"-"`
	Summary   string    `json:"summary"`
	FirstStep string    `json:"first_step,omitempty"`
	// Severity is the worst of the problems and of the node's state.
	Severity patterns.Severity `json:"severity,omitempty"`
	Reading
	Stderr Coverage `json:"stderr"`
	// Problems are worst first, and those that are over come last. Noise is what is harmless.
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
	Node *Node `json:"node,omitempty"`
	// Databases are the node's, and Findings what its files and its process show. Each is among the problems too.
	Databases []Database `json:"databases,omitempty"`
	Findings  []Finding  `json:"findings,omitempty"`
	Sources   []string   `json:"sources"`
	Lines     int64      `json:"lines"`
	// Filters are the flags that narrowed the report.
	Filters []string          `json:"filters,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	// Channels are those of the sources.
	Channels []annotator.Channel `json:"-"`
	// Versions are those of the nodes that wrote the logs, where these say.
	Versions []string `json:"-"`
	// JournalUntil is the time of the last record that was read from the journal.
	JournalUntil time.Time `json:"-"`
	// JournalNamed is set if the user asked for the journal.
	JournalNamed bool `json:"-"`
	// BlindSpots say what the report cannot know.
	BlindSpots []string `json:"blind_spots"`
	// Unread is set if a source could not be read, or held nothing of SpacetimeDB's. It rules out an all-clear.
	Unread bool `json:"-"`
}

// A Node is the present state of this machine's node.
type Node struct {
	DataDir string `json:"data_dir"`
	Version string `json:"version,omitempty"`
	// State is "running", "not-responding", "stopped" or "unknown", and Evidence says how that was told.
	State    string `json:"state"`
	Evidence string `json:"evidence"`
	// Started is when its process did, if it runs.
	Started time.Time `json:"started,omitzero"`
	Disk    *Disk     `json:"disk,omitempty"`
	// Incomplete is set if some of its files could not be read, and Unlogged if its last run wrote no log file.
	Incomplete bool `json:"incomplete,omitempty"`
	Unlogged   bool `json:"-"`
}

// A Database is one of the node's.
type Database struct {
	Name     string `json:"name,omitempty"`
	Identity string `json:"identity"`
	// State is "opens", "failing", "empty", "at-risk" or "unknown".
	State string `json:"state"`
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

// The parts of a report. docs/replay.md describes their fields.
type (
	// A Problem is all entries of one error.
	Problem = incident.Problem
	// A Finding is something that a look at the node showed.
	Finding = incident.Finding
	// A Publish names the publish that set problems off.
	Publish = incident.Publish
	// An Example is a problem's latest entry, shortened.
	Example = incident.Example
	// A When is an entry's own time or, if it has none, the last time before it in its log.
	When = incident.When
	// A Count says how often a value was seen.
	Count = incident.Count
	// A Moment is a start, a stop, a publish or a crash, or several equal ones in a row.
	Moment = incident.Moment
	// An Axis divides the time that a report covers into equal steps.
	Axis = incident.Axis
)

// WriteJSON writes the report as one line.
func (r *Report) WriteJSON(w io.Writer) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = w.Write(text.AppendPrintableJSON(nil, append(line, '\n')))
	return err
}
