package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sidenote/internal/incident"
	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// FormatVersion is that of a [Report] as JSON.
const FormatVersion = 1

// Two things in [Report.NotChecked] that are no cause for worry.
const (
	NotDeep        = "Older segments and snapshots, which the next start does not read: --deep verifies them."
	BeingPublished = "it is being published just now."
)

// An Outcome is what the next start does.
type Outcome string

// The outcomes. A node starts or exits; the others are a database's.
const (
	Starts    Outcome = "starts"
	Exits     Outcome = "exits"
	Empty     Outcome = "empty"
	Refuses   Outcome = "refuses"
	KillsNode Outcome = "kills-node"
	Unknown   Outcome = "unknown"
)

// A Report is the result of a check. docs/check.md describes its fields.
type Report struct {
	FormatVersion int    `json:"format_version"`
	Summary       string `json:"summary"`
	// Severity is that of the worst finding.
	Severity  patterns.Severity `json:"severity,omitempty"`
	Node      Node              `json:"node"`
	Databases []Database        `json:"databases"`
	// Unreferenced are the replicas that no database refers to.
	Unreferenced []Unreferenced `json:"unreferenced_replicas,omitempty"`
	// Findings are in order, worst first.
	Findings   []incident.Finding `json:"findings"`
	NotChecked []string           `json:"not_checked"`
	// Incomplete is set if a file could not be read or understood, so that no finding does not mean no harm.
	Incomplete bool `json:"incomplete,omitempty"`
	// Unreadable narrows that to a read that failed.
	Unreadable bool `json:"-"`
	// HasMetrics is set if the node's metrics were read.
	HasMetrics bool `json:"-"`
}

// A Node is the state of the whole node.
type Node struct {
	DataDir string `json:"data_dir"`
	// Version is the running node's, or else the highest that has run here.
	Version       string     `json:"version,omitempty"`
	State         node.State `json:"state"`
	StateEvidence string     `json:"state_evidence"`
	NextStart     Outcome    `json:"next_start"`
	PID           int        `json:"pid,omitempty"`
	// URL is where the probe asked.
	URL string `json:"url,omitempty"`
	// User is the one for whom permissions were judged.
	User string `json:"user,omitempty"`
	Disk *Disk  `json:"disk,omitempty"`
}

// A Disk says where the room went.
type Disk struct {
	FreeBytes   uint64 `json:"free_bytes"`
	TotalBytes  uint64 `json:"total_bytes"`
	LogBytes    int64  `json:"log_bytes"`
	BytesPerDay int64  `json:"bytes_per_day,omitempty"`
	// FullAt is left out if it is over ten years away.
	FullAt time.Time `json:"full_at,omitzero"`
}

// A Database is one that the control database knows.
type Database struct {
	Name     string   `json:"name,omitempty"`
	Names    []string `json:"names,omitempty"` // if it has several
	Identity string   `json:"identity"`
	Replica  string   `json:"replica,omitempty"`
	Path     string   `json:"path,omitempty"`
	Usage
	NextStart Outcome `json:"next_start"`
	// LastTransaction is the last that the next start keeps, and LastTime the last time that those give.
	LastTransaction *uint64   `json:"last_transaction,omitempty"`
	LastTime        time.Time `json:"last_time,omitzero"`
}

// Label gives its name, or the start of its identity.
func (d Database) Label() string { return cmp.Or(d.Name, text.ShortName(d.Identity)) }

// A Usage is the room that a replica takes. Only [Run] measures it.
type Usage struct {
	Bytes          int64 `json:"bytes"`
	CommitlogBytes int64 `json:"commitlog_bytes"`
	SnapshotBytes  int64 `json:"snapshot_bytes"`
	LogBytes       int64 `json:"log_bytes"`
	BytesPerDay    int64 `json:"bytes_per_day,omitempty"`
}

// An Unreferenced replica is that of a deleted or cleared database, or one whose record was lost.
type Unreferenced struct {
	Replica string `json:"replica"`
	Path    string `json:"path"`
	// Identity is the one in its snapshots, and Name the name that this has now.
	Identity  string    `json:"identity,omitempty"`
	Name      string    `json:"name,omitempty"`
	Bytes     int64     `json:"bytes"`
	LastWrite time.Time `json:"last_write,omitzero"`
}

// finish puts the findings in order, and sums up.
func (r *Report) finish() {
	slices.SortStableFunc(r.Findings, func(a, b incident.Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	if len(r.Findings) > 0 {
		r.Severity = r.Findings[0].Severity
	}
	r.Summary = r.summary()
}

func (r *Report) summary() string {
	problems := 0
	for _, f := range r.Findings {
		if f.Severity > patterns.Info {
			problems++
		}
	}
	doesNotStart := func(d Database) bool { return d.NextStart != Starts }
	var verdict string
	switch {
	case r.Incomplete:
		verdict = "Not everything could be checked, so this is no all-clear."
	case r.Node.NextStart != Starts || slices.ContainsFunc(r.Databases, doesNotStart):
		verdict = "See the next start of each database."
	case len(r.Databases) == 0:
		verdict = "The node will start. It has no databases."
	case len(r.Databases) == 1:
		verdict = fmt.Sprintf("The node will start, and %s will open with its data.", r.Databases[0].Label())
	default:
		verdict = fmt.Sprintf("The node will start, and its %s will open with their data.",
			text.Count(len(r.Databases), "database"))
	}
	if problems == 0 && !r.Incomplete {
		return "No problem found. " + verdict
	} else if problems == 0 {
		return verdict
	}
	worst := r.Findings[0]
	summary := worst.Title + "."
	if worst.Database != "" {
		summary = cmp.Or(worst.DatabaseName, text.ShortName(worst.Database)) + ": " + summary
	}
	if problems > 1 {
		summary += " " + text.Plural(problems-1, "more problem follows.", "more problems follow.")
	}
	if r.Incomplete || r.Severity < patterns.Error {
		summary += " " + verdict
	}
	return summary
}
