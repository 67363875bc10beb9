package annotator

import (
	"cmp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
)

// maxTrace bounds the frames of a module's panic.
const maxTrace = 200

// unreadable has sidenote's own advice for the kinds of entry that it cannot read.
var unreadable = map[dialect.Kind]struct{ slug, message, fix string }{
	dialect.Withheld: {"sidenote-journal-message-withheld",
		"journalctl left this record's message out, because it has 4096 bytes or more",
		"Export the journal again with `journalctl --all -o json`, or let sidenote read it with `--unit`."},
	dialect.SpreadJSON: {"sidenote-json-not-one-a-line", "",
		"Export the log again, whole. `jq . FILE` shows where the JSON is broken."},
}

// locate adds to an event where its entry stands, and whatever else may differ between repeats of one statement.
func (w *worker) locate(e *Event, r *entry, stream *StreamInfo) {
	e.Source = Place{Kind: stream.Kind, Path: stream.Path}
	e.Source.Unit, e.Source.Cursor = w.intern(r.Envelope.Unit), w.arena.keep(r.Envelope.Cursor)
	e.Node, e.Channel, e.Truncated = stream.Node, stream.Channel, r.Truncated
	if stream.Kind != FromJournal {
		e.Source.Offset = r.Offset
	}
	firstLine, _, _ := strings.Cut(r.text, "\n")
	e.ID = w.arena.keepID(entryID(r.Offset, r.Envelope.Cursor, firstLine))
	if r.inModuleLog() {
		e.Replica = stream.Replica
	}
	if r.Kind == dialect.ModuleJSON && r.Level == LevelPanic {
		e.Trace = w.module.Trace()
		e.Trace = e.Trace[:min(len(e.Trace), maxTrace)]
		w.options.redactEach(e.Trace)
	}
}

// describe fills in what an entry says, in the arena.
func (w *worker) describe(e *Event, r *entry) {
	e.Level, e.Message = r.Level, w.arena.keep(r.parsed.Message)
	e.Origin, e.Function = Origin{w.intern(r.parsed.File), r.parsed.Line}, w.intern(r.parsed.Function)
	if !r.inModuleLog() {
		head := e.Message[:min(len(e.Message), 4096)]
		e.Database, e.Replica = identityIn(head), replicaIn(head)
	}
	if r.Kind == dialect.Node {
		e.Function, e.Trap = dialect.TrappedFunction(e.Message)
	}
	e.InModule, e.Bare = r.inModuleLog() || e.Trap, r.Kind == dialect.Plain || r.Kind == dialect.UnitStop
	if r.isUnreadable() {
		advice := unreadable[r.Kind]
		e.Message, e.Fix, e.Confidence = cmp.Or(e.Message, advice.message), advice.fix, High
		return
	}
	if len(r.matches) > 0 {
		w.explain(e, r.matches)
	}
	if e.Severity != 0 && e.Confidence != High {
		w.masked = appendTemplate(w.masked[:0], e.Message)
		e.Template, e.Fingerprint = w.arena.keepBytes(w.masked), w.arena.keepID(xxhash.Sum64(w.masked))
	}
}

// restore gives an event that was read back the fields that its JSON leaves out.
func restore(e *Event) {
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
}

// intern gives a lasting, redacted copy of a name that many entries share.
func (w *worker) intern(name string) string {
	if name == "" {
		return ""
	}
	kept, ok := w.names[name]
	if !ok {
		if len(w.names) == 0 || len(w.names) > 4096 {
			w.names = map[string]string{}
		}
		name = strings.ToValidUTF8(strings.Clone(name[:min(len(name), maxCapture)]), "\ufffd")
		kept = w.options.redact(name)
		w.names[name] = kept
	}
	return kept
}

// entryID depends on no file name, so that an entry that is read again after a rotation keeps its id.
func entryID(offset int64, cursor, firstLine string) uint64 {
	seed := uint64(offset)
	if cursor != "" {
		seed = xxhash.Sum64String(cursor)
	}
	var digest xxhash.Digest
	digest.ResetWithSeed(seed)
	_, _ = digest.WriteString(firstLine) // a hash takes everything
	return digest.Sum64()
}
