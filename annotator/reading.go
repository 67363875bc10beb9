package annotator

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/frame"
	"sidenote/patterns"
)

// A reading is an entry while a worker looks at it.
type reading struct {
	*frame.Entry
	text      string // with its header
	parsed    dialect.Entry
	envelope  frame.Envelope
	hits      []patterns.Hit
	milestone Milestone
	matches   []patterns.Match
	muted     bool
}

func (r *reading) inModuleLog() bool {
	return r.Kind == dialect.ModuleJSON || r.Kind == dialect.ModuleText
}

// isModulesText also holds where the node logs a module's trap or exception.
func (r *reading) isModulesText() bool {
	if r.Kind == dialect.Node {
		return r.Level.Routine() && (dialect.IsTrap(r.parsed.Message) || strings.HasPrefix(r.parsed.Message, "JS error: "))
	}
	return r.inModuleLog() || r.Kind == dialect.Crash && r.inUsersSource()
}

func (r *reading) isUnreadable() bool {
	return r.Kind == dialect.Withheld || r.Kind == dialect.SpreadJSON
}

func (r *reading) inUsersSource() bool {
	return strings.HasPrefix(r.parsed.File, "src/") || strings.HasPrefix(r.parsed.File, `src\`)
}

// inAnotherProgram reports whether a panic's place shows that it was not the node's.
func (r *reading) inAnotherProgram() bool {
	return r.inUsersSource() || slices.ContainsFunc([]string{"crates/cli/", "crates/update/", "crates/codegen/", "crates/sdk/", "sdks/rust/", "spacetimedb-sdk-"},
		func(part string) bool { return strings.Contains(r.parsed.File, part) })
}

// isQuiet reports whether an entry is no problem, whatever it says.
func (r *reading) isQuiet() bool {
	return r.muted || r.Kind == dialect.Frame || r.inModuleLog() && r.Level.Routine()
}

func (r *reading) severity() patterns.Severity {
	var ofLevel patterns.Severity
	switch {
	case r.isQuiet():
		return 0
	case r.milestone == Crash || r.milestone == FailedStart:
		return patterns.Critical
	case r.Level >= LevelWarn:
		ofLevel = patterns.Warning + patterns.Severity(r.Level-LevelWarn)
	}
	if len(r.matches) == 0 {
		return ofLevel
	}
	first := &r.matches[0]
	if first.Doubtful && first.Record.Builtin { // a guess neither raises an alarm nor silences one
		return cmp.Or(min(ofLevel, patterns.Error), min(first.Record.Severity, patterns.Error))
	}
	// An error that stops something critical, such as a database's start, is critical too.
	if first.Record.Severity == patterns.Error && slices.ContainsFunc(r.matches[1:], func(m patterns.Match) bool {
		return m.Record.Severity == patterns.Critical && m.Record.Advice == "specific" && m.Fixed[0].Start < first.Fixed[0].Start
	}) {
		return patterns.Critical
	}
	return cmp.Or(first.Record.Severity, ofLevel, patterns.Error)
}
