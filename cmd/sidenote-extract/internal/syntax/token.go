// Package syntax turns source files into token trees: words, punctuation,
// decoded strings and bracketed groups.
//
// The arguments of a Rust macro are token trees in any case. Giving all code
// that shape lets one set of rules serve inside and outside macros, in every
// language, and around syntax that is newer than the grammar.
package syntax

import "slices"

// A Kind is what a token is.
type Kind uint8

// The kinds of token.
const (
	Word Kind = iota + 1
	Punct
	String
	Group
)

// A Token is a leaf or a bracketed group.
type Token struct {
	Kind Kind
	// Text is the word, the punctuation or a group's opening bracket.
	Text string
	Line int
	// Value is a string's decoded text, with a [Hole] for each of its interpolated Expressions.
	Value       string
	Expressions []string
	// Inner is the content of a group.
	Inner Tokens
}

// Hole stands in a text for a value that is known only at run time. It is Unicode's object replacement character.
const Hole = "\ufffc"

// Tokens is a run of tokens at one depth.
type Tokens []Token

// At gives the token at i, counting from the end if i is negative, or the zero Token.
func (ts Tokens) At(i int) Token {
	if i < 0 {
		i += len(ts)
	}
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Index gives the position of the first token that has one of the texts, or -1.
func (ts Tokens) Index(texts ...string) int {
	return slices.IndexFunc(ts, func(t Token) bool { return slices.Contains(texts, t.Text) })
}

// Split cuts the run at each token that has one of the texts, and drops empty pieces.
func (ts Tokens) Split(texts ...string) []Tokens {
	var pieces []Tokens
	for len(ts) > 0 {
		end := ts.Index(texts...)
		if end < 0 {
			return append(pieces, ts)
		}
		if end > 0 {
			pieces = append(pieces, ts[:end])
		}
		ts = ts[end+1:]
	}
	return pieces
}
