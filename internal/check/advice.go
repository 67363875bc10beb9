package check

import (
	"sync"

	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

// The slugs that code tells apart. Every other slug stands where its finding is made.
// patterns/builtin/advice/check.toml has the advice, and a test holds all slugs to it.
const (
	NodeSuspended     = "check-node-suspended"
	NodeNotResponding = "check-node-not-responding"
	DatabaseFailing   = "check-database-failed-to-open"
	TornWrite         = "check-torn-write"
	StubKept          = "check-stray-bytes"
	SegmentsOverlap   = "check-segments-overlap"
	WasEmptied        = "check-database-was-emptied"
	ProgramDamaged    = "check-program-damaged"
	WriteDenied       = "check-write-permission-denied"
	ControlDBMissing  = "check-control-db-missing"
	ControlDBDamaged  = "check-control-db-damaged"
	DeletedFileInUse  = "check-deleted-file-in-use"
	HistoryDamaged    = "check-history-damaged"
	Frozen            = "check-database-frozen"
	ReducerSlow       = "check-reducer-slow"
	ScheduleStopped   = "check-schedule-stopped"
	blankCommits      = "check-blank-commits"
	copyUnfinished    = "check-copy-unfinished"
	segmentDisplaced  = "check-segment-displaced"
	readOnly          = "check-read-only"
)

// builtinRecords is loaded only once there is a finding, which keeps the check of a healthy node quick.
var builtinRecords = sync.OnceValue(func() map[string]*patterns.Record {
	bySlug := map[string]*patterns.Record{}
	for _, record := range builtin.Records() {
		if record.Only == patterns.InCheck {
			bySlug[record.Slug] = &record
		}
	}
	return bySlug
})

// saveRows comes before any step that stops a node whose memory may hold more than its files.
const saveRows = "Do not stop the node yet: if it still serves this database, its memory may be the only whole copy. " +
	"Save the rows of each table with `spacetime sql` first."

// advise gives each finding its record's words and severity.
func (c *Checker) advise(o *Observation) {
	for i := range o.Findings {
		f := &o.Findings[i]
		if f.Record = c.overrides[f.Slug]; f.Record == nil {
			f.Record = builtinRecords()[f.Slug]
		}
		f.Fault, f.Title, f.Steps = f.Record.Fault, f.Record.Title, []string{}
		f.Severity, f.Cause = f.Record.Severity, f.Record.Documentation
		// While the run that emptied a database goes on, its clients write to the wrong history.
		if f.Slug == WasEmptied && f.Severity == patterns.Error && o.Node.State == node.Running &&
			f.LostUntil.After(o.Node.Started) {
			f.Severity = patterns.Critical
		}
		if f.doubtful {
			f.Severity = min(f.Severity, patterns.Warning)
		}
		if f.needsStop && o.Database(f.Database).Use != Closed {
			f.Steps = append(f.Steps, saveRows)
		}
		for _, step := range f.Record.Solutions {
			if f.Replica != "" {
				step = text.WithReplica(step, string(c.dir.Replica(f.Replica)))
			}
			f.Steps = append(f.Steps, text.WithDataDir(step, string(c.dir)))
		}
	}
}

// findingsIn gives a catalog's records of findings, by slug. The catalog may be nil.
func findingsIn(catalog *patterns.Catalog) map[string]*patterns.Record {
	records := map[string]*patterns.Record{}
	if catalog != nil {
		for _, record := range catalog.Records() {
			if record.Only == patterns.InCheck {
				records[record.Slug] = record
			}
		}
	}
	return records
}
