package annotator

import (
	"cmp"
	"slices"
	"strings"

	"sidenote/internal/text"
	"sidenote/patterns"
)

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
	e.Confidence, e.Highlight = High, w.arena.spans.Copy(first.Fixed...)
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
	return w.arena.also.Copy(further...)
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
	return w.arena.captures.Copy(captures...)
}

func (w *worker) fill(advice text.Advice, captures Captures) string {
	if fixed, ok := advice.Fixed(); ok {
		return fixed
	}
	w.masked = advice.Append(w.masked[:0], captures.Get)
	return w.arena.keepBytes(w.masked)
}
