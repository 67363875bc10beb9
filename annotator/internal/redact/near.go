package redact

import "strings"

// maxNear is how many words after its key a secret may stand.
const maxNear = 8

// A nearKey is the last key that had no secret directly after it.
type nearKey struct {
	wordsLeft int
	// kind passes to the valueWords.
	kind keyKind
	// anyToken is set if every random-looking word counts.
	anyToken bool
}

// valueWords stand for a key shortly before them, as in { name: "password", value: "..." } or a failed assertion.
var valueWords = strings.Fields(`
	value values val old_value new_value oldvalue newvalue left right expected actual
	got given received entered stored`)

// secretAt finds the value of a word that is a key, or else the secret of a key shortly before the word.
func (near *nearKey) secretAt(text string, word span, mayBeKey bool) span {
	kind := notSecret
	if mayBeKey && word.end-word.start <= maxKey {
		kind = kindOf(text, word)
	}
	if secret := pathSecret(text, word, kind); !secret.isEmpty() {
		return secret
	}
	f := field{text: text, key: word, kind: kind}
	if near.wordsLeft > 0 {
		near.wordsLeft--
		if near.anyToken && isStrayToken(text, word) {
			return tokenAt(text, word.start, tokenBytes)
		}
		if isAnyOf(f.name(), valueWords...) || near.kind == certain && isAnyOf(f.name(), "is", "was", "to") {
			f.kind, f.inherits = near.kind, true
		}
		if isAnyOf(f.name(), "value") { // the next one is another name's
			near.kind = notSecret
		}
	}
	if f.kind == notSecret {
		return span{}
	}
	f.link, f.start = linkAfter(text, word)
	secret := f.secret()
	if (secret.isEmpty() || f.link == space) && kind > vague && (near.wordsLeft == 0 || kind >= near.kind) {
		*near = nearKey{maxNear, kind, kind >= likely || endsInAny(f.name(), "token", "Token", "TOKEN")}
		if !f.inSentence() && (f.link == assignment || f.link == colon) { // the key has a value of its own
			near.kind = notSecret
		} else if f.inSentence() && kind == likely { // as in "Arcade Token"
			near.kind = ambiguous
		}
	}
	return secret
}

// isStrayToken reports whether a word looks random, and is not an id, a hash or part of a path.
// A word that starts inside an escape is left to findEscaped.
func isStrayToken(text string, word span) bool {
	if !isToken(text[word.start:word.end]) || isOneOf(byteAt(text, word.start-1), `/.%\`) {
		return false
	}
	before := strings.ToLower(strings.TrimRight(text[max(0, word.start-20):word.start], " :=(\"'`"))
	return !endsInAny(before, " id", "_id", "-id", "tid", "kid", "hash", "identity", "connection", "connectionid")
}
