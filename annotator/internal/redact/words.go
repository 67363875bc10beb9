package redact

import (
	"iter"
	"strings"

	"sidenote/internal/ascii"
)

// maxLook bounds how far the search looks ahead or back to decide, which keeps the time linear.
const maxLook = 256

func setOf(members string) *ascii.Set { return new(ascii.SetOf(members)) }

// allBut holds every byte but white space, NUL and the given bytes.
func allBut(others string) *ascii.Set {
	set := setOf(others + " \t\r\n\x00")
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// skipBack gives the start of the run of members that ends at this offset, within maxLook.
func skipBack(s *ascii.Set, text string, at int) int {
	limit := max(0, at-maxLook)
	return limit + len(s.TrimRight(text[limit:at]))
}

// peek gives the run of members that starts at this offset, within maxLook.
func peek(s *ascii.Set, text string, at int) string { return text[at : at+s.Skip(ahead(text, at), 0)] }

// ahead gives the text from this offset on, within maxLook.
func ahead(text string, at int) string { return text[at:min(len(text), at+maxLook)] }

func holdsAll(s *ascii.Set, text string) bool { return s.Skip(text, 0) == len(text) }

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
	digits          = &ascii.Digits
	blanks, spaces  = &ascii.Blanks, &ascii.White
	hexDigits       = setOf(allDigits + "abcdefABCDEF")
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
	return text[skipBack(wordBytes, text, end):end]
}

// parts yields the runs of letters and of digits in a name. A capital after a small letter starts a new run.
func parts(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(name); {
			end := digits.Skip(name, at)
			if letters[name[at]] {
				end = lowerCase.Skip(name, capitals.Skip(name, at))
			}
			if end > at && !yield(name[at:end]) {
				return
			}
			at = max(end, at+1)
		}
	}
}
