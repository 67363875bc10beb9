package annotator

import (
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
)

// A worker remembers at most maxRemembered verdicts, on statements of at most maxRememberedBytes.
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

// repeats remembers the verdicts on the statements that a storm repeats word for word. A statement is kept only
// when it comes to its slot twice in a row, so a log without repeats pays one hash an entry.
type repeats [maxRemembered]struct {
	lastSeen, hash uint64
	*repeat
}

type repeat struct {
	statement
	verdict verdict
	event   Event
}

// find gives the remembered verdict on a statement. For a statement that is new but worth keeping,
// it gives an empty repeat for the caller to fill in.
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
