package sinks

import (
	"strings"

	"sidenote/annotator"
)

// TextFields gives add each field of an event that is plain text, with its names in OTLP and in the journal. OTLP's are
// those of the semantic conventions, where there are any. The journal leaves out the fields that have no name there.
func TextFields(e *annotator.Event, add func(otlpName, journalName, value string)) {
	add("log.record.uid", "SIDENOTE_ID", e.ID)
	add("log.file.path", "SIDENOTE_PATH", e.Source.Path)
	add("code.file.path", "CODE_FILE", e.Origin.File)
	add("code.function.name", "SIDENOTE_FUNCTION", e.Function)
	add("code.stacktrace", "SIDENOTE_TRACE", strings.Join(e.Trace, "\n"))
	add("sidenote.level", "SIDENOTE_LEVEL", e.Level.String())
	add("sidenote.slug", "SIDENOTE_SLUG", e.Slug)
	add("sidenote.fix", "SIDENOTE_FIX", e.Fix)
	add("sidenote.upgrade", "SIDENOTE_UPGRADE", e.Upgrade)
	add("sidenote.severity", "SIDENOTE_SEVERITY", e.Severity.String())
	add("sidenote.confidence", "SIDENOTE_CONFIDENCE", string(e.Confidence))
	add("sidenote.fingerprint", "SIDENOTE_FINGERPRINT", e.Fingerprint)
	add("sidenote.fault", "SIDENOTE_FAULT", e.Fault)
	add("sidenote.title", "SIDENOTE_TITLE", e.Title)
	add("sidenote.group", "SIDENOTE_GROUP", e.Group)
	if e.Evidence != nil {
		add("sidenote.evidence.state", "SIDENOTE_EVIDENCE", string(e.Evidence.State))
		add("sidenote.evidence.detail", "SIDENOTE_EVIDENCE_DETAIL", e.Evidence.Detail)
	}
	add("sidenote.milestone", "", string(e.Milestone))
	if r := e.Record; r != nil {
		add("sidenote.record.id", "", r.ID)
		add("sidenote.record.repo", "", r.Repo)
		add("sidenote.record.template", "", r.Template)
		add("sidenote.record.url", "SIDENOTE_URL", r.URL)
		add("sidenote.record.advice", "", r.Advice)
	}
	add("sidenote.replica", "SIDENOTE_REPLICA", e.Replica)
	add("sidenote.database", "SIDENOTE_DATABASE", e.Database)
	add("sidenote.database_name", "SIDENOTE_DATABASE_NAME", e.DatabaseName)
	add("sidenote.source.kind", "", string(e.Source.Kind))
	add("sidenote.source.unit", "SIDENOTE_UNIT", e.Source.Unit)
	add("sidenote.source.cursor", "SIDENOTE_CURSOR", e.Source.Cursor)
}
