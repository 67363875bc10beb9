package redact

import (
	"iter"
	"strings"
)

// maxLook bounds how far the search looks ahead or back to decide, which keeps the time linear.
const maxLook = 256

// A byteSet holds the bytes that may make up some part of a text.
type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// allBut holds every byte but white space, NUL and the given bytes.
func allBut(others string) *byteSet {
	set := setOf(others + " \t\r\n\x00")
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// skip gives the end of the run of members that starts at this offset.
func (s *byteSet) skip(text string, at int) int {
	for at < len(text) && s[text[at]] {
		at++
	}
	return at
}

// skipBack gives the start of the run of members that ends at this offset, within maxLook.
func (s *byteSet) skipBack(text string, at int) int {
	for limit := max(0, at-maxLook); at > limit && s[text[at-1]]; {
		at--
	}
	return at
}

// peek gives the run of members that starts at this offset, within maxLook.
func (s *byteSet) peek(text string, at int) string { return text[at : at+s.skip(ahead(text, at), 0)] }

// ahead gives the text from this offset on, within maxLook.
func ahead(text string, at int) string { return text[at:min(len(text), at+maxLook)] }

func (s *byteSet) holdsAll(text string) bool { return s.skip(text, 0) == len(text) }

const (
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	allLetters   = lowerLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	allDigits    = "0123456789"
)

var (
	lowerCase       = setOf(lowerLetters)
	letters         = setOf(allLetters)
	capitals        = setOf(allLetters[len(lowerLetters):])
	plainBytes      = setOf(allLetters + "_-/.")
	digits          = setOf(allDigits)
	hexDigits       = setOf(allDigits + "abcdefABCDEF")
	blanks          = setOf(" \t")
	spaces          = setOf(" \t\r\n")
	quotesAndSpaces = setOf(" \t\r\n\"'\\")
	wordBytes       = setOf(allLetters + allDigits + "_-")
	tokenBytes      = setOf(allLetters + allDigits + "_-.~+/=%")
	scalarBytes     = allBut("\"'`\\()[]{}<>,=")
	valueBytes      = allBut("\"'`\\")
)

// byteAt gives a zero outside the text.
func byteAt(text string, at int) byte {
	if at < 0 || at >= len(text) {
		return 0
	}
	return text[at]
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// isAnyOf reports whether a word, in any letter case, is in a list of lower-case words.
func isAnyOf(word string, list ...string) bool {
	for _, other := range list {
		if len(other) == len(word) && other[0] == word[0]|0x20 && strings.EqualFold(other, word) {
			return true
		}
	}
	return false
}

// cutEnding splits a text before the first of the endings that it has.
func cutEnding(text string, endings ...string) (before, ending string) {
	last := byteAt(text, len(text)-1)
	for _, ending := range endings {
		if ending[len(ending)-1] == last && strings.HasSuffix(text, ending) {
			return text[:len(text)-len(ending)], ending
		}
	}
	return text, ""
}

func endsInAny(text string, endings ...string) bool {
	_, ending := cutEnding(text, endings...)
	return ending != ""
}

// wordBefore gives the word that ends one byte before this offset, or "".
func wordBefore(text string, at int) string {
	end := max(0, at-1)
	return text[wordBytes.skipBack(text, end):end]
}

// parts yields the runs of letters and of digits in a name. A capital after a small letter starts a new run.
func parts(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(name); {
			end := digits.skip(name, at)
			if letters[name[at]] {
				end = lowerCase.skip(name, capitals.skip(name, at))
			}
			if end > at && !yield(name[at:end]) {
				return
			}
			at = max(end, at+1)
		}
	}
}
