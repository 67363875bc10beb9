package frame

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sidenote/annotator/internal/dialect"
	"sidenote/internal/ascii"
)

// The kinds of token in a prefix. A mark of punctuation is a kind of its own.
const (
	spaceToken   = ' '
	wordToken    = 'w' // with the brackets that are attached to it, as in `name[7]`
	numberToken  = 'n'
	stampToken   = 't'
	bracketToken = 'b' // `[...]` or `{...}`
	cellToken    = 'c' // any text up to a tab
)

// A shape is what the prefixes of a stream's lines have in common: their kinds of
// token. So names, numbers and padding may change their widths from line to line.
type shape struct {
	tokens string
	// literal is compared instead of the tokens, if the tokens would fit any sentence.
	literal string
	// padding is the white space between the prefix and the text.
	padding int

	// learntAt is the offset of the first line with this shape, and repeated is set by a second line.
	learntAt int64
	repeated bool
}

// shapeOf gives the shape of line[:end].
func shapeOf(line string, end int) shape {
	prefix := dialect.TrimEnd(line[:end])
	s := shape{padding: end - len(prefix)}
	var tokens []byte
	at := ascii.Blanks.Skip(prefix, 0)
	for at < len(prefix) {
		kind, size := nextToken(line[at:])
		if tab := strings.IndexByte(prefix[at:], '\t'); kind == wordToken && tab > 0 {
			kind, size = cellToken, tab
		}
		tokens, at = append(tokens, kind), at+size
	}
	s.tokens = string(tokens)
	if at > len(prefix) || prefix != "" && strings.Trim(s.tokens, "w :") == "" {
		s.literal = strings.Clone(ascii.Blanks.TrimLeft(prefix))
	}
	return s
}

func (s *shape) isIndent() bool { return s.tokens == "" }

func (s *shape) equals(other *shape) bool {
	return s.tokens == other.tokens && s.literal == other.literal
}

// match gives the length of a line's prefix, if the prefix has this shape.
func (s *shape) match(line string) (end int, ok bool) {
	rest := ascii.Blanks.TrimLeft(line)
	switch {
	case s.isIndent():
		return s.padding, len(line)-len(rest) >= s.padding
	case s.literal != "":
		rest, ok = strings.CutPrefix(rest, s.literal)
	default:
		rest, ok = s.cutTokens(rest)
	}
	padding := min(s.padding, ascii.Blanks.Skip(rest, 0))
	end = len(line) - len(rest) + padding
	return end, ok && end <= dialect.MaxPrefix && (padding > 0 || s.padding == 0 || rest == "")
}

func (s *shape) cutTokens(text string) (rest string, ok bool) {
	for _, want := range []byte(s.tokens) {
		if text == "" {
			return "", false
		}
		kind, size := nextToken(text)
		switch {
		case want == cellToken:
			size = strings.IndexByte(text, '\t')
		case kind == want, want == wordToken && kind == numberToken:
		case s.tokens == "n:" && kind == '-', s.tokens == "n-" && kind == ':': // grep's context lines
		default:
			size = -1
		}
		if size < 0 {
			return "", false
		}
		text = text[size:]
	}
	return text, true
}

// nextToken reads the first token of text, which must not be empty.
func nextToken(text string) (kind byte, size int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case first == ' ' || first == '\t':
		return spaceToken, ascii.Blanks.Skip(text, 0)
	case first == '[' || first == '{':
		if size := bracketSize(text); size > 0 {
			return bracketToken, size
		}
	case '0' <= first && first <= '9':
		if stamp, _ := dialect.CutStamp(text); stamp != "" {
			return stampToken, len(stamp)
		}
		if size := numberSize(text); size > 0 {
			return numberToken, size
		}
		return wordToken, wordSize(text)
	case unicode.IsLetter(first) || first == '/' || first == '.' || first == '_':
		return wordToken, wordSize(text)
	case first >= utf8.RuneSelf:
		return '|', size // a box-drawing character or an arrow
	}
	return text[0], 1
}

func bracketSize(text string) int {
	const toClosing = ']' - '[' // the same for braces
	return strings.IndexByte(text[:min(len(text), dialect.MaxPrefix)], text[0]+toClosing) + 1
}

var numberBytes = ascii.SetOf("0123456789./")

// numberSize gives the length of a number and its unit of time, or 0 if the digits only start a name.
func numberSize(text string) int {
	unit := numberBytes.Skip(text, 0)
	end := ascii.Alphanumeric.Skip(text, unit)
	const minCounter = 20 // hexadecimal digits of a time or a line's id
	rest := text[unit:end]
	if rest == "" || rest == "s" || rest == "ms" || rest == "Z" || end >= minCounter && ascii.Hex.TrimLeft(rest) == "" {
		return end
	}
	return 0
}

func wordSize(text string) int {
	for i := range min(len(text), dialect.MaxPrefix) {
		switch text[i] {
		case '[':
			return i + bracketSize(text[i:])
		case ' ', '\t', ':', '|', ',', ';', '<', '>', '(', ')', '{', '=', '"', ']':
			return i
		}
	}
	return len(text)
}
