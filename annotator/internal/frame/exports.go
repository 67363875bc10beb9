package frame

import (
	"strings"

	"github.com/valyala/fastjson"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// exportConfig connects the reader of exports to the framer.
func (f *Framer) exportConfig() export.Config {
	return export.Config{
		MaxRow: MaxEntry, MaxRecord: MaxLine,
		Claim: f.claimJSON, Record: f.exportedRecord, BrokenOff: f.exportBrokenOff, InEntry: f.inBareEntry,
		Text: func(span export.Span) { f.unwrapped(lineOf(span)) },
	}
}

func lineOf(span export.Span) *line {
	l := &line{text: span.Text, at: Position{Offset: span.Offset}, truncated: span.Truncated}
	if span.IsLine {
		l.stored = span.Text
	}
	return l
}

// claimJSON frames a record of the journal, of a module or of sidenote, and reports false for other JSON.
func (f *Framer) claimJSON(span export.Span, value *fastjson.Value, pruned bool) bool {
	l := lineOf(span)
	if value.Exists("MESSAGE") || value.Exists("__CURSOR") {
		l.truncated = l.truncated || pruned
		f.journalJSON(value, l)
		return true
	}
	l.kind, l.ownLevel = dialect.ClassifyJSON(value)
	if l.starts = l.kind != dialect.Plain; l.starts {
		f.inOrder(l)
	}
	return l.starts
}

func (f *Framer) exportedRecord(span export.Span, record *export.Record) {
	l := lineOf(span)
	f.recordSource.reset(l)
	for _, name := range record.Writer {
		f.recordSource.addName(name)
	}
	f.recordSource.giveTo(l)
	text, hasNewline := strings.CutSuffix(record.Message, "\n")
	l.text, l.Time, l.localTime, l.inExport = text, record.Time, record.LocalTime, true
	if record.FromDocker {
		f.endFalseSplit(l)
	}
	f.rejoin(l, record.FromDocker && !hasNewline)
}

func (f *Framer) exportBrokenOff(offset int64) {
	f.inOrder(&line{
		text: "the JSON breaks off, or has a record of over 12 MiB: that record was not read",
		at:   Position{Offset: offset}, kind: dialect.SpreadJSON, ownLevel: dialect.Warn, starts: true,
	})
}
