package frame

import (
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/scrub"
)

// maxPreamble bounds the lines at a stream's start that wait for a header to show how they are stored.
const maxPreamble = 200

// A line is a line of the writer's own text. Its strings are borrowed.
type line struct {
	text string
	// stored is the line with its transport, if that was a single line. Untrimmed keeps trailing white space too.
	stored, untrimmed string
	// substream tells apart the outputs that a transport interleaves, such as
	// a program's stdout and stderr. It is empty outside any transport.
	substream string
	// prefixed and outerSubstream are the text and the substream before a prefix was taken off.
	prefixed, outerSubstream string
	at                       Position
	Envelope
	level     dialect.Level // the transport's, if any
	localTime bool          // the envelope's time came without a zone
	inExport  bool
	isOwn     bool // the transport says that sidenote wrote the line
	endsEntry bool
	truncated bool

	// These describe the text without its context.
	kind     dialect.Kind
	ownLevel dialect.Level
	starts   bool
}

// unwrap takes a stored line out of its transport, if it has one.
func (f *Framer) unwrap(text string, offset int64, truncated bool) {
	f.Lines++
	if f.exports.InDocument() {
		f.exports.ContinueDocument(text, offset)
		return
	}
	if f.mayHaveTransport() && f.journalExportLine(text, offset) {
		f.endPreamble()
		return
	}
	l := line{at: Position{Offset: offset}, truncated: truncated}
	l.untrimmed = strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\r")
	l.text = dialect.TrimEnd(l.untrimmed)
	if strings.IndexByte(l.text, '\r') >= 0 && f.splitAtReturns(&l) {
		return
	}
	if f.pastPreamble || !f.holdPreamble(&l) {
		f.read(&l)
	}
}

// mayHaveTransport is false for the files that a node writes itself.
func (f *Framer) mayHaveTransport() bool {
	return f.Channel != dialect.NodeLog && f.Channel != dialect.ModuleLog
}

// holdPreamble holds the first lines back until a header shows their prefix, or a line starts an export.
func (f *Framer) holdPreamble(l *line) bool {
	probe := *l
	shows := !f.mayHaveTransport() || f.exports.Detect(l.text)
	if !shows {
		f.identify(&probe)
	}
	if shows || probe.starts || len(f.preamble.lines) == maxPreamble || f.preamble.size+len(l.text) > smallBuffer {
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

// read frames a stored line, as a record of an export or as text.
func (f *Framer) read(l *line) {
	l.stored = l.text
	switch {
	case !f.mayHaveTransport():
	case strings.HasPrefix(l.text, "```") && (f.inMarkdown || !f.inBareEntry()):
		f.inMarkdown = true
		return
	case f.exports.Read(l.untrimmed, l.at.Offset, l.truncated), f.readCRI(l):
		return
	}
	f.readText(l)
}

// inBareEntry reports whether an entry without a transport is open, and would take any further line.
func (f *Framer) inBareEntry() bool {
	bare := f.openIn("")
	return bare != nil && bare.Kind.HoldsAnyLine()
}

// unwrapped frames what was inside a transport, which may be several lines.
func (f *Framer) unwrapped(l *line) {
	for rest, more := l.text, true; more; {
		inner := *l
		inner.text, rest, more = strings.Cut(rest, "\n")
		inner.text, inner.endsEntry = dialect.TrimEnd(inner.text), l.endsEntry && !more
		f.readText(&inner)
		l.stored = "" // an entry that quotes the record must quote it only once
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
	l.text = uncolour(&f.decoded, l.text)
	f.classify(l)
	if !l.starts && !strings.HasPrefix(l.text, "{") {
		f.undoCopyDamage(l)
	}
	if !f.mayHaveTransport() || l.level != 0 {
		return
	}
	switch mayBePrefix := !l.starts || dialect.MayBePrefix(l.kind, l.text); {
	case mayBePrefix && f.prefixes.cut(l, l.starts):
		f.classify(l)
	case l.starts:
		f.prefixes.noteBare(l.kind)
	default:
		f.prefixes.adopt(l)
	}
}

// undoCopyDamage undoes what copying from a web page or a console does to a line.
func (f *Framer) undoCopyDamage(l *line) {
	text := l.text
	if strings.Contains(text, "[0m") {
		f.repaired = scrub.SpeltColour(f.repaired[:0], text)
		text = dialect.View(f.repaired)
	}
	text = dialect.TrimEnd(strings.ReplaceAll(text, "\u00a0", " "))
	if len(text) != len(l.text) {
		l.text = text
		f.classify(l)
	}
}

func (f *Framer) classify(l *line) {
	l.kind, l.ownLevel, l.starts = classifyStart(l.text)
	if l.starts || !strings.HasPrefix(l.text, `{"`) {
		return
	}
	object, _, err := f.parser.Parse(l.text)
	switch {
	case err != nil:
	case l.substream != "" && dialect.IsContainerRecord(l.text): // a store has kept Docker's record as the message
		l.text = uncolour(&f.decoded, dialect.TrimEnd(dialect.View(object.GetStringBytes("log"))))
		l.kind, l.ownLevel, l.starts = classifyStart(l.text)
	default:
		l.kind, l.ownLevel = dialect.ClassifyJSON(object)
		l.starts = l.kind != dialect.Plain
	}
}

func classifyStart(text string) (kind dialect.Kind, level dialect.Level, starts bool) {
	if !strings.HasPrefix(text, "{") {
		return dialect.Classify(text)
	}
	if level = dialect.ModuleJSONLevel(text); level != 0 {
		return dialect.ModuleJSON, level, true
	}
	return dialect.Plain, 0, false
}

// splitAtReturns reads text whose lines end in a bare CR. A CR in a message is left alone.
func (f *Framer) splitAtReturns(l *line) bool {
	_, later, _ := strings.Cut(l.text, "\r")
	hasEntry := false
	for part := range strings.SplitSeq(later, "\r") {
		part = uncolour(&f.decoded, part)
		_, _, starts := classifyStart(part)
		_, header := dialect.FindHeader(part)
		if hasEntry = starts || header >= dialect.ShortHeader || strings.HasPrefix(part, `{"`); hasEntry {
			break
		}
	}
	if !hasEntry {
		return false
	}
	offset := l.at.Offset
	for part := range strings.SplitSeq(l.text, "\r") {
		f.unwrap(part, offset, l.truncated && strings.Contains(part, cutMark))
		offset += int64(len(part)) + 1
	}
	return true
}

func uncolour(buffer *[]byte, text string) string {
	if strings.IndexByte(text, scrub.Escape) < 0 {
		return text
	}
	*buffer = scrub.Colour((*buffer)[:0], text)
	return dialect.TrimEnd(dialect.View(*buffer))
}
