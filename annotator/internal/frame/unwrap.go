package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
)

// maxPreamble bounds the lines at a stream's start that wait for a header to show how they are stored.
const maxPreamble = 200

// A line is one line of a record.
type line struct {
	export.Record
	// prefixed and outerSubstream are the text and the substream before a prefix was taken off.
	prefixed, outerSubstream string
	isOwn                    bool // the prefix says that sidenote wrote the line
	starts                   bool // the text starts an entry, if its context allows
}

// unwrap takes a stored line out of its transport, if it has one.
func (f *Framer) unwrap(text string, offset int64, truncated bool) {
	f.Lines++
	if f.exports.InDocument() {
		f.exports.ContinueDocument(text, offset)
		return
	}
	if f.mayHaveTransport() && f.exports.JournalLine(text, offset) {
		f.endPreamble()
		return
	}
	var l line
	l.Stored = strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\r")
	l.Text, l.At.Offset, l.Truncated = dialect.TrimEnd(l.Stored), offset, truncated
	if strings.IndexByte(l.Text, '\r') >= 0 && f.endsLinesInReturns(l.Text) {
		for part := range strings.SplitSeq(l.Text, "\r") {
			f.unwrap(part, offset, truncated && strings.Contains(part, dialect.CutMark))
			offset += int64(len(part)) + 1
		}
		return
	}
	if f.pastPreamble || !f.holdPreamble(&l) {
		f.read(&l)
	}
}

// mayHaveTransport is false for the files that a node writes itself.
func (f *Framer) mayHaveTransport() bool {
	return f.channel != NodeLog && f.channel != ModuleLog
}

// holdPreamble holds the first lines back until a header shows their prefix, or a line starts an export.
func (f *Framer) holdPreamble(l *line) bool {
	probe := *l
	shows := !f.mayHaveTransport() || f.exports.Detect(l.Text)
	if !shows {
		f.identify(&probe)
	}
	isFull := len(f.preamble.lines) == maxPreamble || f.preamble.size+len(l.Text) > dialect.SmallBuffer
	if shows || probe.starts || isFull {
		f.endPreamble()
		return false
	}
	f.preamble.add(l)
	return true
}

func (f *Framer) endPreamble() {
	f.pastPreamble = true
	f.prefixes.noteBare(dialect.Plain)
	for _, l := range f.preamble.take() {
		f.read(l)
	}
}

// releasePreamble gives up waiting for the held lines. A later line may still show a table.
func (f *Framer) releasePreamble() {
	if len(f.preamble.lines) > 0 {
		f.endPreamble()
		f.pastPreamble = false
	}
}

// read frames a stored line, as a record of an export or as text.
func (f *Framer) read(l *line) {
	switch {
	case !f.mayHaveTransport():
	case strings.HasPrefix(l.Text, "```") && (f.inMarkdown || !f.inBareEntry()):
		f.inMarkdown = true
		return
	case f.exports.Read(&l.Record, f.inBareEntry()):
		return
	}
	f.readText(l)
}

// inBareEntry reports whether an entry without a transport is open, and would take any further line.
func (f *Framer) inBareEntry() bool {
	bare := f.openIn("")
	return bare != nil && bare.Kind.HoldsAnyLine()
}

// readRecord frames what was inside a transport, which may be several lines.
func (f *Framer) readRecord(r export.Record) {
	if r.Kind != dialect.Plain {
		f.inOrder(&line{Record: r, starts: true})
		return
	}
	for rest, more := strings.TrimSuffix(r.Text, "\n"), true; more; {
		l := line{Record: r}
		l.Text, rest, more = strings.Cut(rest, "\n")
		l.Text, l.EndsEntry = dialect.TrimEnd(l.Text), r.EndsEntry && !more
		f.readText(&l)
		r.Stored = "" // an entry that quotes the record must quote it only once
	}
}

func (f *Framer) readText(l *line) {
	f.identify(l)
	if !l.isOwn {
		f.inOrder(l)
	}
}

// identify takes the colours and the prefix off a line, and classifies the rest.
func (f *Framer) identify(l *line) {
	l.Text = dialect.Uncoloured(&f.decoded, l.Text)
	f.classify(l)
	if !l.starts && !strings.HasPrefix(l.Text, "{") {
		f.undoCopyDamage(l)
	}
	if !f.mayHaveTransport() || l.Priority != 0 {
		return
	}
	switch mayBePrefix := !l.starts || dialect.MayBePrefix(l.Kind, l.Text); {
	case mayBePrefix && f.prefixes.cut(l, l.starts):
		f.classify(l)
	case l.starts:
		f.prefixes.noteBare(l.Kind)
	default:
		f.prefixes.adopt(l)
	}
}

// undoCopyDamage undoes what copying from a web page or a console does to a line.
func (f *Framer) undoCopyDamage(l *line) {
	text := l.Text
	if strings.Contains(text, "[0m") {
		f.repaired = dialect.SpeltColour(f.repaired[:0], text)
		text = dialect.View(f.repaired)
	}
	text = dialect.TrimEnd(strings.ReplaceAll(text, "\u00a0", " "))
	if len(text) != len(l.Text) {
		l.Text = text
		f.classify(l)
	}
}

func (f *Framer) classify(l *line) {
	l.Kind, l.Level, l.starts = dialect.Classify(l.Text)
	if l.starts || !strings.HasPrefix(l.Text, `{"`) {
		return
	}
	object, _, err := f.parser.Parse(l.Text)
	switch {
	case err != nil:
	case l.Substream != "" && dialect.IsContainerRecord(l.Text): // a store has kept Docker's record as the message
		l.Text = dialect.Uncoloured(&f.decoded, dialect.TrimEnd(dialect.View(object.GetStringBytes("log"))))
		l.Kind, l.Level, l.starts = dialect.Classify(l.Text)
	default:
		l.Kind, l.Level = dialect.ClassifyJSON(object)
		l.starts = l.Kind != dialect.Plain
	}
}

// endsLinesInReturns tells text whose lines end in a bare CR from a message with a CR in it.
func (f *Framer) endsLinesInReturns(text string) bool {
	_, later, _ := strings.Cut(text, "\r")
	for part := range strings.SplitSeq(later, "\r") {
		part = dialect.Uncoloured(&f.decoded, part)
		_, _, starts := dialect.Classify(part)
		_, header := dialect.FindHeader(part)
		if starts || header >= dialect.ShortHeader || strings.HasPrefix(part, `{"`) {
			return true
		}
	}
	return false
}
