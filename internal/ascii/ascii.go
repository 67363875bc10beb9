// Package ascii scans text by sets of bytes. It is for code that runs on every line: a set is a table, whereas
// strings.TrimLeft and its like prepare their cutset at each call.
package ascii

// A Set tells whether a byte is a member.
type Set [256]bool

// The usual sets. White is the white space of logs and of JSON.
var (
	Digits       = SetOf("0123456789")
	Hex          = SetOf("0123456789abcdef")
	Alphanumeric = SetOf("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	Blanks       = SetOf(" \t")
	White        = SetOf(" \t\r\n")
)

// SetOf gives the set of a text's bytes.
func SetOf(members string) (set Set) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// Skip gives the end of the run of members that starts at this offset.
func (s *Set) Skip(text string, at int) int {
	for uint(at) < uint(len(text)) && s[text[at]] { // unsigned, which spares a check of bounds
		at++
	}
	return at
}

// From gives a text from its first member on, or "".
func (s *Set) From(text string) string {
	for i := range len(text) {
		if s[text[i]] {
			return text[i:]
		}
	}
	return ""
}

// Leading gives the members that a text starts with.
func (s *Set) Leading(text string) string { return text[:s.Skip(text, 0)] }

// TrimLeft takes the members off a text's start.
func (s *Set) TrimLeft(text string) string { return text[s.Skip(text, 0):] }

// TrimRight takes the members off a text's end.
func (s *Set) TrimRight(text string) string {
	for text != "" && s[text[len(text)-1]] {
		text = text[:len(text)-1]
	}
	return text
}

// ClosingQuote finds the quote that closes the quote at this offset, past backslash escapes. It gives -1 for none.
func ClosingQuote(text string, opening int) int {
	for at := opening + 1; at < len(text); at++ {
		switch text[at] {
		case text[opening]:
			return at
		case '\\':
			at++
		}
	}
	return -1
}
