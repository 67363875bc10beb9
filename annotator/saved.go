package annotator

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/redact"
	"sidenote/patterns"
)

// readBack reads an event that an earlier run wrote, perhaps with its secrets.
// It restores the fields that the JSON leaves out.
func (o *Options) readBack(line string) (e Event, ok bool) {
	if json.Unmarshal([]byte(line), &e) != nil {
		return Event{}, false
	}
	e.Function, e.Origin.File = o.redact(e.Function), o.redact(e.Origin.File)
	o.redactEach(e.Trace)
	if message := o.redact(e.Message); message != e.Message {
		e.Message, e.Fix = message, o.redactCaptures(e.Captures, e.Fix, message)
		for i, also := range e.Also {
			e.Also[i].Fix = o.redactCaptures(also.Captures, also.Fix, message)
		}
	}
	if e.Severity != 0 && e.Confidence != High {
		e.Template = string(appendTemplate(nil, e.Message))
		e.Fingerprint = cmp.Or(e.Fingerprint, hexID(xxhash.Sum64String(e.Template)))
	}
	if function, trapped := dialect.TrappedFunction(e.Message); trapped && cmp.Or(e.Function, function) == function {
		e.Function, e.Trap = function, true
	}
	fromNode := strings.HasPrefix(e.Origin.File, "crates/") || e.Source.Kind == FromSidenote || e.Milestone != ""
	e.InModule = e.Function != "" || !fromNode && (e.Replica != "" || e.Level == LevelPanic)
	e.Bare = e.Origin.File == "" && !e.InModule
	return e, true
}

// redactCaptures leaves in the captures only what the redacted message still has, since a
// capture may be a secret without the key that gave it away. It returns the fix, which quotes them.
func (o *Options) redactCaptures(captures Captures, fix, message string) string {
	quoted := func(value string) string { return patterns.Quote("{{value}}", func(string) string { return value }) }
	for i, capture := range captures {
		value := o.redact(capture.Value)
		if !strings.Contains(message, strings.TrimSuffix(value, "…")) {
			value = redact.Mark
		}
		if value != capture.Value {
			captures[i].Value, fix = value, strings.ReplaceAll(fix, quoted(capture.Value), quoted(value))
		}
	}
	return fix
}
