package annotator

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/cues"
	"sidenote/patterns"
)

// A fact is what one healthy line says about its node. Its strings borrow the block's memory.
type fact struct {
	version           string
	replica, database string
	storage           storageStep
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
		return fact{storage: snapshotTaken, database: leadingIdentity(rest)}
	case cues.SnapshotSetAside.Starts(message):
		return fact{storage: snapshotSetAside, replica: replicaIn(message)}
	case cues.FreshLog.Ends(message):
		return fact{storage: logBegun, replica: replicaIn(message)}
	}
	return fact{}
}
