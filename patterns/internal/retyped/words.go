// Package retyped finds a pattern's words in a text that a person has retyped or shortened. Letter case, quotes,
// white space and most punctuation do not count, "..." stands for anything, and a message may be cut short.
package retyped

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sidenote/patterns/internal/template"
)

// A word is a run of letters and digits, in lower case.
type word struct {
	text string
	template.Span
	// before is what stands between it and the word before.
	before string
	// weight says how distinctive a pattern's word is.
	weight float64
}

// placeholder marks a placeholder in a pattern's text. It is a code point for private use.
const placeholder = "\ue000"

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// split gives a text's words, and then an empty one that stands for its end.
func split(text string) (words []word) {
	for at := 0; ; {
		skipped := strings.IndexFunc(text[at:], isWordRune)
		if skipped < 0 {
			return append(words, word{Span: template.Span{Start: len(text), End: len(text)}, before: text[at:]})
		}
		start := at + skipped
		end := len(text) - len(strings.TrimLeftFunc(text[start:], isWordRune))
		span := template.Span{Start: start, End: end}
		words = append(words, word{text: strings.ToLower(text[start:end]), Span: span, before: text[at:start]})
		at = end
	}
}

func hasEllipsis(separator string) bool {
	return strings.Contains(separator, "...") || strings.Contains(separator, "…")
}

// marks gives the punctuation of a separator that people copy faithfully.
func marks(separator string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(":;,()[]{}<>=/#!-", r) {
			return r
		}
		return -1
	}, separator)
}

// A Text is a person's text, split into words.
type Text struct {
	source string
	words  []word
	// places has the positions in words of each word.
	places map[string][]int
}

// NewText splits a text. It joins a word that a terminal has broken over two lines, if a pattern has the joined word.
func NewText(source string, isKnown func(word string) bool) *Text {
	t := &Text{source: source, places: map[string][]int{}}
	for _, w := range split(source) {
		if n := len(t.words); n > 0 && w.text != "" && (w.before == "\n" || w.before == "\r\n") {
			last := &t.words[n-1]
			if isKnown(last.text+w.text) && (!isKnown(last.text) || !isKnown(w.text)) {
				last.text, last.End = last.text+w.text, w.End
				continue
			}
		}
		t.words = append(t.words, w)
	}
	for i, w := range t.words[:len(t.words)-1] {
		t.places[w.text] = append(t.places[w.text], i)
	}
	return t
}

// lacks reports whether no word of the text has this part.
func (t *Text) lacks(part string) bool {
	return !slices.ContainsFunc(t.words, func(w word) bool { return strings.Contains(w.text, part) })
}

// endsLine reports whether the text, a line or a quoted part ends after this word.
func (t *Text) endsLine(i int) bool {
	next := t.words[i+1]
	return next.text == "" || strings.Contains(next.before, "\n") || hasEllipsis(next.before)
}

// A Pattern is the words of a messagePattern. Its placeholders are in their separators.
type Pattern struct {
	words []word
	// affixes are the words that touch a placeholder.
	affixes []string
	// Distinct is set if its words are known to be no other program's, so that they need not stand alone.
	Distinct bool
}

// Parse takes whatever is not literal text in a pattern for a placeholder.
func Parse(pattern string) Pattern {
	tree, _ := syntax.Parse(pattern, syntax.Perl) // the catalog holds only usable patterns
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Op == syntax.OpLiteral {
			text.WriteString(string(part.Rune))
		} else {
			text.WriteString(placeholder)
		}
	}
	// A word that touches a placeholder, as the unit of "{n}s" does, is one word with its value in a text.
	source := text.String()
	words := split(source)
	var affixes []string
	for i := len(words) - 2; i >= 0; i-- {
		words[i].weight = weight(source[words[i].Start:words[i].End])
		if strings.HasSuffix(words[i].before, placeholder) || strings.HasPrefix(words[i+1].before, placeholder) {
			affixes = append(affixes, words[i].text)
			words[i+1].before = words[i].before + words[i+1].before
			words = slices.Delete(words, i, i+1)
		}
	}
	return Pattern{words: words, affixes: affixes}
}

// last is the position of the last word.
func (p Pattern) last() int { return len(p.words) - 2 }

func (p Pattern) valueBefore(i int) bool { return strings.Contains(p.words[i].before, placeholder) }

// identifier matches a name from a program, such as "DecodeError" or "rust_oom".
var identifier = regexp.MustCompile(`[a-z][A-Z]|\w_\w`)

func weight(word string) float64 {
	switch {
	case utf8.RuneCountInString(word) < 3 || slices.Contains(everyday, strings.ToLower(word)):
		return everydayWeight
	case identifier.MatchString(word):
		return identifierWeight
	default:
		return rareWeight
	}
}

// everyday are the words from which any game or program makes its own errors.
var everyday = strings.Fields(`
	the and for not was were are has have had been being with without from into this that these those than then
	there here its you your our can cannot could couldn don doesn does did didn isn must may might should would
	will won but all any only too more most less least many much few one two own other another same such some
	still yet again already now out off over when while before after because please try enough longer long short
	large small big fail failed fails failure error invalid unknown unable missing found find exist exists empty
	full bad wrong valid allowed required requires need needs denied permission access authorized unauthorized
	available expired exceeded reached limit maximum max minimum min greater zero negative positive range bounds
	duplicate taken locked closed ready busy active enabled disabled running started connected disconnected
	logged registered supported specified get set add remove create delete update insert load save open close
	read write send start stop join leave move use used using make take give change call perform connect log
	sign parse check run timed timeout contain created deleted removed added updated changed name names named
	user users player item items account owner admin member message request action value number type key table
	row list data file state status time level size length amount count position target slot server client
	session token password string character characters text new old first last next current identity something
	went nothing transaction operation`)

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
