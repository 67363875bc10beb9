package check

import (
	"slices"

	"sidenote/internal/incident"
)

// A DatabaseState says whether a database can be used now.
type DatabaseState string

// The states. One that is at risk is open, but would not open whole again.
const (
	DatabaseOpens   DatabaseState = "opens"
	DatabaseFails   DatabaseState = "failing"
	DatabaseEmpty   DatabaseState = "empty"
	DatabaseAtRisk  DatabaseState = "at-risk"
	DatabaseUnknown DatabaseState = "unknown"
)

// Fails reports whether clients cannot get at the database's data.
func (s DatabaseState) Fails() bool { return s == DatabaseFails || s == DatabaseEmpty }

// StateOf is told whether the node has the database open, and whether it has failed to open it.
func StateOf(d Database, open, failed bool) DatabaseState {
	switch {
	case failed:
		return DatabaseFails
	case d.NextStart == Starts:
		return DatabaseOpens
	case d.NextStart == Unknown:
		return DatabaseUnknown
	case open:
		return DatabaseAtRisk
	case d.NextStart == Empty:
		return DatabaseEmpty
	default:
		return DatabaseFails
	}
}

// About gives the findings about one database, or with "" about none. The receiver may be nil.
func (r *Report) About(identity string) (findings []incident.Finding) {
	for i := 0; r != nil && i < len(r.Findings); i++ {
		if r.Findings[i].Database == identity {
			findings = append(findings, r.Findings[i])
		}
	}
	return findings
}

// FailsToOpen reports whether the running node has tried in vain to open a database. The receiver may be nil.
func (r *Report) FailsToOpen(identity string) bool {
	return r != nil && slices.ContainsFunc(r.Findings, func(f incident.Finding) bool {
		return f.Slug == DatabaseFailing && f.Database == identity
	})
}
