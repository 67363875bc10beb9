package retyped

import "strings"

// MayHold rules most patterns out before they are parsed: the text has too few of their words.
// It allows for one word that touches a placeholder, and so is no word of the text.
func (t *Text) MayHold(words []string) bool {
	shared := 0
	for _, w := range words {
		if t.places[w] != nil {
			shared++
		}
	}
	return shared > 0 && shared >= min(minWords, len(words)-1)
}

// WordsOf gives a pattern's words. It spares a template the parsing, since all letters in one are its text.
func WordsOf(pattern string, isTemplate bool) (words []string) {
	if isTemplate {
		return strings.FieldsFunc(strings.ToLower(pattern), func(r rune) bool { return !isWordRune(r) })
	}
	p := Parse(pattern)
	for _, w := range p.words[:p.last()+1] {
		words = append(words, w.text)
	}
	return words
}
