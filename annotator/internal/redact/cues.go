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

// keyCues has a part of each word that can introduce a secret, but for "pw", which is too short.
var keyCues = strings.Fields(`
	aut bea bho cod coo cre hma jwt key mne otp pas pat pid psk rti sec see ses sic sid sig tic tok`)

// classes has a byte of each class that cues tell apart. A letter stands for both cases, 0 for the
// other bytes of a word, a space for the bytes that end a value, and ! for all that are left.
const classes = lowerLetters + "0!:/. "

var classCodes = func() (codes [256]uint8) {
	for c := range codes {
		class := byte('!')
		switch {
		case letters[c]:
			class = byte(c) | 0x20
		case wordBytes[c]:
			class = '0'
		case isOneOf(byte(c), ":/."):
			class = byte(c)
		case !valueBytes[c]:
			class = ' '
		}
		codes[c] = uint8(strings.IndexByte(classes, class))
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
	add := func(kind cue, a, b, c byte) { table[noBytes.next(a).next(b).next(c)%trigrams] |= kind }
	for _, part := range keyCues {
		add(keyCue, part[0], part[1], part[2])
	}
	for _, opening := range append([]string{"eyJ", pemBegin, "identity `"}, tokenPrefixes...) {
		end := opening[len(opening)-3:]
		add(otherCue, end[0], end[1], end[2])
	}
	for _, first := range []byte(classes) {
		add(keyCue, first, 'p', 'w')
		for _, last := range []byte(strings.TrimSpace(classes)) {
			add(otherCue, first, '/', last) // the segments of a path
			add(otherCue, first, ':', last) // user:password
			add(otherCue, first, '.', last) // the parts of a dotted token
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
