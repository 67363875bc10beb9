package frame

import (
	"slices"
	"strconv"
	"strings"

	"sidenote/annotator/internal/dialect"
	"sidenote/annotator/internal/export"
	"sidenote/internal/ascii"
)

// maxShapes bounds the shapes of prefix that one stream remembers.
const maxShapes = 16

// dockerTimeSize tells the time of `docker logs -t` from a node's time, which has only microseconds.
const dockerTimeSize = len("2006-01-02T15:04:05.000000000Z")

// journalShapes are the prefixes of `journalctl`. They are built in, because the journal
// of a node that never ran has only systemd's lines, and so no header to learn from.
var journalShapes = func() (shapes []shape) {
	for _, time := range []string{
		"Mar 1 10:00:00", "Mar 1 10:00:00.000000", "2026-03-01T10:00:00+00:00", "Sun 2026-03-01 10:00:00 UTC",
	} {
		for _, prefix := range []string{time + " host name[1]: ", time + " name[1]: "} {
			shapes = append(shapes, shapeOf(prefix, len(prefix)))
		}
	}
	return shapes
}()

// A prefixReader takes off whatever stands before the entries on a stream's lines.
// It learns the shapes of these prefixes from the lines with a known header.
type prefixReader struct {
	shapes []shape // ordered by when each last stood before a header, latest first
	// inBareEntry is set while the last header had no prefix, and any line may continue its entry.
	inBareEntry bool
	// last is the source of the last line that had a prefix, and hasLast holds until a header comes without one.
	last     export.Source
	hasLast  bool
	lastOnce bool // no other line has had the shape of that line's prefix
}

// noteBare takes note of a header that has no prefix.
func (p *prefixReader) noteBare(kind dialect.Kind) {
	p.inBareEntry, p.hasLast = kind.HoldsAnyLine(), false
}

// cut takes a line's prefix off, and gives the line the writer and the time in the prefix.
// With starts, the uncut line looks like the start of an entry too.
func (p *prefixReader) cut(l *line, starts bool) bool {
	s, end := p.find(l, starts)
	if s == nil {
		return false
	}
	prefix := l.Text[:end]
	p.hasLast, p.lastOnce = true, !s.repeated && s.learntAt == l.At.Offset
	p.last.Reset(&l.Record)
	l.prefixed, l.outerSubstream, l.Text = l.Text, l.Substream, l.Text[end:]
	p.readPrefix(prefix, l)
	p.last.GiveTo(&l.Record)
	if stamp, rest := cutDockerTime(l.Text); stamp != "" {
		l.Text = rest
		p.readPrefix(stamp, l)
	}
	switch {
	case strings.HasSuffix(prefix, `="`):
		l.Text = unquote(l.prefixed[end-1:])
	case strings.HasSuffix(prefix, "\t"):
		l.Text = unquoteCell(l.Text)
	case strings.HasPrefix(prefix, "|"): // a row of a drawn table
		l.Text = dialect.TrimEnd(strings.TrimSuffix(l.Text, "|"))
	}
	return true
}

// cutDockerTime takes off the time that `docker compose logs -t` puts after a prefix. So one shape fits
// lines with and without that time. The stamp is empty if there is no time, or only the entry's own.
func cutDockerTime(text string) (stamp, rest string) {
	stamp, rest = dialect.CutStamp(text)
	if len(stamp) != dockerTimeSize || rest != "" && rest[0] != ' ' {
		return "", text
	}
	rest = strings.TrimPrefix(rest, " ")
	if dialect.HeaderOf(rest) == dialect.NoHeader && dialect.HeaderOf(text) != dialect.NoHeader {
		return "", text
	}
	return stamp, rest
}

// adopt gives a line without a prefix to the last writer, if the line continues that writer's text.
func (p *prefixReader) adopt(l *line) {
	if p.hasLast && l.Substream == "" && (p.lastOnce || dialect.ContinuesPlain(l.Text)) {
		p.last.GiveTo(&l.Record)
	}
}

// find gives the shape and the length of a line's prefix, or nil.
func (p *prefixReader) find(l *line, starts bool) (found *shape, end int) {
	for i := range p.shapes {
		s := &p.shapes[i]
		size, ok := s.match(l.Text)
		if !ok || s.isIndent() && p.inBareEntry {
			continue
		}
		s.repeated = s.repeated || s.learntAt != l.At.Offset
		_, text := cutDockerTime(l.Text[size:])
		if dialect.HeaderOf(text) != dialect.NoHeader && !cutsNodeHeader(l.Text, size) {
			return p.putFirst(*s), size
		}
		if found == nil {
			found, end = s, size
		}
	}
	for i := 0; i < len(journalShapes) && found == nil && !starts && l.Substream == ""; i++ {
		if size, ok := journalShapes[i].match(l.Text); ok {
			found, end = &journalShapes[i], size
		}
	}
	at, header := dialect.FindHeader(l.Text)
	// A short header further on than a known prefix is most likely quoted in a message.
	if at == 0 || header != dialect.FullHeader && found != nil && at > end {
		return found, end
	}
	if starts && header != dialect.FullHeader && (header != dialect.ShortHeader || !isOnlyLikeAHeader(l)) {
		return found, end
	}
	// Leave Docker's time out of the shape, as cutDockerTime expects.
	if bar := at - dockerTimeSize - len(" "); bar > 0 && strings.HasSuffix(l.Text[:bar], "| ") {
		if stamp, _ := cutDockerTime(l.Text[bar:]); stamp != "" {
			at = bar
		}
	}
	learnt := shapeOf(l.Text, at)
	if !p.isCredible(&learnt, l.Text[:at], header) && (found == nil || at != end) {
		return found, end
	}
	learnt.learntAt, learnt.repeated = l.At.Offset, found != nil
	return p.putFirst(learnt), at
}

// cutsNodeHeader reports whether a prefix that ends here would take in the time of a node's own entry.
func cutsNodeHeader(text string, end int) bool {
	start := len(dialect.TrimEnd(text[:end])) - len("2006-01-02T15:04:05.000000Z")
	return start >= 0 && dialect.NodeLevel(text[start:]) != 0
}

// isOnlyLikeAHeader reports whether a line starts with an indentation or with another program's time and level.
func isOnlyLikeAHeader(l *line) bool {
	return l.Kind == dialect.Crash || l.Kind == dialect.Node && dialect.HeaderOf(l.Text) == dialect.NoHeader
}

func (p *prefixReader) putFirst(s shape) *shape {
	if len(p.shapes) == 0 || !p.shapes[0].equals(&s) {
		p.shapes = slices.DeleteFunc(p.shapes, func(other shape) bool { return other.equals(&s) })
		p.shapes = slices.Insert(p.shapes[:min(len(p.shapes), maxShapes-1)], 0, s)
	}
	p.shapes[0], p.inBareEntry = s, false
	return &p.shapes[0]
}

// isCredible tells a prefix from a sentence that quotes a header.
// The weaker the header, the more the text before it must look like a prefix.
func (p *prefixReader) isCredible(s *shape, prefix string, header dialect.Header) bool {
	if strings.Contains(prefix, `"`) && !strings.Contains(prefix, `="`) {
		return false
	}
	endsInBar := strings.HasSuffix(s.tokens, " |") || s.tokens == "w :" || strings.Trim(s.tokens, "> ") == ""
	switch {
	case header == dialect.FullHeader:
		return true
	case p.inBareEntry:
		return endsInBar && ascii.Blanks.Leading(prefix) == ""
	case header == dialect.ShortHeader:
		return true
	case s.isIndent():
		return false
	}
	hasTime := strings.Contains(s.tokens, "t") || strings.Contains(s.tokens, "n:n:n")
	hasWords := strings.ContainsAny(s.tokens, "wbc")
	// Capitals alone in brackets are an error's code.
	isName := s.tokens[len(s.tokens)-1] == bracketToken && strings.ContainsAny(prefix, "0123456789aeiou")
	if _, _, isPrompt := dialect.CutPrompt(prefix + "Error: "); isPrompt {
		return false
	}
	return endsInBar || !hasWords || isName || hasTime && !strings.HasSuffix(s.tokens, "w w w")
}

// readPrefix notes the names in a prefix, and gives the line its time.
func (p *prefixReader) readPrefix(prefix string, l *line) {
	for prefix != "" {
		kind, size := nextToken(prefix)
		token, rest := prefix[:size], prefix[size:]
		switch kind {
		case stampToken, numberToken:
			if l.Time.IsZero() {
				l.Time, l.LocalTime = dialect.ParseTime(prefix)
			}
			// `docker logs -t` repeats its time before each piece of a split line.
			if size == dockerTimeSize && len(l.Text) >= export.DockerSplit/2 {
				l.Text = strings.ReplaceAll(l.Text, token+" ", "")
			}
		case bracketToken:
			if inner := token[1 : size-1]; len(inner) <= 2 {
				p.last.Add(inner) // a number this short is a process's index, as in `[0]`
			} else {
				p.readPrefix(inner, l)
			}
		case wordToken:
			l.isOwn = l.isOwn || strings.HasPrefix(token, export.OwnIdentifier+"[")
			if !isDateOrLevel(token) {
				p.last.Add(token)
			} else if l.Time.IsZero() {
				l.Time, l.LocalTime = dialect.ParseTime(prefix)
			}
		}
		prefix = rest
	}
}

// isDateOrLevel reports whether a word of a prefix may change between the lines of one entry.
func isDateOrLevel(word string) bool {
	if len(word) > len("critical") {
		return false
	}
	switch string(dialect.Fold(make([]byte, 0, len("critical")), word)) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
		"mon", "tue", "wed", "thu", "fri", "sat", "sun", "am", "pm", "utc",
		"trace", "debug", "dbg", "info", "inf", "notice", "warn", "warning", "wrn", "error", "err",
		"critical", "fatal", "default", "unknown", "i", "w", "e":
		return true
	}
	return false
}

// unquote reads the value in `key="value"`, and leaves out the pairs after it.
func unquote(text string) string {
	quoted, _ := strconv.QuotedPrefix(text) // empty if there is none, which fails next
	value, err := strconv.Unquote(quoted)
	if err != nil {
		return text[1:]
	}
	return dialect.TrimEnd(value)
}

// unquoteCell takes the quotes off the last cell of a row with tabs, if a CSV writer would have added them.
func unquoteCell(text string) string {
	if len(text) < 3 || text[0] != '"' || text[len(text)-1] != '"' {
		return text
	}
	if inner := text[1 : len(text)-1]; inner[0] == ' ' || strings.Contains(inner, `""`) {
		return strings.ReplaceAll(inner, `""`, `"`)
	}
	return text
}
