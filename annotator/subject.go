package annotator

import "strings"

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

// databaseCues are what the node writes before a database's identity, and not before a client's.
var databaseCues = [...]string{
	"[", " @ ", "db=", "db_id=", "atabase=", "atabase ", "atabase: ", "atabase `", "atabase=Identity(",
	"atabase Identity(", "atabase_identity=", "updated, ", "updating `", "dropping host ",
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
	id := rest[1:]
	return id[:len(id)-len(strings.TrimLeft(id, "0123456789"))]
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
	for _, cue := range &databaseCues {
		if n := len(before) - len(cue); n >= 0 && before[n] == cue[0] && before[n:] == cue {
			return true
		}
	}
	return strings.HasSuffix(before, " for ") && strings.Contains(before, "init replica ")
}
