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

// repeats remembers the verdicts on the statements that a storm repeats. It keeps one
// only when it comes for the second time, so a log without repeats pays one hash an entry.
type repeats struct {
	seenOnce [4096]uint64
	known    map[uint64]*repeat
}

type repeat struct {
	statement
	verdict verdict
	event   Event
}

// hash gives 0 for a statement that is not worth remembering: a healthy one, or a long one.
func (s *statement) hash() uint64 {
	if s.level.Routine() || len(s.function)+len(s.file)+len(s.message) > maxRememberedBytes {
		return 0
	}
	return xxhash.Sum64String(s.message) + uint64(s.line)
}

func (r *repeats) find(hash uint64, s *statement) *repeat {
	if hash == 0 {
		return nil
	}
	if known := r.known[hash]; known != nil && known.statement == *s {
		return known
	}
	return nil
}

func (r *repeats) note(hash uint64, s *statement, v verdict, e *Event) {
	seen := &r.seenOnce[hash%uint64(len(r.seenOnce))]
	if hash == 0 || *seen != hash {
		*seen = hash
		return
	}
	if r.known == nil || len(r.known) == maxRemembered {
		r.known = map[uint64]*repeat{}
	}
	kept := &repeat{*s, v, *e}
	kept.function, kept.file, kept.message = strings.Clone(s.function), strings.Clone(s.file), strings.Clone(s.message)
	r.known[hash] = kept
}
