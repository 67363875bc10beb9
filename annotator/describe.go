package annotator

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/text"
	"sidenote/patterns"
)

const (
	// maxCapture bounds a capture, in bytes. The message has the whole of it.
	maxCapture = 2048
	// maxTrace bounds the frames of a module's panic.
	maxTrace = 200
)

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
	e.Source.Unit, e.Source.Cursor = w.intern(r.envelope.Unit), strings.Clone(r.envelope.Cursor)
	e.Node, e.Channel, e.Truncated = stream.Node, stream.Channel, r.Truncated
	if stream.Kind != FromJournal {
		e.Source.Offset = r.Offset
	}
	firstLine, _, _ := strings.Cut(r.text, "\n")
	e.ID = entryID(r.Offset, r.envelope.Cursor, firstLine)
	if r.inModuleLog() {
		e.Replica = stream.Replica
	}
	if r.Kind == dialect.ModuleJSON && r.Level == LevelPanic {
		e.Trace = w.module.Trace()
		e.Trace = e.Trace[:min(len(e.Trace), maxTrace)]
		w.options.redactEach(e.Trace)
	}
}

// describe fills in what an entry says, with memory of its own.
func (w *worker) describe(e *Event, r *entry) {
	e.Level, e.Message = r.Level, strings.Clone(r.parsed.Message)
	e.Origin, e.Function = Origin{w.intern(r.parsed.File), r.parsed.Line}, w.intern(r.parsed.Function)
	if !r.inModuleLog() {
		e.Database, e.Replica = subjectOf(e.Message)
	}
	if r.Kind == dialect.Node {
		e.Function, e.Trap = dialect.TrappedFunction(e.Message)
	}
	e.InModule = r.inModuleLog() || e.Trap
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
		e.Template, e.Fingerprint = string(w.masked), hexID(xxhash.Sum64(w.masked))
	}
}

// restore gives an event that was read back the fields that its JSON leaves out.
func restore(e *Event) {
	if e.Severity != 0 && e.Confidence != High {
		e.Template = Template(e.Message)
		e.Fingerprint = cmp.Or(e.Fingerprint, hexID(xxhash.Sum64String(e.Template)))
	}
	if function, trapped := dialect.TrappedFunction(e.Message); trapped && cmp.Or(e.Function, function) == function {
		e.Function, e.Trap = function, true
	}
	fromNode := strings.HasPrefix(e.Origin.File, "crates/") || e.Source.Kind == FromSidenote || e.Milestone != ""
	e.InModule = e.Function != "" || !fromNode && (e.Replica != "" || e.Level == LevelPanic)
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

func (w *worker) explain(e *Event, matches []patterns.Match) {
	first := &matches[0]
	e.Record, e.Confidence, e.Highlight = w.refOf(first.Record), High, slices.Clone(first.Fixed)
	e.Matched, e.Fault, e.Title = first.Record, first.Record.Fault, first.Record.Title
	if first.Doubtful {
		e.Confidence = Low
	}
	e.Captures = capturesOf(first, e.Message)
	e.Fix, e.Cause = fixOf(first.Record, e.Captures), patterns.Quote(first.Record.Documentation, e.Captures.Get)
	list := dialect.ListStart(e.Message)
	for i := 1; i < len(matches); i++ {
		record, captures := matches[i].Record, capturesOf(&matches[i], e.Message)
		// A chain often repeats a cause, with more text after it the first time.
		repeats := func(slug string, other Captures) bool {
			return slug == record.Slug && slices.EqualFunc(captures, other, func(a, b Capture) bool {
				rest, ok := strings.CutPrefix(a.Value, b.Value)
				return ok && (rest == "" || strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ".: "))
			})
		}
		repeatsOther := slices.ContainsFunc(e.Also, func(a Also) bool { return repeats(a.Slug, a.Captures) })
		if !repeats(e.Slug, e.Captures) && !repeatsOther {
			e.Also = append(e.Also, Also{
				Slug: record.Slug, Template: w.refOf(record).Template, Fix: fixOf(record, captures), Captures: captures,
				Listed: matches[i].Fixed[0].Start >= list,
			})
		}
	}
}

func (w *worker) refOf(record *patterns.Record) *RecordRef {
	ref := w.refs[record]
	if ref == nil {
		template := cmp.Or(record.ErrorMessage, record.MessagePattern)
		ref = &RecordRef{record.ID, record.Repo, template, record.GithubURL, record.Advice}
		w.refs[record] = ref
	}
	return ref
}

func capturesOf(m *patterns.Match, message string) Captures {
	if len(m.Captures) == 0 {
		return nil
	}
	captures := make(Captures, 0, len(m.Captures))
	for i, span := range m.Captures {
		value := message[span.Start:span.End]
		if len(value) > maxCapture {
			value = text.Clip(value, maxCapture)
		}
		if value != "" {
			captures = append(captures, Capture{m.Names[i], value})
		}
	}
	return captures
}

func fixOf(record *patterns.Record, captures Captures) string {
	if len(record.Solutions) == 0 {
		return ""
	}
	return patterns.Quote(record.Solutions[0], captures.Get)
}

// entryID depends on no file name, so that a repeat after a rotation has the same one.
func entryID(offset int64, cursor, firstLine string) string {
	seed := uint64(offset)
	if cursor != "" {
		seed = xxhash.Sum64String(cursor)
	}
	var digest xxhash.Digest
	digest.ResetWithSeed(seed)
	_, _ = digest.WriteString(firstLine) // a hash takes everything
	return hexID(digest.Sum64())
}

func hexID(hash uint64) string {
	var raw [8]byte
	var text [16]byte
	binary.BigEndian.PutUint64(raw[:], hash)
	hex.Encode(text[:], raw[:])
	return string(text[:])
}
