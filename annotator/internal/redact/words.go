package redact

import (
	"iter"
	"strings"
)

const (
	// minRandom is the length from which a random-looking value counts as a secret.
	minRandom = 16
	// maxLook bounds how far a shape looks ahead or back to decide, which keeps the time linear.
	maxLook = 160
)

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
func (s *byteSet) peek(text string, at int) string {
	return text[at:s.skip(text[:min(len(text), at+maxLook)], at)]
}

func (s *byteSet) holdsAll(text string) bool { return s.skip(text, 0) == len(text) }

const (
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	allLetters   = lowerLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	allDigits    = "0123456789"
)

var (
	lowerCase  = setOf(lowerLetters)
	letters    = setOf(allLetters)
	capitals   = setOf(allLetters[len(lowerLetters):])
	plainBytes = setOf(allLetters + "_-/.")
	digits     = setOf(allDigits)
	hexDigits  = setOf(allDigits + "abcdefABCDEF")
	blanks     = setOf(" \t")
	wordBytes  = setOf(allLetters + allDigits + "_-")
	tokenBytes = setOf(allLetters + allDigits + "_-.~+/=%")
	valueBytes = allBut("\"'`\\")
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

func endsInAny(text string, endings ...string) bool {
	last := byteAt(text, len(text)-1)
	for _, ending := range endings {
		if ending[len(ending)-1] == last && strings.HasSuffix(text, ending) {
			return true
		}
	}
	return false
}

// wordBefore gives the word that ends one byte before this offset, or "".
func wordBefore(text string, at int) string {
	end := max(0, at-1)
	return text[wordBytes.skipBack(text, end):end]
}

// tokenAt gives the token that starts at this offset, without the full stop of its sentence.
func tokenAt(text string, at int) span {
	return span{at, at + len(strings.TrimRight(text[at:tokenBytes.skip(text, at)], "."))}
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

// looksRandom reports whether a value is long, and is neither a name nor a number.
func looksRandom(value string) bool { return len(value) >= minRandom && isJumbled(value) }

// isJumbled reports whether a value has digits amid its letters, or too few of its letters in words.
// Names, such as InvalidEcdsaKey or user_table_v2, have neither.
func isJumbled(value string) bool {
	inner := 0
	for i := 1; i < len(value); i++ {
		if digits[value[i-1]] && letters[value[i]] {
			inner++
		}
	}
	inWords, all := 0, 0
	for part := range parts(value) {
		if letters[part[0]] {
			inWords, all = inWords+wordLength(part), all+len(part)
		}
	}
	return inner >= 3 || all >= 4 && 5*inWords < 3*all
}

// wordLength gives the length of the last word in a run of letters, such as Token in JWTToken.
// It gives 0 if the word cannot be pronounced.
func wordLength(part string) int {
	if start := capitals.skip(part, 0); start > 1 && start < len(part) {
		part = part[start-1:]
	}
	vowels, consonantsInARow := 0, 0
	for i := range len(part) {
		consonantsInARow++
		if isOneOf(part[i]|0x20, "aeiouy") {
			vowels, consonantsInARow = vowels+1, 0
		}
		if consonantsInARow > 4 {
			return 0
		}
	}
	if len(part) < 3 || len(part) >= minRandom || 5*vowels < len(part) {
		return 0
	}
	return len(part)
}

// isIdentifier reports whether a value is a UUID, or the 64 hex digits of an identity or a hash.
func isIdentifier(value string) bool {
	hex := strings.TrimPrefix(value, "0x")
	isUUID := len(value) == 36 && strings.Count(value, "-") == 4 && value[8] == '-'
	return isUUID || len(hex) == 64 && hexDigits.holdsAll(hex)
}

// isPlain reports whether a value could be a word of a sentence, or the name of an error.
func isPlain(value string) bool {
	return value != "" && plainBytes.holdsAll(value) && !looksRandom(value)
}

// errorWords are words that tell of an error, or of a value that is absent.
var errorWords = strings.Fields(`
	aborted absent access bad blank broken busy canceled cancelled cannot closed corrupt corrupted denied disabled empty
	eof err error exception expected expired failed failure false forbidden illegal incorrect insufficient interrupted
	invalid locked malformed mismatch missing must nil no none not null ok overflow redacted refused rejected required
	revoked short long too timeout true unauthenticated unauthorized unavailable undefined unexpected unknown
	unreachable unreadable unset unsupported weak wrong`)

func hasErrorWord(value string) bool {
	for part := range parts(value) {
		if isAnyOf(part, errorWords...) {
			return true
		}
	}
	return false
}
