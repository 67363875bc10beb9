// Package report prints what is wrong, since when, and what to do first.
// [New] makes a [Report] from a tracker's account. It prints for a terminal, as JSON, as Markdown or as a page.
package report

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"sidenote/annotator"
	"sidenote/internal/check"
	"sidenote/internal/incident"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// formatVersion changes when a field of the JSON goes, or changes its meaning.
const formatVersion = 1

// A Report is what was found. docs/reference/report.md describes its fields.
type Report struct {
	FormatVersion int `json:"format_version"`
	// Time is when the report was made. It is shown to people, and left out of the JSON so that equal logs give equal
	// JSON.
	Time      time.Time `json:"-"`
	Summary   string    `json:"summary"`
	FirstStep string    `json:"first_step,omitempty"`
	// Severity is the worst of the problems and of the node's state.
	Severity patterns.Severity `json:"severity,omitempty"`
	Node     *Node             `json:"node,omitempty"`
	// Databases are the node's, and Findings what its files and its process show. Each is among the problems too.
	Databases []check.Database `json:"databases,omitempty"`
	Findings  []check.Finding  `json:"findings,omitempty"`
	Reading
	Stderr Coverage `json:"stderr"`
	// Problems are worst first, and those that are over come last. Noise is what is harmless.
	Problems []*incident.Problem `json:"problems"`
	Noise    []*incident.Problem `json:"noise"`
	Timeline []*incident.Moment  `json:"timeline"`
	Axis     incident.Axis       `json:"axis,omitzero"`
	// Duplicates counts the entries that were read more than once.
	Duplicates int64 `json:"duplicates"`
	// Unlisted counts the entries of problems that were left out because there were too many.
	Unlisted int64 `json:"unlisted"`

	account *incident.Account
	// Summary begins with now, the node's state, and lead, which introduces the worst problem.
	now, lead string
}

// A Reading is what only the caller knows about a run.
type Reading struct {
	incident.Scope `json:"-"`
	// DataDir is the node's, as the user named it, and Database what --database asks for.
	DataDir  string `json:"-"`
	Database string `json:"-"`
	// Unlogged is set if the node's last run wrote no log file.
	Unlogged bool     `json:"-"`
	Sources  []string `json:"sources"`
	Lines    int64    `json:"lines"`
	// Filters are the flags that narrowed the report.
	Filters []string          `json:"filters,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	// Channels are those of the sources.
	Channels []annotator.Channel `json:"-"`
	// Versions are the node versions that the logs name.
	Versions []string `json:"-"`
	// JournalUntil is the time of the last record that was read from the journal.
	JournalUntil time.Time `json:"-"`
	// JournalNamed is set if the user asked for the journal.
	JournalNamed bool `json:"-"`
	// BlindSpots say what the report cannot know.
	BlindSpots []string `json:"blind_spots"`
}

// A Node is the node as `check` gives it, with two fields that the report's JSON has besides.
type Node struct {
	check.Node
	StateEvidence string `json:"evidence"`
	Incomplete    bool   `json:"incomplete,omitempty"`
}

// Coverage says whether the node's stderr was read. Crashes go nowhere else.
type Coverage string

// The answers.
const (
	Read      Coverage = "read"
	NotRead   Coverage = "not-read"
	Uncertain Coverage = "unknown"
)

// New puts an account into words.
func New(account *incident.Account, reading Reading) *Report {
	r := &Report{
		FormatVersion: formatVersion, Time: time.Now().UTC(), Severity: account.Severity, Reading: reading,
		Findings: account.Findings, Problems: account.Problems, Noise: account.Noise, Timeline: account.Timeline,
		Axis: account.Axis, Duplicates: account.Duplicates, Unlisted: account.Unlisted, account: account,
	}
	if o := account.Observation; o != nil {
		r.Node, r.Databases = &Node{o.Node, o.Node.Evidence, o.Incomplete}, o.Databases
		r.Node.DataDir = cmp.Or(r.DataDir, r.Node.DataDir)
	}
	r.Sources, r.Stderr = append([]string{}, r.Sources...), reading.coverage(account)
	r.BlindSpots = r.blindSpots()
	r.sumUp()
	return r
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
