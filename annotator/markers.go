package annotator

import (
	"maps"
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/ascii"
	"sidenote/internal/cues"
	"sidenote/patterns"
)

// A fact is what one healthy line says about its node. Its strings borrow the block's memory.
type fact struct {
	version           string
	replica, database string
	// These show a lost commitlog: see [freshLogs].
	logBegun, snapshotTaken, snapshotSetAside bool
}

// markers are the words of the healthy messages that give a milestone or a fact. The scan for errors finds them too.
var markers = slices.Concat(cues.Version, cues.Start, cues.Stop, cues.Publish, cues.Launch, cues.Close,
	cues.FreshLog, cues.SnapshotTaken, cues.SnapshotSetAside)

// isRecordHit tells a hit on a record's literal from one on a marker.
func isRecordHit(hit patterns.Hit) bool { return int(hit.Literal) >= len(markers) }

// readMarker sets the entry's milestone, and gives what it reveals.
func (r *entry) readMarker() fact {
	message := r.parsed.Message
	switch {
	case r.Kind == dialect.Crash && !r.inUsersSource() && !cues.OtherProgram.In(r.parsed.File):
		r.milestone = Crash
	case r.Kind == dialect.FailedStart:
		r.milestone = FailedStart
	case r.Kind == dialect.UnitStop:
		r.milestone = Stop
	case r.Kind == dialect.ModuleJSON && r.Level == LevelInfo && r.parsed.File == "" && // only the node's have no file
		slices.Contains(cues.Publish, message):
		r.milestone = Publish
	case r.Kind == dialect.Banner && cues.Version.Starts(message):
		_, version, _ := cues.Version.Cut(message)
		return fact{version: version[:min(strings.IndexAny(version+" ", " \n"), 64)]}
	case r.Kind != dialect.Node || !slices.ContainsFunc(r.hits, func(h patterns.Hit) bool { return !isRecordHit(h) }):
	case cues.Start.Starts(message):
		r.milestone = Start
	case cues.Stop.Starts(message):
		r.milestone = Stop
	case cues.Publish.Starts(message):
		r.milestone = Publish
	case cues.Launch.Starts(message):
		return replicaAfter(cues.Launch, message)
	case cues.Close.Starts(message):
		return replicaAfter(cues.Close, message)
	case cues.SnapshotTaken.Starts(message):
		_, rest, _ := cues.SnapshotTaken.Cut(message)
		return fact{snapshotTaken: true, database: leadingIdentity(rest)}
	case cues.SnapshotSetAside.Starts(message):
		return fact{snapshotSetAside: true, replica: replicaIn(message)}
	case cues.FreshLog.Ends(message):
		return fact{logBegun: true, replica: replicaIn(message)}
	}
	return fact{}
}

const identityLength = 64

func leadingIdentity(s string) string {
	if digits := ascii.Hex.Leading(s[:min(len(s), identityLength+1)]); len(digits) == identityLength {
		return digits
	}
	return ""
}

// replicaIn reads the id in a replica's path.
func replicaIn(head string) string {
	if strings.IndexByte(head, '/') < 0 && strings.IndexByte(head, '\\') < 0 {
		return ""
	}
	_, rest, _ := strings.Cut(head, "replicas")
	if !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, `\`) {
		return ""
	}
	return ascii.Digits.Leading(rest[1:])
}

// replicaAfter reads a database's identity after a cue, and takes the next number for its replica.
// It leaves out replica 0, the trial instance that validates a publish.
func replicaAfter(cue cues.Cue, message string) fact {
	_, rest, _ := cue.Cut(message)
	database := leadingIdentity(rest)
	rest = ascii.Digits.From(rest[len(database):])
	if replica := ascii.Digits.Leading(rest[:min(len(rest), 20)]); database != "" && replica != "" && replica != "0" {
		return fact{replica: replica, database: database}
	}
	return fact{}
}

// identityIn finds the database that a node's message is about.
func identityIn(head string) string {
	// Every run of 64 hex digits covers one of these positions.
	for probe := identityLength - 1; probe < len(head); probe += identityLength {
		lowest := probe + 1 - identityLength
		start := lowest + len(ascii.Hex.TrimRight(head[lowest:probe+1]))
		if identity := leadingIdentity(head[start:]); identity != "" && announcesDatabase(head[:start]) {
			return identity
		}
	}
	return ""
}

func announcesDatabase(before string) bool {
	return cues.Database.Ends(before) || strings.HasSuffix(before, " for ") && cues.DatabaseFor.In(before)
}

// A node that finds no commitlog begins one, and logs just what it does for a new database. Only what follows tells
// them apart: a new database has no snapshot to set aside until it has taken one.

// lostLogSlug is the record for a snapshot that is set aside sooner.
const lostLogSlug = "snapshot-outlived-commitlog"

// maxFreshLogs bounds the replicas that are remembered.
const maxFreshLogs = 1000

// freshLogs has the replicas that began a commitlog in the node's present run, and have taken no snapshot since.
// It gives each one's database, once that has been launched.
type freshLogs map[string]string

// showsLoss takes the next fact of a stream, and reports whether it is the first sign of a lost commitlog.
func (logs freshLogs) showsLoss(f fact) bool {
	database, isFresh := logs[f.replica]
	switch {
	case f.logBegun && len(logs) < maxFreshLogs:
		logs[strings.Clone(f.replica)] = ""
	case f.snapshotTaken:
		maps.DeleteFunc(logs, func(_, database string) bool { return database == f.database })
	case f.snapshotSetAside:
		delete(logs, f.replica)
		return database != "" // old releases log no launch, so their snapshots cannot be told apart
	case isFresh:
		logs[strings.Clone(f.replica)] = strings.Clone(f.database)
	}
	return false
}

// explainAsLoss gives the event of that sign the catalog's record for it.
func explainAsLoss(j *job, e *Event, catalog *patterns.Catalog) {
	for _, record := range catalog.Records() {
		if record.Slug == lostLogSlug {
			e.Slug, e.Severity, e.Fingerprint, e.Template = record.Slug, record.Severity, "", ""
			w := worker{job: j, explanations: map[*patterns.Record]*explanation{}}
			w.explain(e, []patterns.Match{{Record: record, Fixed: e.Highlight}})
		}
	}
}
