package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sidenote/internal/node"
	"sidenote/internal/node/snapshot"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// formatVersion is the version of an [Observation]'s JSON.
const formatVersion = 1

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

// An Observation is all that one check of a node has shown. docs/reference/check.md describes its fields.
type Observation struct {
	FormatVersion int    `json:"format_version"`
	Summary       string `json:"summary"`
	// Severity is that of the worst finding.
	Severity  patterns.Severity `json:"severity,omitempty"`
	Node      Node              `json:"node"`
	Databases []Database        `json:"databases"`
	// Unreferenced are the replicas that no database refers to.
	Unreferenced []Unreferenced `json:"unreferenced_replicas,omitempty"`
	// Findings are in order, worst first.
	Findings []Finding `json:"findings"`
	Skipped  []Skip    `json:"not_checked"`
	// Incomplete is set if a file could not be read or understood, so there may be harm without a finding.
	Incomplete bool `json:"incomplete,omitempty"`

	// At is when the node's status was taken, and FilesAt when the reading of all the rest began.
	At      time.Time `json:"-"`
	FilesAt time.Time `json:"-"`
	// LogsOnly is set for a folder that holds no more than a node's logs.
	LogsOnly bool `json:"-"`
	// listsDatabases is set if a control database was read that has been used, as none in an empty mount point has.
	listsDatabases bool
}

// Database gives the database of an identity, or nil.
func (o *Observation) Database(identity string) *Database {
	for i := range o.Databases {
		if o.Databases[i].Identity == identity {
			return &o.Databases[i]
		}
	}
	return nil
}

// About gives the findings about one database, or with "" those about the whole node.
func (o *Observation) About(identity string) (findings []Finding) {
	for i := range o.Findings {
		if o.Findings[i].Database == identity {
			findings = append(findings, o.Findings[i])
		}
	}
	return findings
}

func (o *Observation) has(identity, slug string) bool {
	return slices.ContainsFunc(o.About(identity), func(f Finding) bool { return f.Slug == slug })
}

// HasUntriedBlanks reports whether a recovery has emptied commits, and only a start can show that they replay.
func (o *Observation) HasUntriedBlanks() bool {
	return slices.ContainsFunc(o.Findings, func(f Finding) bool { return f.Slug == blankCommits })
}

// Covers reports whether the lack of a finding about a database, or with "" about the node, means that all is well.
func (o *Observation) Covers(identity string) bool {
	isGone := identity != "" && o.Database(identity) == nil
	mayBeHidden := !o.listsDatabases || o.Node.NextStart == Exits || o.has("", ControlDBDamaged)
	if o.LogsOnly || isGone && mayBeHidden {
		return false
	}
	return !slices.ContainsFunc(o.Skipped, func(s Skip) bool {
		return (s.Reason == Unreadable || s.Reason == BeingPublished) &&
			(s.Database == identity || isGone && s.Database == "")
	})
}

// add takes over what one part of the check has found.
func (o *Observation) add(part *Observation) {
	o.Findings = append(o.Findings, part.Findings...)
	for _, s := range part.Skipped {
		o.skip(s.Reason, s.Database, "%s", s.Text)
	}
}

// A Node is the state of the whole node.
type Node struct {
	DataDir string `json:"data_dir"`
	// Version is the running node's, or else the highest that has run here.
	Version string `json:"version,omitempty"`
	// JudgedAs is the newest release that sidenote knows, if the next start is that of a later one.
	JudgedAs string `json:"judged_as,omitempty"`
	node.Status
	NextStart Outcome `json:"next_start"`
	// User is the user for whom permissions were judged.
	User string `json:"user,omitempty"`
	Disk *Disk  `json:"disk,omitempty"`
	// Backups is nil unless the options name their folder, and it has answered.
	Backups *Backups `json:"backups,omitempty"`
}

// A Disk says where the room went.
type Disk struct {
	node.Space
	LogBytes    int64 `json:"log_bytes"`
	BytesPerDay int64 `json:"bytes_per_day,omitempty"`
	// GrowthSeconds is for how long the largest part of that growth was seen.
	GrowthSeconds int64 `json:"growth_seconds,omitempty"`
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
	State     DatabaseState `json:"state"`
	NextStart Outcome       `json:"next_start"`
	// FirstTransaction is the first that its commitlog still has.
	FirstTransaction uint64 `json:"first_transaction,omitempty"`
	// LastTransaction is the last that the next start keeps, and LastTime the last time that those give.
	LastTransaction *uint64   `json:"last_transaction,omitempty"`
	LastTime        time.Time `json:"last_time,omitzero"`

	Use Use `json:"-"`
	// Created is when it was first set up, and Emptied when it was set up again from nothing. Either may be zero.
	Created time.Time `json:"-"`
	Emptied time.Time `json:"-"`
	// LastWrite is the time of its last commit, even if the next start does not get there.
	LastWrite time.Time `json:"-"`
	// FirstSnapshot is when its snapshot of transaction 0 was written.
	FirstSnapshot time.Time `json:"-"`
	// Verified is when a deep check last began, if its files have not changed since.
	// Sound is set if that check read everything, and found not even a torn write.
	Verified time.Time `json:"-"`
	Sound    bool      `json:"-"`
	// SoundSnapshots are those that were verified and that a start could use, oldest first.
	SoundSnapshots []snapshot.Snapshot `json:"-"`
	// Launches are its first two in the node's log. That check reads them too.
	Launches []time.Time `json:"-"`

	doubtful bool // as one of its findings is
}

// Key tells a database from any other, also in a data directory that was made anew.
func (d Database) Key() string { return d.Replica + " " + d.Identity }

// Label gives its name, or the start of its identity.
func (d Database) Label() string { return cmp.Or(d.Name, text.ShortName(d.Identity)) }

// A Usage is the room that a replica takes.
type Usage struct {
	Bytes          int64 `json:"bytes"`
	CommitlogBytes int64 `json:"commitlog_bytes"`
	SnapshotBytes  int64 `json:"snapshot_bytes"`
	LogBytes       int64 `json:"log_bytes"`
	BytesPerDay    int64 `json:"bytes_per_day,omitempty"`
	// PrunableBytes is about what pruning would free.
	PrunableBytes int64 `json:"prunable_bytes,omitempty"`
	// Estimated is set if it has too many files to measure them all.
	Estimated bool `json:"estimated,omitempty"`

	growthSpan time.Duration
	lastWrite  time.Time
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
func (o *Observation) finish() {
	isUnjudged := func(d Database) bool { return d.NextStart == Unknown && o.Covers(d.Identity) }
	o.Incomplete = slices.ContainsFunc(o.Skipped, func(s Skip) bool { return s.Reason >= Undecided }) ||
		slices.ContainsFunc(o.Databases, isUnjudged)
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity, a.Severity) })
	if len(o.Findings) > 0 {
		o.Severity = o.Findings[0].Severity
	}
	o.Summary = o.summary()
}

func (o *Observation) summary() string {
	problems := 0
	for _, f := range o.Findings {
		if f.Severity > patterns.Info {
			problems++
		}
	}
	doesNotStart := func(d Database) bool { return d.NextStart != Starts }
	var verdict string
	switch {
	case o.Incomplete:
		verdict = "Not everything could be checked, so this is no all-clear."
	case o.Node.NextStart != Starts || slices.ContainsFunc(o.Databases, doesNotStart):
		verdict = "See the next start of each database."
	case o.HasUntriedBlanks():
		verdict = "The node will start, but this is no all-clear."
	case len(o.Databases) == 0:
		verdict = "The node will start, and has no databases."
	case len(o.Databases) == 1:
		verdict = fmt.Sprintf("The node will start, and %s will open with its data.", o.Databases[0].Label())
	default:
		verdict = fmt.Sprintf("The node will start, and its %s will open with their data.",
			text.Count(len(o.Databases), "database"))
	}
	if problems == 0 && !o.Incomplete {
		return "No problem found. " + verdict
	} else if problems == 0 {
		return verdict
	}
	worst := o.Findings[0]
	summary := text.Join(": ", worst.Label(), worst.Title+".")
	if problems > 1 {
		summary += " " + text.Plural(problems-1, "more problem follows.", "more problems follow.")
	}
	if o.Incomplete || o.Severity < patterns.Error {
		summary += " " + verdict
	}
	return summary
}
