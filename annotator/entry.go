package annotator

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/cues"
	"sidenote/patterns"
)

// An entry is a framed entry with what a worker has found out about it so far.
type entry struct {
	*framed
	parsed    dialect.Entry
	hits      []patterns.Hit
	milestone Milestone
	matches   []patterns.Match
}

func (r *entry) inModuleLog() bool {
	return r.Kind == dialect.ModuleJSON || r.Kind == dialect.ModuleText
}

// isModulesText also holds where the node logs a module's trap or exception.
func (r *entry) isModulesText() bool {
	if r.Kind == dialect.Node {
		message := r.parsed.Message
		return r.Level.BelowWarn() && (dialect.IsTrap(message) || cues.Exception.Starts(message))
	}
	return r.inModuleLog() || r.Kind == dialect.Crash && r.inUsersSource()
}

func (r *entry) isUnreadable() bool {
	return r.Kind == dialect.Withheld || r.Kind == dialect.SpreadJSON
}

func (r *entry) inUsersSource() bool {
	return strings.HasPrefix(r.parsed.File, "src/") || strings.HasPrefix(r.parsed.File, `src\`)
}

// isQuiet reports whether an entry is no problem, whatever it says.
func (r *entry) isQuiet() bool {
	return r.Kind == dialect.Frame || r.inModuleLog() && r.Level.BelowWarn()
}

func (r *entry) severity() patterns.Severity {
	var ofLevel patterns.Severity
	switch {
	case r.isQuiet():
		return 0
	case r.milestone == Crash || r.milestone == FailedStart:
		return patterns.Critical
	case r.Level == LevelPanic && r.inModuleLog(): // only one call was rolled back
		ofLevel = patterns.Error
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
	if first.Record.Builtin && r.Level == LevelPanic && r.inModuleLog() {
		return min(cmp.Or(first.Record.Severity, ofLevel), ofLevel)
	}
	// An error that stops something critical, such as a database's start, is critical too.
	isCriticalContext := func(m patterns.Match) bool {
		return m.Record.Severity == patterns.Critical && m.Record.Advice == "specific" &&
			m.Fixed[0].Start < first.Fixed[0].Start
	}
	if first.Record.Severity == patterns.Error && slices.ContainsFunc(r.matches[1:], isCriticalContext) {
		return patterns.Critical
	}
	return cmp.Or(first.Record.Severity, ofLevel, patterns.Error)
}
