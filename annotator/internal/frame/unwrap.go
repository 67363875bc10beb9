package frame

import (
	"slices"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/scrub"
)

// maxLanes bounds what is remembered about interleaved writers.
const maxLanes = 64

// A line is a line of the writer's own text. Its strings are borrowed.
type line struct {
	text string
	// stored is the line with its transport, where that is one line too.
	stored string
	// trimmed is the white space taken off the end, which a split line needs back.
	trimmed string
	// lane tells apart the streams whose lines a transport interleaves, such as
	// a program's stdout and stderr. It is empty outside any transport.
	lane string
	position
	Envelope
	level     dialect.Level // where the transport has one
	truncated bool
}

// A position is where a line would be read again.
type position struct {
	offset int64
	cursor string
}

// unwrap takes a stored line out of its transport, if it has one.
func (f *Framer) unwrap(text string, offset int64, truncated bool) {
	f.Lines++
	if f.mayHaveTransport() && f.exportLine(text, offset) {
		return
	}
	l := line{position: position{offset: offset}, truncated: truncated}
	stored := strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\r")
	text = trimEnd(stored)
	l.trimmed = stored[len(text):]
	if strings.IndexByte(text, '\r') >= 0 && f.splitAtReturns(text, l) {
		return
	}
	if strings.HasPrefix(text, "←[") { // as a Windows console shows colour codes
		text = strings.ReplaceAll(text, "←[", "\x1b[")
	}
	l.text = f.unindent(uncolour(&f.uncoloured, text))
	kind, level, starts := classify(l.text)
	if !starts && strings.Contains(l.text, "\u00a0") && l.text[0] != '{' { // copied from a web page
		l.text = trimEnd(strings.ReplaceAll(l.text, "\u00a0", " "))
		kind, level, starts = classify(l.text)
	}
	l.stored = l.text
	switch {
	case starts:
		f.shortLane = f.shortLane[:0]
		f.join(&l, kind, level, true)
	case !f.mayHaveTransport():
		f.unwrapped(&l)
	case !f.unwrapJSON(&l) && !f.unwrapPrefix(&l):
		f.join(&l, kind, level, false)
	}
}

// mayHaveTransport is false for the files that a node writes itself.
func (f *Framer) mayHaveTransport() bool {
	return f.Channel != dialect.NodeLog && f.Channel != dialect.ModuleLog
}

// unindent undoes the indentation of a pasted log, which it learns from lines that no logger indents.
func (f *Framer) unindent(text string) string {
	if text != "" && text[0] != ' ' && text[0] != '\t' {
		f.indent = f.indent[:0]
		return text
	}
	bare := strings.TrimLeft(text, " \t")
	stamp, _ := dialect.CutStamp(bare)
	kind, _, starts := classify(bare)
	if starts && (stamp != "" || kind == dialect.ModuleJSON || kind == dialect.Banner) {
		f.indent = append(f.indent[:0], text[:len(text)-len(bare)]...)
	}
	return strings.TrimPrefix(text, dialect.View(f.indent))
}

// splitAtReturns reads text whose lines end in a bare CR. A CR in a message is left alone.
func (f *Framer) splitAtReturns(text string, l line) bool {
	isEntry := func(part string) bool {
		_, _, starts := classify(uncolour(&f.uncoloured, part))
		return starts || strings.HasPrefix(part, `{"`) || cutSyslog(&line{text: part})
	}
	parts := strings.Split(text, "\r")
	if !slices.ContainsFunc(parts[1:], isEntry) {
		return false
	}
	for _, part := range parts {
		f.unwrap(part, l.offset, l.truncated && strings.Contains(part, cutMark))
		l.offset += int64(len(part)) + 1
	}
	return true
}

func uncolour(buffer *[]byte, text string) string {
	if strings.IndexByte(text, scrub.Escape) < 0 {
		return text
	}
	*buffer = scrub.Colour((*buffer)[:0], text)
	return trimEnd(dialect.View(*buffer))
}

func trimEnd(s string) string {
	for s != "" && (s[len(s)-1] == ' ' || s[len(s)-1] == '\r' || s[len(s)-1] == '\t' || s[len(s)-1] == '\n') {
		s = s[:len(s)-1]
	}
	return s
}

// unwrapJSON reads a record of `journalctl -o json` or of Docker's json-file driver.
func (f *Framer) unwrapJSON(l *line) bool {
	if !strings.HasPrefix(l.text, `{`) {
		return false
	}
	object, err := f.parser.Parse(l.text)
	if err != nil {
		return false
	}
	if object.Exists("MESSAGE") || object.Exists("__CURSOR") {
		f.journalJSON(object, l)
		return true
	}
	if !object.Exists("log") || !object.Exists("stream") {
		kind, level := dialect.ClassifyJSON(object)
		f.join(l, kind, level, kind != dialect.Plain)
		return true
	}
	text, whole := strings.CutSuffix(dialect.View(object.GetStringBytes("log")), "\n")
	stamp, _ := dialect.CutStamp(dialect.View(object.GetStringBytes("time")))
	l.text, l.lane, l.Time = text, dialect.View(object.GetStringBytes("stream")), dialect.ParseStamp(stamp)
	f.rejoin(l, !whole)
	return true
}

// A partial is the start of a line that its transport has split.
type partial struct {
	lane string
	position
	envelope keptEnvelope
	text     clip
}

// rejoin joins the pieces of a split line, and passes whole lines on.
func (f *Framer) rejoin(l *line, more bool) {
	i := slices.IndexFunc(f.partials, func(p *partial) bool { return p.lane == l.lane })
	if i < 0 && !more {
		f.unwrapped(l)
		return
	}
	if i < 0 {
		if len(f.partials) == maxLanes {
			f.releasePartial(0)
		}
		p := &partial{lane: strings.Clone(l.lane), position: l.position}
		p.envelope.keep(l.Envelope)
		i, f.partials = len(f.partials), append(f.partials, p)
	}
	f.partials[i].text.append(l.text, MaxEntry)
	if !more {
		f.releasePartial(i)
	}
}

func (f *Framer) releasePartial(i int) {
	p := f.partials[i]
	f.partials = slices.Delete(f.partials, i, i+1)
	text := dialect.View(p.text.finish(MaxEntry))
	l := line{text: text, lane: p.lane, position: p.position, Envelope: p.envelope.view(), truncated: p.text.cut}
	f.unwrapped(&l)
}

// unwrapped frames what was inside a transport, which may be several lines.
func (f *Framer) unwrapped(l *line) {
	for rest, more := l.text, true; more; {
		l.text, rest, more = strings.Cut(rest, "\n")
		l.text = uncolour(&f.decoded, trimEnd(l.text))
		kind, level, starts := classify(l.text)
		if !starts && strings.HasPrefix(l.text, `{"`) {
			if object, err := f.innerParser.Parse(l.text); err == nil {
				kind, level = dialect.ClassifyJSON(object)
				starts = kind != dialect.Plain
			}
		}
		f.join(l, kind, level, starts)
	}
}

func classify(text string) (kind dialect.Kind, level dialect.Level, starts bool) {
	if !strings.HasPrefix(text, "{") {
		return dialect.Classify(text)
	}
	if level = dialect.GlanceAtModuleJSON(text); level != 0 {
		return dialect.ModuleJSON, level, true
	}
	return dialect.Plain, 0, false
}
