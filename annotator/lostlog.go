package annotator

import (
	"maps"
	"strings"

	"sidenote/patterns"
)

// A node that finds no commitlog begins one, and logs just what it does for a new database. Only what follows tells
// them apart: a new database has no snapshot to set aside until it has taken one.

// lostLogSlug is the record for a snapshot that is set aside sooner.
const lostLogSlug = "snapshot-outlived-commitlog"

// A storageStep is one of the messages that show this.
type storageStep uint8

const (
	logBegun storageStep = iota + 1
	snapshotTaken
	snapshotSetAside
)

// maxFreshLogs bounds the replicas that are remembered.
const maxFreshLogs = 1000

// freshLogs has the replicas that began a commitlog in the node's present run, and have taken no snapshot since.
// It gives each one's database, once that has been launched.
type freshLogs map[string]string

// showsLoss takes the next fact of a stream, and reports whether it is the first sign of a lost commitlog.
func (logs freshLogs) showsLoss(f fact) bool {
	database, isFresh := logs[f.replica]
	switch {
	case f.storage == logBegun && len(logs) < maxFreshLogs:
		logs[strings.Clone(f.replica)] = ""
	case f.storage == snapshotTaken:
		maps.DeleteFunc(logs, func(_, database string) bool { return database == f.database })
	case f.storage == snapshotSetAside:
		delete(logs, f.replica)
		return database != "" // old releases log no launch, so their snapshots cannot be told apart
	case isFresh:
		logs[strings.Clone(f.replica)] = strings.Clone(f.database)
	}
	return false
}

// explainAsLoss gives the event of that sign the catalog's record for it.
func explainAsLoss(e *Event, catalog *patterns.Catalog) {
	for _, record := range catalog.Records() {
		if record.Slug == lostLogSlug {
			e.Slug, e.Severity, e.Fingerprint, e.Template = record.Slug, record.Severity, "", ""
			w := worker{explanations: map[*patterns.Record]*explanation{}}
			w.explain(e, []patterns.Match{{Record: record, Fixed: e.Highlight}})
		}
	}
}
