package redact

import "strings"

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

// keyEndings are how names end, in lower case and without punctuation. So "secret" covers client_secret and appSecret.
var keyEndings = []struct {
	kind    keyKind
	endings []string
}{
	{password, strings.Fields(`
		password passwort passwd pwd passphrase passcode passwordhash passwordconfirmation secret token credential
		credentials mnemonic seedphrase sessid sessionid secretkeybase apikey accesskey accountkey adminkey appkey
		applicationkey authkey clientkey encryptionkey functionskey hmackey licensekey masterkey privatekey
		privkey secretkey serverkey servicekey sessionkey sharedkey signingkey subscriptionkey`)},
	{authorization, []string{"authorization"}},
	{cookie, []string{"cookie", "cookies"}},
}

type keyEnding struct {
	letters string
	kind    keyKind
}

// endingsByLastLetter lets a name be compared with only a few of the keyEndings.
var endingsByLastLetter = func() (table [256][]keyEnding) {
	for _, group := range keyEndings {
		for _, ending := range group.endings {
			last := ending[len(ending)-1]
			table[last] = append(table[last], keyEnding{ending, group.kind})
		}
	}
	return table
}()

// maybeSecretParts make a name suspect wherever they stand in it.
var maybeSecretParts = strings.Fields(`
	apikey appid assertion auth bearer code cred creds hmac jwt key keys otp pass password pat psk pw secret secrets
	session sid sig signature ticket token tokens webhook`)

// maxKey bounds the length of a key's name.
const maxKey = 64

func kindOf(text string, word span) keyKind {
	name := strings.TrimLeft(text[word.start:word.end], "-")
	if len(name) < 2 || len(name) > maxKey {
		return notSecret
	}
	switch {
	case isAnyOf(name, "token", "credential", "credentials"):
		return token
	case name == "PWD" || name == "OLDPWD": // a shell's folder, or a password in a connection string
		return token
	case isAnyOf(name, "key") && isAnyOf(wordBefore(text, word.start), "api", "access", "license", "private", "secret"):
		return password
	}
	var buffer [maxKey]byte
	bare := buffer[:0]
	for i := range len(name) {
		if letters[name[i]] {
			bare = append(bare, name[i]|0x20)
		}
	}
	if len(bare) == 0 {
		return notSecret
	}
	for _, ending := range endingsByLastLetter[bare[len(bare)-1]] {
		if start := len(bare) - len(ending.letters); start >= 0 && string(bare[start:]) == ending.letters {
			return ending.kind
		}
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

// isFiller reports whether a word may stand between a key and its value, as in "API key provided: ...".
func isFiller(word string) bool {
	switch word {
	case "is", "was", "provided", "given", "used", "value", "header":
		return true
	}
	return false
}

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
	if word := lowerCase.peek(text, spaced); spaced > at && isFiller(word) {
		at = spaced + len(word)
		spaced = at + len(blanks.peek(text, at))
	}
	if isOneOf(byteAt(text, spaced), ":=-,") {
		for _, l := range links {
			if strings.HasPrefix(text[spaced:], l.sign) {
				at = spaced + len(l.sign)
				return l.link, at + len(blanks.peek(text, at))
			}
		}
	}
	if spaced > at {
		return space, spaced
	}
	return noLink, at
}
