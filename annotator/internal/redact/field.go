package redact

import "strings"

// A field is a key that may hold a secret, and where its value starts.
type field struct {
	text  string
	key   span
	kind  keyKind
	link  link
	value int
}

// keyedValue finds the value of a key with a secret-like name, in any syntax.
func keyedValue(text string, key span, kind keyKind) span {
	if byteAt(text, key.start-1) == '<' && byteAt(text, key.end) == '>' {
		return elementValue(text, key, kind)
	}
	f := field{text: text, key: key, kind: kind}
	f.link, f.value = linkAfter(text, key)
	if f.link == noLink {
		return span{}
	}
	f.unwrap()
	f.refine()
	quote := quoteAt(text, f.value)
	if quote == "`" && f.link != assignment { // errors put names in backticks
		f.value, quote = f.value+1, ""
	}
	f.value += len(quote)
	rest := text[f.value:]
	switch {
	case strings.HasPrefix(rest, Mark), strings.HasPrefix(rest, pemBegin):
		return span{}
	case f.kind == cookie:
		return f.cookies()
	case f.kind == authorization:
		return f.credentials(quote)
	case f.kind == maybeSecret:
		return f.randomValue()
	case quote != "":
		return f.quotedValue(quote)
	case f.link == assignment || f.link == colon && f.isSecretAfterColon():
		return f.bareValue()
	default:
		return span{}
	}
}

func (f *field) name() string { return f.text[f.key.start:f.key.end] }

func (f *field) isFlag() bool { return strings.HasPrefix(f.name(), "--") }

func (f *field) isInQuery() bool {
	return f.link == assignment && isOneOf(byteAt(f.text, f.key.start-1), "?&")
}

// endsPhrase reports whether the key is a plain word after another, as in "cannot load the secret".
func (f *field) endsPhrase() bool {
	return byteAt(f.text, f.key.start-1) == ' ' && letters[byteAt(f.text, f.key.start-2)] && letters.holdsAll(f.name())
}

// unwrap steps into a few levels of Some(String("...")), or the bracket of ["..."].
func (f *field) unwrap() {
	for at, levels := f.value, 0; levels < 4; levels++ {
		name := letters.peek(f.text, at)
		at += len(name)
		if name == "b" && quoteAt(f.text, at) != "" {
			f.value = at
		}
		if !isOneOf(byteAt(f.text, at), "([") || hasErrorWord(name) {
			break
		}
		at++
		if quoteAt(f.text, at) != "" || name == "Some" {
			f.value = at
		}
	}
}

// refine corrects the field's kind and link by the text around the key.
func (f *field) refine() {
	isPair := f.link == comma && strings.HasSuffix(strings.TrimRight(f.text[:f.key.start], `\"'`), "(") &&
		quoteAt(f.text, f.key.end) != ""
	isQuoted := quoteAt(f.text, f.value) != ""
	switch {
	case isPair && isQuoted:
		f.link = assignment
	case f.link == space && f.isFlag():
		f.link = colon
	case f.link == space && isQuoted && isAnyOf(f.name(), "password"): // as in SQL
		f.link = assignment
	case f.link == space && (f.kind == password || f.kind == token) && f.hasLettersAndDigits():
		f.link = colon
	case f.link == space || f.link == comma:
		f.kind = maybeSecret
	case f.kind == token && isAnyOf(wordBefore(f.text, f.key.start), "expected", "unexpected"): // a parser's error
		f.kind = maybeSecret
	case f.kind == maybeSecret && f.isInQuery() && len(tokenBytes.peek(f.text, f.value)) >= 6:
		if isAnyOf(f.name(), "key", "sig", "signature", "auth", "code", "pass", "pw", "ticket", "session", "jwt") {
			f.kind = password
		}
	case (f.link == assignment || isQuoted) && isAnyOf(f.name(), "pass", "pw"):
		f.kind = password
	}
}

// hasLettersAndDigits reports whether the value is like hunter22, which is no word of a sentence.
func (f *field) hasLettersAndDigits() bool {
	value := valueBytes.peek(f.text, f.value+len(quoteAt(f.text, f.value)))
	return len(value) >= 7 && strings.ContainsAny(value, allDigits) && strings.ContainsAny(value, allLetters) &&
		!strings.ContainsAny(value, "=:/") && !isIdentifier(strings.TrimRight(value, ".,"))
}
