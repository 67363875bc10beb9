// Package template matches one messagePattern against a text. A pattern of only fixed text and placeholders is a
// template, and is matched piece by piece in linear time. Any other is an expression, and is matched as a regexp.
package template

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"

	"sidenote/internal/ascii"
)

// Placeholder is how a messagePattern spells a value.
const Placeholder = "(.+?)"

// special has the characters that a messagePattern must escape.
var special = ascii.SetOf(`\.+*?()|[]{}^$`)

// A Span is a range of bytes in a text.
type Span struct{ Start, End int }

// A Pattern is a messagePattern, ready for use.
type Pattern struct {
	// Template says that the pattern is only fixed text and placeholders.
	Template bool
	// OpenStart and OpenEnd say that a template begins or ends with a placeholder.
	OpenStart, OpenEnd bool
	// Fixed holds the pattern's fixed text, piece by piece.
	Fixed []string
	// Groups has the name of each group, empty where it has none.
	Groups []string

	pieces   []piece        // of a template
	compiled *regexp.Regexp // of an expression
}

// Required checks that a messagePattern is usable, and gives literals of which at least one is in every match, if there
// are such. It costs much less than [Parse].
func Required(pattern string) ([]string, error) {
	if _, longest, ok := split(pattern, make([]string, 0, 8)); ok {
		return []string{longest}, nil
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	} else if !selective(tree) {
		return nil, errors.New("it would match nearly any text")
	}
	return required(tree), nil
}

// Parse reads a messagePattern that [Required] has accepted. Templates, which most are, need no regexp.
func Parse(pattern string) *Pattern {
	parts, _, ok := split(pattern, nil)
	if !ok {
		return parseExpression(pattern)
	}
	p := &Pattern{
		Template: true, Groups: make([]string, len(parts)-1),
		OpenStart: parts[0] == "", OpenEnd: parts[len(parts)-1] == "",
	}
	for _, text := range parts {
		if text != "" {
			lines := appendLines(nil, text)
			p.pieces, p.Fixed = append(p.pieces, piece{lines[0], lines[1:]}), append(p.Fixed, text)
		}
	}
	return p
}

// split appends the text around a template's placeholders to parts, of which only the first and the last can be empty.
// It also gives the longest line among them. It fails if the pattern is no template.
func split(pattern string, parts []string) (_ []string, longest string, ok bool) {
	pattern = strings.Trim(pattern, "\r\n") // a YAML block ends in a newline
	for more := true; more; {
		var quoted string
		quoted, pattern, more = strings.Cut(pattern, Placeholder)
		text, ok := unquote(quoted)
		if !ok || text == "" && more && len(parts) > 0 {
			return nil, "", false
		}
		parts = append(parts, text)
		for _, line := range appendLines(make([]string, 0, 4), text) {
			if len(line) > len(longest) {
				longest = line
			}
		}
	}
	return parts, longest, strings.TrimSpace(longest) != ""
}

// unquote undoes regexp.QuoteMeta, and fails on any other regexp syntax.
func unquote(quoted string) (string, bool) {
	if special.From(quoted) == "" {
		return quoted, true
	}
	text := make([]byte, 0, len(quoted))
	for i := 0; i < len(quoted); i++ {
		c := quoted[i]
		if c == '\\' && i+1 < len(quoted) {
			i++
			c = quoted[i]
			if c == 'n' {
				c = '\n'
			} else if !special[c] && strings.IndexByte("/-'\"`:,#&~ ", c) < 0 {
				return "", false
			}
		} else if special[c] {
			return "", false
		}
		text = append(text, c)
	}
	return string(text), true
}

// Find looks for the first match that starts at from or later. It appends the match's fixed text to fixed and its
// groups to captures. Without a match both come back as they were.
func (p *Pattern) Find(text string, from int, fixed, captures []Span) (_, _ []Span) {
	if !p.Template {
		return p.findExpression(text, from, fixed, captures)
	}
	// Each piece is placed as early as it can be. If that fails, no later start can succeed, so the time is linear.
	first, at := len(fixed), from
	for i := range p.pieces {
		found, ok := p.pieces[i].find(text, at)
		for ok && i == 0 && p.OpenStart && (found.Start == from || text[found.Start-1] == '\n') {
			found, ok = p.pieces[i].find(text, found.Start+1)
		}
		if !ok || p.OpenEnd && found.End == len(text) {
			return fixed[:first], captures
		}
		fixed, at = append(fixed, found), found.End+1
	}
	placed := fixed[first:]
	p.tighten(text, placed)
	if p.OpenStart {
		lineStart := from + strings.LastIndexByte(text[from:placed[0].Start], '\n') + 1
		captures = append(captures, Span{lineStart, placed[0].Start})
	}
	for i := 1; i < len(placed); i++ {
		captures = append(captures, Span{placed[i-1].End, placed[i].Start})
	}
	if p.OpenEnd {
		captures = append(captures, restOfLine(text, placed[len(placed)-1].End))
	}
	return fixed, captures
}

// tighten moves a piece to its last occurrence before the next piece, since its words may also be in the text before
// the message: "view {v} not found" starts at the second "view" of "view refresh: view v not found". The opening piece
// always moves. The others move only if they are on an earlier line than the next.
func (p *Pattern) tighten(text string, placed []Span) {
	for i := len(placed) - 2; i >= 0; i-- {
		between, words := text[placed[i].Start:placed[i+1].Start-1], p.pieces[i].first
		movable := i == 0 && !p.OpenStart || strings.Contains(between, "\n")
		if !movable || len(p.pieces[i].further) > 0 || !strings.Contains(between[1:], cmp.Or(words, "\n")) {
			continue
		}
		start := placed[i].Start + strings.LastIndex(between, words)
		if i > 0 || !p.OpenStart || text[start-1] != '\n' {
			placed[i] = Span{start, start + len(words)}
		}
	}
}

// restOfLine takes the next line instead when this one has nothing left.
func restOfLine(text string, start int) Span {
	if text[start] == '\n' {
		start = ascii.White.Skip(text, start)
	}
	if length := strings.IndexByte(text[start:], '\n'); length >= 0 {
		return Span{start, start + length}
	}
	return Span{start, len(text)}
}

// A piece is the fixed text between two placeholders, as its lines. Any white space
// with a newline in it may separate them, because journald drops blank lines and
// anyhow indents causes.
type piece struct {
	first   string
	further []string
}

// appendLines leaves out the white space around each line break.
func appendLines(lines []string, text string) []string {
	for {
		line, rest, found := strings.Cut(text, "\n")
		if !found {
			return append(lines, line)
		}
		lines, text = append(lines, strings.TrimRight(line, " \t\r")), ascii.White.TrimLeft(rest)
	}
}

func (p *piece) find(text string, from int) (Span, bool) {
	for from < len(text) {
		i := strings.Index(text[from:], cmp.Or(p.first, "\n"))
		if i < 0 {
			break
		}
		start := from + i
		if end, ok := p.restAt(text, start+len(p.first)); ok {
			return Span{start, end}, true
		}
		from = start + 1
		if p.first == "" {
			from = ascii.White.Skip(text, start) // every newline of this run fails alike
		}
	}
	return Span{}, false
}

// restAt matches the lines after the first.
func (p *piece) restAt(text string, at int) (end int, ok bool) {
	for _, line := range p.further {
		next := ascii.White.Skip(text, at)
		newline := strings.IndexByte(text[at:next], '\n')
		if newline < 0 || !strings.HasPrefix(text[next:], line) {
			return 0, false
		}
		if line == "" {
			return at + newline + 1, true // the placeholder that follows takes the rest
		}
		at = next + len(line)
	}
	return at, true
}
