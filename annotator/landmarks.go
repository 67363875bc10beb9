package annotator

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/patterns"
)

// A lesson is what one healthy line reveals. Its strings borrow the block's memory.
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

// findLandmark sets the entry's milestone, and gives what it reveals.
func (r *reading) findLandmark() lesson {
	switch r.Kind {
	case dialect.Crash:
		if !r.inAnotherProgram() {
			r.milestone = Crash
		}
	case dialect.FailedStart:
		r.milestone = FailedStart
	case dialect.Node, dialect.Banner:
		for _, hit := range r.hits {
			if nominates(hit) {
				continue
			}
			mark := &landmarks[hit.Literal]
			if rest, ok := strings.CutPrefix(r.parsed.Message, mark.opening); ok {
				if r.milestone = mark.milestone; mark.read != nil {
					return mark.read(rest)
				}
				break
			}
		}
	default:
	}
	return lesson{}
}

// nominates tells a hit on a record's literal from one on a landmark.
func nominates(hit patterns.Hit) bool { return int(hit.Literal) >= len(landmarks) }

func firstWord(s string) string {
	if end := strings.IndexAny(s, " \n"); end >= 0 {
		s = s[:end]
	}
	return s[:min(len(s), 64)]
}

// replicaLesson leaves out replica 0, the trial instance that validates a publish.
func replicaLesson(replica, startsWithIdentity string) lesson {
	identity := leadingIdentity(startsWithIdentity)
	if identity == "" || replica == "" || replica == "0" {
		return lesson{}
	}
	return lesson{replica: replica, database: identity}
}
