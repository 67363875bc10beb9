package retyped

import (
	"strings"
	"unicode/utf8"

	"sidenote/patterns/internal/template"
)

// MayHold rules most patterns out before they are parsed: the text has too few of their words.
func (t *Text) MayHold(words []string) bool {
	shared := 0
	for _, w := range words {
		if t.places[w] != nil {
			shared++
		}
	}
	return shared > 0 && shared >= min(minWords, len(words))
}

// AppendWords appends the words that [Parse] finds in a pattern. For most patterns it costs far less.
func AppendWords(words []string, pattern string) []string {
	if plain, ok := appendPlainWords(words, pattern); ok {
		return plain
	}
	p := Parse(pattern)
	for _, w := range p.words[:p.last()+1] {
		words = append(words, w.text)
	}
	return words
}

// appendPlainWords fails unless the pattern is only placeholders and ASCII text, with its punctuation escaped.
func appendPlainWords(words []string, pattern string) (_ []string, ok bool) {
	for at := 0; at < len(pattern); {
		start := at
		for at < len(pattern) && isWordByte(pattern[at]) {
			at++
		}
		switch rest := pattern[at:]; {
		case at > start:
			afterValue := strings.HasSuffix(pattern[:start], template.Placeholder)
			if !afterValue && !strings.HasPrefix(rest, template.Placeholder) {
				words = append(words, strings.ToLower(pattern[start:at]))
			}
		case strings.HasPrefix(rest, template.Placeholder):
			at += len(template.Placeholder)
		case rest[0] == '\\' && len(rest) > 1 && isSpecial(rest[1]):
			at += 2
		case isSpecial(rest[0]) || rest[0] >= utf8.RuneSelf:
			return nil, false
		default:
			at++
		}
	}
	return words, true
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

func isSpecial(c byte) bool { return strings.IndexByte(template.Special, c) >= 0 }
