package redact

import (
	"strings"

	"sidenote/annotator/internal/dialect"
)

// A keyKind says what a key's name tells of its value.
type keyKind uint8

const (
	notSecret keyKind = iota
	// vague is a name such as key or session. Its value counts if it looks random.
	vague
	// ambiguous is a name such as season_pass or tokens. Its value counts if it looks like a password.
	ambiguous
	// likely is a name such as token or secret. Its value also counts if it is a string.
	likely
	// certain is a name such as password or api_key. Any value counts.
	certain
)

var (
	// certainEndings are how the names of passwords end, in lower case and without punctuation.
	certainEndings = strings.Fields(`
		password passwort passwd pwd passphrase passcode passhash pwhash pincode mnemonic seedphrase sessid
		credential webhookurl secretkeybase refreshtoken dbpass mailpass rootpass smtppass sqlpass userpass dbpw
		backupcode recoverycode resetcode bottoken bearertoken csrftoken resettoken`)
	// owners make the name of a key, a token, a secret or a pass certain, as in api_key.
	owners = strings.Fields(`
		access account admin api app application auth client encryption functions hmac jwt license login master priv
		private secret server service session shared signing subscription
		aws azure discord firebase github gitlab google openai playfab sendgrid slack steam stripe telegram twitch`)
	// vagueParts make a name suspect wherever they stand in it.
	vagueParts = strings.Fields(`
		apikey appid assertion auth bearer code codes hmac jwt key keys otp pass pat psk pw secret secrets session
		sid sig signature ticket token tokens webhook`)
)

// maxKey bounds the length of a key's name.
const maxKey = 64

func kindOf(text string, word span) keyKind {
	name := text[word.start:word.end]
	folded := strings.TrimRight(dialect.View(dialect.Fold(make([]byte, 0, maxKey), name)), allDigits)
	folded, _ = cutEnding(folded, "value", "string", "confirmation", "confirm", "repeat", "input")
	stem, suffix := cutEnding(folded, "hash", "hashes", "s")
	owner, noun := cutEnding(folded, "key", "keys", "token", "tokens", "secret", "secrets", "pass", "pw")
	switch {
	case name == "PWD" || name == "OLDPWD": // a shell's folder, or a password in a connection string
		return likely
	case endsInAny(stem, certainEndings...), suffix != "" && endsInAny(folded, certainEndings...),
		noun != "" && endsInAny(owner, owners...),
		isAnyOf(name, "key", "token") &&
			isAnyOf(wordBefore(text, word.start), "access", "admin", "api", "license", "private", "secret"):
		return certain
	case isAnyOf(folded, "token", "pass", "pw", "otp", "jwt"), noun == "secret", endsInAny(stem, "authorization"):
		return likely
	case folded == "pin", endsInAny(stem, "token", "secret", "cookie", "auth", "sessionid"):
		return ambiguous
	}
	kind := notSecret
	for part := range parts(name) {
		isLast := strings.HasSuffix(name, part)
		if isAnyOf(part, "password", "cred", "creds") || isLast && (isAnyOf(part, "pass", "pw") || part == "KEY") {
			return ambiguous
		}
		if isAnyOf(part, vagueParts...) {
			kind = vague
		}
	}
	return kind
}

// A link is what stands between a key and its value.
type link uint8

const (
	noLink     link = iota
	assignment      // =, => or :=, which a value always follows
	colon           // before a value, or an error's cause
	space           // after a word in a sentence
	comma           // in a pair such as ("token", "..."), or in a list of names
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
var fillers = strings.Fields("is was provided given used header")

// linkAfter gives the link that follows a key, and where the value starts.
func linkAfter(text string, key span) (link, int) {
	at := key.end + len(quoteAt(text, key.end))
	switch before, after := byteAt(text, key.start-1), byteAt(text, at); {
	case after == '(' && isOneOf(byteAt(text, spaces.Skip(text, at+1)), `"'\[`): // Password("...")
		return assignment, at
	case after == '(':
		return space, at
	case before == '<' && after == '>' && strings.Contains(ahead(text, at), "</"):
		return assignment, at + 1
	case after == ']', after == ')': // headers["token"] = ...
		at = len(text) - len(strings.TrimLeft(text[at:], ")]"))
	}
	spaced := at + len(peek(blanks, text, at))
	if word := peek(lowerCase, text, spaced); spaced > at && isAnyOf(word, fillers...) {
		at = spaced + len(word)
		spaced = at + len(peek(blanks, text, at))
	}
	for _, l := range links {
		if strings.HasPrefix(text[spaced:], l.sign) {
			return l.link, spaces.Skip(text, spaced+len(l.sign))
		}
	}
	switch {
	case spaced == at:
		return noLink, at
	case strings.HasPrefix(text[key.start:], "--"): // a command's flag
		return colon, spaced
	default:
		return space, spaced
	}
}
