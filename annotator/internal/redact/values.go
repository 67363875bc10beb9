package redact

import "strings"

// minRandom is the length from which a random-looking value counts as a secret.
const minRandom = 16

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
	if start := capitals.Skip(part, 0); start > 1 && start < len(part) {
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

var (
	// identifier matches a UUID, or the 64 hex digits of an identity or a hash.
	identifier = lazy(`^(?:\w{8}(?:-\w{4}){3}-\w{12}|(?:0x)?[[:xdigit:]]{64})$`)
	// harmless matches a path, a URL, an address or a date.
	harmless = lazy(`^(?:[.~]*/[A-Za-z][a-z_.-]*(?:/|$)|[\w+]+://|[A-Z]:\\|\d+(?:\.\d+){3}|\d{4}-\d\d-\d\d)`)
	// mixed matches a letter that touches a digit or a symbol.
	mixed = lazy(`[A-Za-z](?:\d|[!@$%^&*].)|\d[A-Za-z]`)
	// leet matches a word with a digit or a symbol in a letter's place.
	leet = lazy(`^[A-Za-z]+[013457@$][a-z]{2,}$`)
	// state matches what a sentence says about a password: hashed, optional, valid.
	state = lazy(`(?i)(?:ed|ing|ble|al|ive|ent|ion|[ao]ry|ure|lete|less|set|ful|fully)$|^(?:auth|login|hash|only|` +
		`okay|valid|correct|right|fine|good|strong|stale|ready|same|common|known|hidden|default|success|done|retry|` +
		`field|prompt|needs?|should|least|characters?|digits?)$`)
)

func isToken(value string) bool { return looksRandom(value) && !identifier().MatchString(value) }

// looksLikePassword reports whether a word is like hunter2 or s3cret, and unlike gold, ash_2000 or 1000000.
func looksLikePassword(s string) bool {
	return looksRandom(s) || !isPlain(s) && (len(s) >= 7 && mixed().MatchString(s) || leet().MatchString(s))
}

func isNoState(word string) bool { return !hasErrorWord(word) && !state().MatchString(word) }

// isPlain reports whether a value could be a word of a sentence, or the name of an error.
func isPlain(value string) bool {
	return value != "" && holdsAll(plainBytes, value) && !looksRandom(value)
}

// errorWords are words that tell of an error, or of a value that is absent.
var errorWords = strings.Fields(`
	aborted absent bad blank broken busy canceled cancelled cannot closed corrupt corrupted denied disabled empty
	eof err error exception expected expired failed failure false forbidden illegal incorrect insufficient interrupted
	invalid locked malformed mismatch missing must nil no none not null overflow redacted refused rejected required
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
