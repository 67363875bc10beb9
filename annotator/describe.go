package annotator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/text"
	"sidenote/patterns"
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
func (w *worker) locate(e *Event, r *entry) {
	stream, from := &w.job.stream.info, w.job.files[0]
	for _, f := range w.job.files {
		if f.start <= r.Offset {
			from = f
		}
	}
	e.Source = Place{stream.Kind, from.path, r.Offset - from.start, w.intern(r.Envelope.Unit), r.Envelope.Cursor}
	firstLine, _, _ := strings.Cut(r.text, "\n")
	e.ID = w.job.keep(hexID(entryID(&e.Source, firstLine)))
	e.Node, e.Channel, e.Truncated = stream.Node, stream.Channel, r.Truncated
	if stream.Kind == FromJournal {
		e.Source.Offset = 0
	}
	if r.inModuleLog() {
		e.Replica = stream.Replica
	}
	if r.Kind == dialect.ModuleJSON && r.Level == LevelPanic {
		e.Trace = r.parsed.Trace()
		e.Trace = e.Trace[:min(len(e.Trace), maxTrace)]
		w.options.redactEach(e.Trace)
	}
}

// describe fills in what an entry says, in the job's memory.
func (w *worker) describe(e *Event, r *entry) {
	e.Level, e.Message = r.Level, w.job.keep(r.parsed.Message)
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
		e.Template, e.Fingerprint = w.job.keep(dialect.View(w.masked)), w.job.keep(hexID(xxhash.Sum64(w.masked)))
	}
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
func entryID(at *Place, firstLine string) uint64 {
	seed := uint64(at.Offset)
	if at.Cursor != "" {
		seed = xxhash.Sum64String(at.Cursor)
	}
	digest := xxhash.NewWithSeed(seed)
	_, _ = digest.WriteString(firstLine) // a hash takes everything
	return digest.Sum64()
}

// maxCapture bounds a capture, in bytes. The message has the whole of it.
const maxCapture = 2048

// An explanation is what all events of one record share. A worker prepares it when it first meets the record.
type explanation struct {
	ref        RecordRef
	fix, cause text.Advice
	// group is that of a certain match outside a module, unless that depends on the database.
	group string
}

func (w *worker) explanationOf(record *patterns.Record) *explanation {
	known := w.explanations[record]
	if known != nil {
		return known
	}
	fix, template := "", cmp.Or(record.ErrorMessage, record.MessagePattern)
	if len(record.Solutions) > 0 {
		fix = record.Solutions[0]
	}
	known = &explanation{
		ref: RecordRef{record.ID, record.Repo, template, record.GithubURL, record.Advice},
		fix: text.ParseAdvice(fix), cause: text.ParseAdvice(record.Documentation),
	}
	certain := Event{Slug: record.Slug, Fault: record.Fault, Record: &known.ref, Matched: record, Confidence: High}
	if !certain.ClaimsDamage() {
		known.group = groupOf(&certain)
	}
	w.explanations[record] = known
	return known
}

// explain gives an event what its matches' records say.
func (w *worker) explain(e *Event, matches []patterns.Match) {
	first := &matches[0]
	known := w.explanationOf(first.Record)
	e.Record, e.Matched, e.Fault, e.Title = &known.ref, first.Record, first.Record.Fault, first.Record.Title
	e.Confidence, e.Highlight = High, w.job.spans.Copy(first.Fixed...)
	if first.Doubtful {
		e.Confidence = Low
	} else if !e.InModule && e.Severity != 0 {
		e.Group = known.group
	}
	e.Captures = w.capturesOf(first, e.Message)
	e.Fix, e.Cause = w.fill(known.fix, e.Captures), w.fill(known.cause, e.Captures)
	if len(matches) > 1 {
		e.Also = w.furtherErrors(e, matches[1:])
	}
}

func (w *worker) furtherErrors(e *Event, matches []patterns.Match) []Also {
	further, list := make([]Also, 0, 4), patterns.ListStart(e.Message)
	for i := range matches {
		record, captures := matches[i].Record, w.capturesOf(&matches[i], e.Message)
		repeats := func(other Also) bool { return other.Slug == record.Slug && extends(captures, other.Captures) }
		if repeats(Also{Slug: e.Slug, Captures: e.Captures}) || slices.ContainsFunc(further, repeats) {
			continue
		}
		known := w.explanationOf(record)
		further = append(further, Also{
			Slug: record.Slug, Template: known.ref.Template, Fix: w.fill(known.fix, captures), Captures: captures,
			Listed: matches[i].Fixed[0].Start >= list,
		})
	}
	return w.job.also.Copy(further...)
}

// extends reports whether two sets of captures are the same but for further causes after the first's values.
// A chain often repeats a cause, with more text after it the first time.
func extends(longer, shorter Captures) bool {
	return slices.EqualFunc(longer, shorter, func(a, b Capture) bool {
		rest, ok := strings.CutPrefix(a.Value, b.Value)
		return ok && (rest == "" || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ".: "))
	})
}

func (w *worker) capturesOf(m *patterns.Match, message string) Captures {
	captures := make(Captures, 0, 4)
	for i, span := range m.Captures {
		value := message[span.Start:span.End]
		if len(value) > maxCapture {
			value = text.Clip(value, maxCapture)
		}
		if value != "" {
			captures = append(captures, Capture{m.Names[i], value})
		}
	}
	return w.job.captures.Copy(captures...)
}

func (w *worker) fill(advice text.Advice, captures Captures) string {
	if fixed, ok := advice.Fixed(); ok {
		return fixed
	}
	w.masked = advice.Append(w.masked[:0], captures.Get)
	return w.job.keep(dialect.View(w.masked))
}
