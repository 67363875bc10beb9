package redact

import "strings"

// A cue is a sequence of three bytes that shows a secret may be near, such as "pas" in "password". The search skips
// the words and the forms that have no cue. A test compares that with trying them all.
type cue uint32

const (
	keyCue cue = 1 << iota
	tokenCue
	loginCue
	// formCue is that of the first of the forms. The others have the following bits.
	formCue
)

// keyParts has a part of each word that can introduce a secret.
var keyParts = strings.Fields(`
	aut bea bho cod coo cre hma jwt key mne otp pas pat pid pin psk pw rti sec see ses sid sig tic tok`)

// classes has a byte of each class that cues tell apart. A letter stands for both cases,
// 0 for the other bytes of a word, and a space for all that are left.
const classes = " 0./@$" + lowerLetters

var classCodes = func() (codes [256]uint8) {
	for c := range codes {
		class := byte(c)
		if letters[c] {
			class |= 0x20
		} else if wordBytes[c] {
			class = '0'
		}
		codes[c] = uint8(max(0, strings.IndexByte(classes, class)))
	}
	return codes
}()

// A trigram is the classes of the last three bytes.
type trigram uint

const trigrams = 1 << 15

func (t trigram) next(c byte) trigram { return (t<<5 | trigram(classCodes[c])) % trigrams }

var cues = func() *[trigrams]cue {
	var table [trigrams]cue
	// add makes a cue of a text's last three bytes. Any byte may stand before a shorter text.
	add := func(kind cue, text string) {
		for last := trigramAt(text, len(text)-1); last < trigrams; last += 1 << (5 * min(len(text), 3)) {
			table[last] |= kind
		}
	}
	for _, part := range keyParts {
		add(keyCue, part)
	}
	for _, prefix := range append(tokenPrefixes, "eyJ", "/v1") {
		add(tokenCue, prefix)
	}
	for _, last := range "0" + lowerLetters {
		add(tokenCue, string(last)+".") // the first part of a dotted token
	}
	add(loginCue, failedLogin)
	for i, form := range forms {
		add(formCue<<i, form.sign)
	}
	return &table
}()

// trigramAt gives the trigram that ends with the byte at this offset.
func trigramAt(text string, at int) trigram {
	return trigram(0).next(byteAt(text, at-2)).next(byteAt(text, at-1)).next(byteAt(text, at))
}

// skipToCue gives the offset of the next byte that ends a cue, or else of the text's last byte.
func skipToCue(text string, from int) int {
	last, table := trigramAt(text, from-1), cues[:]
	for i, c := range []byte(text[from:]) {
		if last = last.next(c); table[last] != 0 {
			return from + i
		}
	}
	return len(text) - 1
}
