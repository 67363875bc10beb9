package syntax

import (
	"fmt"
	"regexp"
	"strings"
)

// maxDepth bounds the recursion of whoever walks the tree.
const maxDepth = 200

// A builder nests tokens by their brackets.
type builder struct {
	language     Language
	source       string
	offset, line int
	// open holds the file and then each group that is not closed yet.
	open []Token
	err  error
}

func (b *builder) add(t Token) {
	group := &b.open[len(b.open)-1]
	group.Inner = append(group.Inner, t)
}

func (b *builder) skip(end int) {
	b.line += strings.Count(b.source[b.offset:end], "\n")
	b.offset = end
}

var plainString = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)

// code adds the words, punctuation and brackets up to end.
func (b *builder) code(end int) {
	for b.offset < end && b.err == nil {
		rest := b.source[b.offset:end]
		size := 1
		switch c := rest[0]; {
		case c <= ' ':
		case isWordByte(c):
			for size < len(rest) && isWordByte(rest[size]) {
				size++
			}
			b.add(Token{Kind: Word, Text: rest[:size], Line: b.line})
		case c == '(' || c == '[' || c == '{':
			b.open = append(b.open, Token{Kind: Group, Text: rest[:1], Line: b.line})
			if len(b.open) > maxDepth {
				b.err = fmt.Errorf("line %d: brackets nest more than %d deep", b.line, maxDepth)
			}
		case c == ')' || c == ']' || c == '}':
			b.close(rest[:1])
		case c == '"':
			// The grammar broke this string up while it recovered from an error.
			if size = len(plainString.FindString(rest)); size == 0 {
				b.err = fmt.Errorf("line %d: the string does not end", b.line)
				return
			}
			b.add(Token{Kind: String, Line: b.line, Value: unescape(rest[1:size-1], b.language)})
		default:
			switch pair := rest[:min(2, len(rest))]; pair {
			case "::", "=>", "->", "==", "!=", "<=", ">=", "<<", "||", "??", "+=":
				size = 2
			}
			b.add(Token{Kind: Punct, Text: rest[:size], Line: b.line})
		}
		b.skip(b.offset + size)
	}
}

func (b *builder) close(bracket string) {
	group := b.open[len(b.open)-1]
	if pair := group.Text + bracket; pair != "()" && pair != "[]" && pair != "{}" {
		b.err = fmt.Errorf("line %d: unexpected %q", b.line, bracket)
		return
	}
	b.open = b.open[:len(b.open)-1]
	b.add(group)
}

func (b *builder) finish() (Tokens, error) {
	b.code(len(b.source))
	if b.err != nil {
		return nil, b.err
	}
	if last := b.open[len(b.open)-1]; len(b.open) > 1 {
		return nil, fmt.Errorf("line %d: %q is not closed", last.Line, last.Text)
	}
	return b.open[0].Inner, nil
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
