package redact

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// A keyKind says what a key's name tells of its value.
type keyKind uint8

const (
	notSecret keyKind = iota
	// maybeSecret is a name such as key or token_value, whose value counts only if it looks random.
	maybeSecret
	// token is a name such as "token", which errors also use as an ordinary word.
	token
	// password is a name whose value may be any word.
	password
	authorization
	cookie
)

// passwordEndings are how the names of passwords end, in lower case and without punctuation.
// So "secret" covers client_secret and appSecret.
var passwordEndings = strings.Fields(`
	password passwort passwd pwd passphrase passcode passwordhash passwordconfirmation secret token credential
	credentials mnemonic seedphrase sessid sessionid secretkeybase apikey accesskey accountkey adminkey appkey
	applicationkey authkey clientkey encryptionkey functionskey hmackey licensekey masterkey privatekey
	privkey secretkey serverkey servicekey sessionkey sharedkey signingkey subscriptionkey`)

// maybeSecretParts make a name suspect wherever they stand in it.
var maybeSecretParts = strings.Fields(`
	apikey appid assertion auth bearer code cred creds hmac jwt key keys otp pass password pat psk pw secret secrets
	session sid sig signature ticket token tokens webhook`)

// maxKey bounds the length of a key's name.
const maxKey = 64

func kindOf(text string, word span) keyKind {
	name := strings.TrimLeft(text[word.start:word.end], "-")
	if len(name) > maxKey {
		return notSecret
	}
	folded := make([]byte, 0, maxKey)
	for _, c := range []byte(name) {
		if letters[c] {
			folded = append(folded, c|0x20)
		}
	}
	switch bare := dialect.View(folded); {
	case isAnyOf(name, "token", "credential", "credentials"):
		return token
	case name == "PWD" || name == "OLDPWD": // a shell's folder, or a password in a connection string
		return token
	case isAnyOf(name, "key") && isAnyOf(wordBefore(text, word.start), "api", "access", "license", "private", "secret"):
		return password
	case endsInAny(bare, passwordEndings...):
		return password
	case endsInAny(bare, "authorization"):
		return authorization
	case endsInAny(bare, "cookie", "cookies"):
		return cookie
	}
	kind, count := notSecret, 0
	for part := range parts(name) {
		count++
		if count > 1 && (isAnyOf(part, "pass", "pw") || part == "KEY") && strings.HasSuffix(name, part) {
			return password
		}
		if isAnyOf(part, maybeSecretParts...) {
			kind = maybeSecret
		}
	}
	return kind
}

// A link is what stands between a key and its value.
type link uint8

const (
	noLink link = iota
	// assignment is =, => or :=, which a value always follows.
	assignment
	// colon may introduce a value, or an error's cause.
	colon
	// space follows a word in a sentence, or a command's flag.
	space
	// comma is in a pair such as ("token", "..."), but also in a list of names.
	comma
)

// links is searched in order, so a longer sign comes before its own prefix.
var links = []struct {
	sign string
	link link
}{
	{"::", noLink}, {"://", noLink}, {"==", colon}, {"=>", assignment}, {"=", assignment}, {":=", assignment},
	{"->", colon}, {":", colon}, {",", comma},
}

// fillers may stand between a key and its value, as in "API key provided: ...".
var fillers = strings.Fields("is was provided given used value header")

// linkAfter gives the link that follows a key, and where the value starts.
func linkAfter(text string, key span) (link, int) {
	at := key.end + len(quoteAt(text, key.end))
	if byteAt(text, at) == '(' && quoteAt(text, at+1) != "" { // as in Password("...")
		return assignment, at + 1
	}
	if byteAt(text, at) == ']' { // as in headers["token"] = ...
		at++
	}
	spaced := at + len(blanks.peek(text, at))
	if word := lowerCase.peek(text, spaced); spaced > at && isAnyOf(word, fillers...) {
		at = spaced + len(word)
		spaced = at + len(blanks.peek(text, at))
	}
	for _, l := range links {
		if rest, ok := strings.CutPrefix(text[spaced:], l.sign); ok {
			at = len(text) - len(rest)
			return l.link, at + len(blanks.peek(text, at))
		}
	}
	if spaced > at {
		return space, spaced
	}
	return noLink, at
}
