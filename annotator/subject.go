package annotator

import "strings"

const identityLength = 64

func leadingIdentity(s string) string {
	n := 0
	for n < len(s) && isHex(s[n]) {
		n++
	}
	if n != identityLength {
		return ""
	}
	return s[:n]
}

// isHex does not branch, since no processor can predict the digits of an identity.
func isHex(c byte) bool { return c >= '0' && uint64(0x7e0000000003ff)>>(c-'0')&1 != 0 }

// databaseCues are what the node writes before a database's identity, and not before a client's.
var databaseCues = [...]string{
	"[", " @ ", "db=", "db_id=", "atabase=", "atabase ", "atabase: ", "atabase `", "atabase=Identity(",
	"atabase Identity(", "atabase_identity=", "updated, ", "updating `", "dropping host ",
}

// subjectOf finds the database and the replica that a node's message is about.
func subjectOf(message string) (database, replica string) {
	head := message[:min(len(message), 4096)]
	return identityIn(head), replicaIn(head)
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

func identityIn(head string) string {
	// Every run of 64 hex digits covers one of these positions.
	for probe := identityLength - 1; probe < len(head); probe += identityLength {
		start := probe
		for start >= 0 && probe-start < identityLength && isHex(head[start]) {
			start--
		}
		identity, before := leadingIdentity(head[start+1:]), head[:start+1]
		if identity == "" {
			continue
		}
		for _, cue := range databaseCues {
			if strings.HasSuffix(before, cue) {
				return identity
			}
		}
		if strings.HasSuffix(before, " for ") && strings.Contains(before, "init replica ") {
			return identity
		}
	}
	return ""
}
