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
	lastSeen uint64 // a statement's hash
	said     statement
	verdict  verdict
	event    *Event
}

// judgeOnce judges an entry, unless it is a repeat.
func (w *worker) judgeOnce(e *Event, r *entry, f fact) verdict {
	s := statement{r.Kind, r.Level, r.parsed.Line, r.parsed.Function, r.parsed.File, r.parsed.Message}
	if r.Level.BelowWarn() && len(r.hits) == 0 || len(s.function)+len(s.file)+len(s.message) > maxRememberedBytes {
		return w.judge(e, r, f)
	}
	hash := xxhash.Sum64String(s.message) + uint64(s.line)
	slot := &w.repeats[hash%maxRemembered]
	again := slot.lastSeen == hash
	slot.lastSeen = hash
	if slot.event != nil && slot.said == s {
		*e = *slot.event
		return slot.verdict
	}
	v := w.judge(e, r, f)
	if again {
		s.function, s.file, s.message = strings.Clone(s.function), strings.Clone(s.file), strings.Clone(s.message)
		slot.said, slot.verdict, slot.event = s, v, new(e.Clone())
	}
	return v
}
