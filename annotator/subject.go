package annotator

import (
	"strings"

	"sidenote/internal/ascii"
	"sidenote/internal/cues"
)

const identityLength = 64

func leadingIdentity(s string) string {
	if digits := ascii.Hex.Leading(s); len(digits) == identityLength {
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
		if start <= probe && announcesDatabase(head[:start]) {
			if identity := leadingIdentity(head[start:]); identity != "" {
				return identity
			}
		}
	}
	return ""
}

func announcesDatabase(before string) bool {
	return cues.Database.Ends(before) || strings.HasSuffix(before, " for ") && cues.DatabaseFor.In(before)
}
