package redact

import "strings"

// A cue is a sequence of three bytes that shows a secret may be near, such as "pas" in "password". Most words
// have no cue in or next to them, and the search skips those words.
// A new shape needs a cue in this file. A test compares the search with a search that tries every word.
type cue uint8

const (
	keyCue cue = 1 << iota
	otherCue
)

// In a cue's pattern, letters match either case, * matches any byte, and these characters match a class of bytes.
const (
	blankClass = ' '
	digitClass = '0' // also _ and -
	otherClass = '!'
)

// keyCues has a part of each word that can introduce a secret.
var keyCues = strings.Fields(`
	aut bea bho cod coo cre hma jwt key mne otp pas pat pid psk *pw rti sec see ses sic sid sig tic tok`)

// classNames lists the classes in the order of their codes. The classes of a word's bytes come first.
const classNames = lowerLetters + "0 !:/."

var classCodes = func() (codes [256]uint8) {
	for c := range codes {
		name := byte(otherClass)
		switch {
		case letters[c]:
			name = byte(c) | 0x20
		case wordBytes[c]:
			name = digitClass
		case isOneOf(byte(c), ":/."):
			name = byte(c)
		case !valueBytes[c]:
			name = blankClass
		}
		codes[c] = uint8(strings.IndexByte(classNames, name))
	}
	return codes
}()

// A trigram is the classes of the last three bytes.
type trigram uint

const trigrams = 1 << 15

// noBytes is the trigram before a text.
var noBytes = trigram(0).next(' ').next(' ').next(' ')

func (t trigram) next(c byte) trigram { return t<<5 | trigram(classCodes[c]) }

var cues = func() (table [trigrams]cue) {
	var add func(kind cue, pattern string)
	add = func(kind cue, pattern string) {
		if !strings.Contains(pattern, "*") {
			table[noBytes.next(pattern[0]).next(pattern[1]).next(pattern[2])%trigrams] |= kind
			return
		}
		for _, class := range classNames {
			add(kind, strings.Replace(pattern, "*", string(class), 1))
		}
	}
	for _, pattern := range keyCues {
		add(keyCue, pattern)
	}
	for _, opening := range append([]string{"eyJ", pemBegin, "identity `"}, tokenPrefixes...) {
		add(otherCue, opening[len(opening)-3:])
	}
	// The segments of a path, user:password, and the parts of a dotted token.
	for _, class := range strings.ReplaceAll(classNames, " ", "") {
		for _, pattern := range [...]string{"*/", "*:", "*."} {
			add(otherCue, pattern+string(class))
		}
	}
	return table
}()

// skipToCue finds the next cue. It gives the start of the word where the cue begins, and the cue's end.
func skipToCue(text string, from int) (start, end int) {
	last := noBytes.next(byteAt(text, from-2)).next(byteAt(text, from-1))
	for i, c := range []byte(text[from:]) {
		last = last.next(c)
		if cues[last%trigrams] != 0 {
			start = max(from, from+i-2)
			for start > from && wordBytes[text[start-1]] {
				start--
			}
			return start, from + i + 1
		}
	}
	return len(text), len(text)
}

// nextWord gives the word that starts at this offset, and whether it has one of the keyCues.
func nextWord(text string, start int) (word span, mayBeKey bool) {
	end, last, found := start, noBytes, cue(0)
	for ; end < len(text) && wordBytes[text[end]]; end++ {
		last = last.next(text[end])
		found |= cues[last%trigrams]
	}
	return span{start, end}, found&keyCue != 0
}
