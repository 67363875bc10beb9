package annotator

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

// A fact is what one healthy line says about its node. Its strings borrow the block's memory.
type fact struct {
	version           string
	replica, database string
}

// A marker is a healthy message that gives a milestone or a fact. The scan for errors finds it too.
type marker struct {
	opening   string
	inBanner  bool
	milestone Milestone
	read      func(rest string) fact
}

const (
	shuttingDown = "Shutting down server"
	// databaseUpdated is what the node logs of a publish, in its own log and in the module's.
	databaseUpdated = "Database updated"
)

var markers = [...]marker{
	{opening: dialect.VersionLine, inBanner: true, read: versionFact},
	{opening: dialect.WindowsVersionLine, inBanner: true, read: versionFact},
	{opening: "launching module db=", read: func(rest string) fact {
		_, replica, _ := strings.Cut(rest, " replica=")
		return replicaFact(firstWord(replica), rest)
	}},
	{opening: "dropping host ", read: func(rest string) fact {
		_, replica, _ := strings.Cut(rest, "/")
		return replicaFact(firstWord(replica), rest)
	}},
	{opening: "Starting SpacetimeDB listening", milestone: Start},
	{opening: shuttingDown, milestone: Stop},
	{opening: databaseUpdated, milestone: Publish},
}

// readMarker sets the entry's milestone, and gives what it reveals.
func (r *entry) readMarker() fact {
	switch r.Kind {
	case dialect.Crash:
		if !r.inAnotherProgram() {
			r.milestone = Crash
		}
	case dialect.FailedStart:
		r.milestone = FailedStart
	case dialect.UnitStop:
		r.milestone = Stop
	case dialect.ModuleJSON:
		// Only the node's own records have no source file.
		if r.Level == LevelInfo && r.parsed.File == "" && r.parsed.Message == databaseUpdated {
			r.milestone = Publish
		}
	case dialect.Node, dialect.Banner:
		for _, hit := range r.hits {
			if isRecordHit(hit) {
				continue
			}
			mark := &markers[hit.Literal]
			rest, ok := strings.CutPrefix(r.parsed.Message, mark.opening)
			if ok && mark.inBanner == (r.Kind == dialect.Banner) {
				r.milestone = mark.milestone
				if mark.read != nil {
					return mark.read(rest)
				}
				break
			}
		}
	default:
	}
	return fact{}
}

// isRecordHit tells a hit on a record's literal from one on a marker.
func isRecordHit(hit patterns.Hit) bool { return int(hit.Literal) >= len(markers) }

func firstWord(s string) string {
	if end := strings.IndexAny(s, " \n"); end >= 0 {
		s = s[:end]
	}
	return s[:min(len(s), 64)]
}

func versionFact(rest string) fact { return fact{version: firstWord(rest)} }

// replicaFact leaves out replica 0, the trial instance that validates a publish.
func replicaFact(replica, startsWithIdentity string) fact {
	identity := leadingIdentity(startsWithIdentity)
	if identity == "" || replica == "" || replica == "0" {
		return fact{}
	}
	return fact{replica: replica, database: identity}
}
