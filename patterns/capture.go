package patterns

import (
	"slices"
	"strings"
	"unicode"

	"sidenote/internal/ascii"
	"sidenote/internal/cues"
)

// A placeholder at either end of a pattern has no fixed text to stop it, and so takes the rest of its line.
// The functions here shorten such a capture to its value.

// maxTrimmed is how far into a capture its end is looked for, in bytes.
const maxTrimmed = 4096

// trimLeadingCapture shortens a capture that opens its pattern, and so took its line from the start. In
// "query failed: x is not in scope", the capture of "{name} is not in scope" becomes "x".
func (m *Match) trimLeadingCapture(text string, earlier []Match) {
	if !m.rule.pattern.OpenStart {
		return
	}
	value := &m.Captures[0]
	start := value.Start
	for i := range earlier {
		for _, span := range earlier[i].Fixed {
			if span.End < value.End {
				start = max(start, span.End)
			}
		}
	}
	rest := strings.TrimLeft(text[start:value.End], ": \t")
	label, afterLabel, hasLabel := strings.Cut(rest, ": ")
	if hasLabel && (strings.EqualFold(label, "error") || strings.Trim(label, "0123456789") == "") {
		rest = afterLabel // `Error: ` on stderr, or the number of a cause
	}
	if rest != "" {
		value.Start = value.End - len(rest)
	}
}

// trimTrailingCapture ends a capture that closes its pattern before the fields and further causes that follow its
// value. In "starts at 7: bad checksum replica=1", the capture of "starts at {offset}" becomes "7". A capture that
// holds an inner error keeps that error's causes.
func (r *ranking) trimTrailingCapture(m *Match, later []Match) {
	if !m.rule.pattern.OpenEnd {
		return
	}
	value := &m.Captures[len(m.Captures)-1]
	text := r.text[:min(value.End, value.Start+maxTrimmed)]
	holdsError := m.rule.endsInError || startsWithMatch(text, value.Start, later)
	hasFields := !r.context.Module || r.context.BelowWarn // a module's own log has none, but its trap in the node's has
	hasFields = hasFields && strings.IndexByte(text[value.Start:], '=') >= 0
	if holdsError && !hasFields {
		return
	}
	depth := 0
	for at := value.Start; at < len(text); at++ {
		ends := false
		switch text[at] {
		case '"', '`':
			at = max(at, ascii.ClosingQuote(text, at))
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			ends, depth = depth == 0 && !holdsError, max(depth-1, 0)
		case ':', ',', ';':
			if depth == 0 && !holdsError && strings.HasPrefix(text[at+1:], " ") {
				ends = startsCause(text, value.Start, at, later)
			}
		case ' ':
			ends = hasFields && (depth == 0 || holdsError) &&
				startsField(text[value.Start:at], text[at+1:], holdsError) && !inFixedText(at+1, later)
		}
		if ends && at > value.Start {
			value.End = at
			return
		}
	}
}

// startsCause reports whether the colon, comma or semicolon at a position leads on from a value to a further cause. A
// cause that no record knows counts only after a value of a single word, and not after a label, as in "TypeError: x is
// null".
func startsCause(text string, valueStart, at int, later []Match) bool {
	value := text[valueStart:at]
	switch {
	case strings.HasSuffix(value, "Error") || strings.HasSuffix(value, "Exception"):
		return false
	case inFixedText(at, later) || inFixedText(at+2, later):
		return true
	case text[at] != ':':
		return false
	}
	isLabel := value != "" && unicode.IsUpper(rune(value[0])) &&
		!strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	return startsWithMatch(text, at+2, later) || !isLabel && !strings.Contains(value, " ")
}

// startsWithMatch reports whether one of the matches opens the clause that starts at this position.
func startsWithMatch(text string, at int, matches []Match) bool {
	for i := range matches {
		m := &matches[i]
		if m.start() == at {
			return true
		}
		if m.rule.pattern.OpenStart && at < m.start() && m.start() < len(text) {
			return !strings.Contains(text[at:m.start()], ": ")
		}
	}
	return false
}

func inFixedText(at int, matches []Match) bool {
	for i := range matches {
		for _, span := range matches[i].Fixed {
			if span.Start <= at && at < span.End {
				return true
			}
		}
	}
	return false
}

// connectives lead on to a `key=value` that is part of the sentence, or of a query.
var connectives = []string{"at", "for", "with", "of", "in", "to", "where", "and", "or", "on", "set"}

var keyBytes = ascii.SetOf("abcdefghijklmnopqrstuvwxyz0123456789_.")

// startsField reports whether the text after a space starts with a field. An inner error may have a `key=value` of its
// own, so only the node's known fields end an inner error.
func startsField(before, after string, inError bool) bool {
	length := keyBytes.Skip(after, 0)
	if length < 2 || !strings.HasPrefix(after[length:], "=") || strings.HasPrefix(after[length:], "==") {
		return false
	}
	previous := before[strings.LastIndexByte(before, ' ')+1:]
	if strings.HasSuffix(previous, ",") || strings.HasSuffix(previous, ":") ||
		slices.Contains(connectives, strings.ToLower(previous)) {
		return false
	}
	return !inError || slices.Contains(cues.Field, after[:length])
}

// errorWords are the parts of a capture's name that say that it holds an error, or other free text.
var errorWords = []string{
	"e", "ex", "err", "errs", "error", "errors", "dberror", "source", "cause", "reason", "msg", "message", "detail",
	"details", "failure", "text", "res", "outcome", "violation", "hint",
}

// endsInError reports whether a template's last placeholder stands for an inner error. It does if its name says so, if
// the record is a wrapper, or if it follows a colon and is unnamed or ends a final record.
func endsInError(r *rule) bool {
	if !r.pattern.OpenEnd {
		return false
	}
	name := r.names[len(r.names)-1]
	for word := range strings.SplitSeq(name, "_") {
		if slices.Contains(errorWords, word) {
			return true
		}
	}
	afterColon := strings.HasSuffix(strings.TrimSpace(r.pattern.Fixed[len(r.pattern.Fixed)-1]), ":")
	unnamed := strings.Trim(strings.TrimPrefix(name, "value"), "_0123456789") == ""
	return r.Role == Wrapper || afterColon && (unnamed || r.Role == Final)
}
