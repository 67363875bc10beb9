package sinks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"sidenote/annotator"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// Of a long entry, these lines are shown, and those with a part of the match.
const (
	headLines = 12
	tailLines = 3
)

type prettyFormat struct{ Terminal }

// Pretty is the format for people: the entry with its match marked, and help under it.
func Pretty(terminal Terminal) Format { return prettyFormat{terminal} }

func (p prettyFormat) Append(dst []byte, e *annotator.Event) []byte {
	header := p.Paint(Dim, Header(e))
	if e.Severity == 0 {
		if header != "" {
			dst = append(dst, header+" "...)
		}
		return append(dst, strings.ReplaceAll(text.Printable(e.Message), "\n", "\n  ")+"\n"...)
	}
	title := p.Paint(SeverityStyle(e.Severity), e.Severity.String()+"["+cmp.Or(e.Slug, "unknown")+"]")
	beforeHeader := " "
	if e.Title != "" && e.Confidence == annotator.High {
		title, beforeHeader = title+" "+p.Paint(Bold, e.Title), "\n  "+p.Paint(Dim, "--> ")
	}
	dst = append(dst, title+text.Labelled(beforeHeader, header)+"\n"...)
	if where := whereOf(e); where != "" {
		dst = append(dst, p.Paint(Dim, "  --> "+where)+"\n"...)
	}
	dst = p.appendMessage(dst, e)
	note := func(style, label, prose string) { dst = append(dst, p.Note(style, label, prose)...) }
	note(Bold, "cause", e.Cause)
	if e.Evidence != nil && e.Evidence.Detail != e.Message {
		note(Bold, "the node shows", e.Evidence.Detail)
	}
	note(Green, "fix", e.Fix)
	note(Bold, "upgrade", e.Upgrade)
	for _, other := range e.Also {
		if other.Listed {
			note(Bold, "also", other.Slug+": "+other.Fix) // errors of their own, not the context of this one
		} else {
			note(Dim, "also", other.Slug)
		}
	}
	if e.Confidence == annotator.Low {
		note(Bold, "note", "low confidence: these words alone do not prove the cause")
	} else if e.Slug == "" {
		note(Dim, "note", "no record knows this error (fingerprint "+e.Fingerprint+")")
	}
	return append(dst, '\n')
}

// Header gives an entry's time, level, function and source line, as far as it has them.
func Header(e *annotator.Event) string {
	var when, origin string
	if !e.Time.IsZero() {
		when = e.Time.UTC().Format("2006-01-02T15:04:05.000000Z")
	}
	if e.Origin.Line > 0 {
		origin = fmt.Sprintf("%s:%d", e.Origin.File, e.Origin.Line)
	}
	return text.Join(" ", when, strings.ToUpper(e.Level.String()), e.Function, origin)
}

func whereOf(e *annotator.Event) string {
	where := cmp.Or(e.Source.Unit, string(e.Source.Kind))
	if e.Source.Kind == annotator.FromFile || e.Source.Kind == annotator.FromStdin {
		where = fmt.Sprintf("%s, byte %d", cmp.Or(e.Source.Path, "stdin"), e.Source.Offset)
	}
	return where + text.Labelled(", database ", cmp.Or(e.DatabaseName, text.ShortName(e.Database)))
}

func (p prettyFormat) appendMessage(dst []byte, e *annotator.Event) []byte {
	gutter := p.Paint(Dim, "   | ")
	total, skipped, start := strings.Count(e.Message, "\n")+1, 0, 0
	number := 0
	for line := range strings.SplitSeq(e.Message, "\n") {
		marks := within(e.Highlight, start, start+len(line))
		number, start = number+1, start+len(line)+1
		if number > headLines && number <= total-tailLines && total > 2*headLines && len(marks) == 0 {
			skipped++
			continue
		}
		if skipped > 0 {
			omission := "   : " + text.Count(skipped, "more line") + ", which --format json shows"
			dst, skipped = append(dst, p.Paint(Dim, omission)+"\n"...), 0
		}
		var shown, carets strings.Builder
		at := 0
		for _, mark := range marks {
			before, matched := text.Printable(line[at:mark.Start]), line[mark.Start:mark.End]
			shown.WriteString(before + p.Paint(SeverityStyle(e.Severity), matched))
			carets.WriteString(strings.Repeat(" ", uniseg.StringWidth(before)))
			carets.WriteString(strings.Repeat("^", uniseg.StringWidth(text.Printable(matched))))
			at = mark.End
		}
		dst = append(dst, gutter+shown.String()+text.Printable(line[at:])+"\n"...)
		// Carets stand in for colour, where they can line up.
		linesUp := !strings.Contains(line, "\t") && len(line)+len(gutter) <= cmp.Or(p.Width, 1000)
		if !p.Colour && len(marks) > 0 && linesUp {
			dst = append(dst, gutter+carets.String()+"\n"...)
		}
	}
	return dst
}

// within gives the parts of spans that lie between start and end, counted from start.
func within(spans []patterns.Span, start, end int) (parts []patterns.Span) {
	for _, span := range spans {
		if from, to := max(span.Start, start), min(span.End, end); from < to {
			parts = append(parts, patterns.Span{Start: from - start, End: to - start})
		}
	}
	return parts
}
