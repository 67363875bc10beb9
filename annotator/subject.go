package annotator

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/cues"
)

const identityLength = 64

func leadingIdentity(s string) string {
	n := 0
	for n < len(s) && hexDigits[s[n]] {
		n++
	}
	if n != identityLength {
		return ""
	}
	return s[:n]
}

// hexDigits is a table, since no processor can predict the digits of an identity.
var hexDigits = func() (table [256]bool) {
	for _, c := range "0123456789abcdef" {
		table[c] = true
	}
	return table
}()

// replicaIn reads the id in a replica's path.
func replicaIn(head string) string {
	if strings.IndexByte(head, '/') < 0 && strings.IndexByte(head, '\\') < 0 {
		return ""
	}
	_, rest, _ := strings.Cut(head, "replicas")
	if !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, `\`) {
		return ""
	}
	return dialect.LeadingDigits(rest[1:])
}

// replicaAfter reads a database's identity after a cue, and takes the next number for its replica.
// It leaves out replica 0, the trial instance that validates a publish.
func replicaAfter(cue cues.Cue, message string) fact {
	_, rest, _ := cue.Cut(message)
	database := leadingIdentity(rest)
	rest = strings.TrimLeftFunc(rest[len(database):], func(r rune) bool { return r < '0' || r > '9' })
	if replica := dialect.LeadingDigits(rest[:min(len(rest), 20)]); database != "" && replica != "" && replica != "0" {
		return fact{replica: replica, database: database}
	}
	return fact{}
}

// identityIn finds the database that a node's message is about.
func identityIn(head string) string {
	// Every run of 64 hex digits covers one of these positions.
	for probe := identityLength - 1; probe < len(head); probe += identityLength {
		start := probe + 1
		for lowest := start - identityLength; start > lowest && hexDigits[head[start-1]]; {
			start--
		}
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
