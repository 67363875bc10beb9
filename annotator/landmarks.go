package annotator

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// A lesson is what one healthy line reveals.
type lesson struct {
	version           string
	replica, database string
}

// A landmark is a healthy message that is searched for with the errors.
type landmark struct {
	opening   string
	milestone Milestone
	read      func(rest string) lesson
}

var landmarks = [...]landmark{
	{opening: dialect.VersionLine, read: func(rest string) lesson { return lesson{version: firstWord(rest)} }},
	{opening: "launching module db=", read: func(rest string) lesson {
		_, replica, _ := strings.Cut(rest, " replica=")
		return replicaLesson(firstWord(replica), rest)
	}},
	{opening: "dropping host ", read: func(rest string) lesson {
		_, replica, _ := strings.Cut(rest, "/")
		return replicaLesson(firstWord(replica), rest)
	}},
	{opening: "Starting SpacetimeDB listening", milestone: Start},
	{opening: "Shutting down server", milestone: Stop},
	{opening: "Database updated", milestone: Publish},
}

func landmarkLiterals() []string {
	literals := make([]string, len(landmarks))
	for i := range landmarks {
		literals[i] = landmarks[i].opening
	}
	return literals
}

func firstWord(s string) string {
	if end := strings.IndexAny(s, " \n"); end >= 0 {
		s = s[:end]
	}
	return strings.Clone(s[:min(len(s), 64)])
}

// replicaLesson leaves out replica 0, the trial instance that validates a publish.
func replicaLesson(replica, startsWithIdentity string) lesson {
	identity := leadingIdentity(startsWithIdentity)
	if identity == "" || replica == "" || replica == "0" {
		return lesson{}
	}
	return lesson{replica: replica, database: strings.Clone(identity)}
}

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

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' }

// databaseCues are what the node writes before a database's identity, and not before a client's.
var databaseCues = [...]string{"[", " @ ", "db=", "db_id=", "atabase=", "atabase ", "atabase: ", "atabase `", "atabase=Identity(",
	"atabase Identity(", "atabase_identity=", "updated, ", "updating `", "dropping host "}

// subjectOf finds the database, or else the replica, that a node's message is about.
func subjectOf(message string) (database, replica string) {
	const replicas = "replicas/"
	head := message[:min(len(message), 4096)]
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
				return identity, ""
			}
		}
		if strings.HasSuffix(before, " for ") && strings.Contains(before, "init replica ") {
			return identity, ""
		}
	}
	if _, rest, ok := strings.Cut(head, replicas); ok {
		replica, _, _ = strings.Cut(rest, "/")
	}
	return "", replica
}
