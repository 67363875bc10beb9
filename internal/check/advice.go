package check

import (
	"fmt"
	"sync"

	"sidenote/internal/node"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/patterns/builtin"
)

// The slugs of the findings. patterns/builtin/advice/check.toml has their advice.
const (
	CommitsStranded      = "check-commits-stranded"
	CommitDamaged        = "check-commit-damaged"
	ReplayStopsShort     = "check-replay-stops-short"
	StartKillsNode       = "check-start-kills-node"
	SegmentHeaderDamaged = "check-segment-header-damaged"
	FirstCommitUnusable  = "check-first-commit-unusable"
	CommitsOutOfOrder    = "check-commits-out-of-order"
	SegmentMissing       = "check-segment-missing"
	LastSegmentSealed    = "check-last-segment-compressed"
	StartsEmpty          = "check-starts-empty"
	SnapshotAhead        = "check-snapshot-ahead-of-log"
	SnapshotBlocksStart  = "check-snapshot-blocks-start"
	InvalidNameTaken     = "check-invalid-snapshot-name-taken"
	StraySegment         = "check-stray-segment"
	OwnerDiffers         = "check-owner-differs"
	ForeignData          = "check-foreign-data"
	ProgramBlocksStart   = "check-program-blocks-start"
	DatabaseDenied       = "check-database-permission-denied"
	DatabaseObstructed   = "check-database-path-unusable"
	DatabaseNoReplica    = "check-database-without-replica"

	SegmentsOverlap   = "check-segments-overlap"
	IndexBeyondLog    = "check-index-beyond-log"
	SnapshotDiscarded = "check-snapshot-discarded"
	WasEmptied        = "check-database-was-emptied"

	IndexAheadOfSync = "check-index-ahead-of-sync"
	HistoryDamaged   = "check-history-damaged"
	SnapshotDamaged  = "check-snapshot-damaged"
	ProgramDamaged   = "check-program-damaged"
	StubKept         = "check-stray-bytes"
	BlanksReplayed   = "check-blank-commits"
	WriteDenied      = "check-write-permission-denied"
	TornWrite        = "check-torn-write"

	MetadataBroken    = "check-metadata-broken"
	VersionRefused    = "check-version-refused"
	ConfigBroken      = "check-config-broken"
	HalfKeyPair       = "check-half-key-pair"
	KeysMissing       = "check-keys-missing"
	NodeDenied        = "check-node-permission-denied"
	NodeObstructed    = "check-node-path-unusable"
	ControlDBMissing  = "check-control-db-missing"
	ControlDBDamaged  = "check-control-db-damaged"
	ControlDBOldPart  = "check-control-db-old-damage"
	ReplicaUnreferred = "check-unreferenced-replicas"
	DiskFull          = "check-disk-full"
	DiskFilling       = "check-disk-filling"

	NodeSuspended     = "check-node-suspended"
	NodeNotResponding = "check-node-not-responding"
	NodeInMemory      = "check-node-in-memory"
	DeletedFileInUse  = "check-deleted-file-in-use"
	DatabaseFailing   = "check-database-failed-to-open"
	ReducerQueue      = "check-reducer-queue"
	OutgoingQueue     = "check-outgoing-queue"
	DescriptorsLow    = "check-descriptors-near-limit"
)

// builtinRecords is loaded only once there is a finding, which keeps the check of a healthy node quick.
var builtinRecords = sync.OnceValues(func() (map[string]*patterns.Record, error) {
	records, err := builtin.Records()
	bySlug := map[string]*patterns.Record{}
	for _, record := range records {
		if record.Only == patterns.InCheck {
			bySlug[record.Slug] = &record
		}
	}
	return bySlug, err
})

// saveRows comes before any step that stops a node whose memory may hold more than its files.
const saveRows = "Do not stop the node yet: if it still serves this database, its memory may be the only whole copy. " +
	"Save the rows of each table with `spacetime sql` first."

// advise gives each finding its record's words and severity.
func (c *Checker) advise(o *Observation) error {
	for i := range o.Findings {
		f := &o.Findings[i]
		f.Record = c.overrides[f.Slug]
		if f.Record == nil {
			defaults, err := builtinRecords()
			if err != nil {
				return fmt.Errorf("built-in catalog: %w", err)
			}
			f.Record = defaults[f.Slug] // a test holds the slugs to the catalog
		}
		f.Fault, f.Title, f.Steps = f.Record.Fault, f.Record.Title, []string{}
		f.Severity, f.Cause = f.Record.Severity, f.Record.Documentation
		// While the run that emptied a database goes on, its clients write to the wrong history.
		if f.Slug == WasEmptied && f.Severity == patterns.Error && o.Node.State == node.Running &&
			f.LostUntil.After(o.Node.Started) {
			f.Severity = patterns.Critical
		}
		if f.needsStop && o.Database(f.Database).Use != Closed {
			f.Steps = append(f.Steps, saveRows)
		}
		for _, step := range f.Record.Solutions {
			if f.Replica != "" {
				step = text.WithReplica(step, string(c.dir.Replica(f.Replica)))
			}
			f.Steps = append(f.Steps, step)
		}
	}
	return nil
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
