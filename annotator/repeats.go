package annotator

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
)

// A worker remembers so many verdicts, on messages of at most so many bytes.
const (
	maxRemembered      = 1024
	maxRememberedBytes = 1024
)

// A statement is all of an entry that its verdict depends on.
type statement struct {
	kind                    dialect.Kind
	level                   Level
	line                    int
	function, file, message string
}

func (r *entry) statement() statement {
	return statement{r.Kind, r.Level, r.parsed.Line, r.parsed.Function, r.parsed.File, r.parsed.Message}
}

// repeats remembers the verdicts on the statements that a storm repeats word for word. It keeps one only
// when no other has come to its place in between, so a log without repeats pays one hash an entry.
type repeats [maxRemembered]struct {
	lastSeen, hash uint64
	*repeat
}

type repeat struct {
	statement
	verdict verdict
	event   Event
}

// find gives what is remembered of a statement. If that is nothing, it may give the room to fill in.
func (r *repeats) find(s *statement) (_ *repeat, known bool) {
	if len(s.function)+len(s.file)+len(s.message) > maxRememberedBytes {
		return nil, false
	}
	hash := xxhash.Sum64String(s.message) + uint64(s.line)
	place := &r[hash%maxRemembered]
	again := place.lastSeen == hash
	place.lastSeen = hash
	if place.hash == hash && place.repeat != nil && place.statement == *s {
		return place.repeat, true
	}
	if !again {
		return nil, false
	}
	kept := &repeat{statement: *s}
	kept.function, kept.file, kept.message = strings.Clone(s.function), strings.Clone(s.file), strings.Clone(s.message)
	place.hash, place.repeat = hash, kept
	return kept, false
}
