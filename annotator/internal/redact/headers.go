package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// credentials finds what follows the scheme in an Authorization header.
func (f *field) credentials(quote string) span {
	text, at := f.text, f.value
	scheme := wordBytes.peek(text, at)
	if (isPlain(scheme) || scheme == "AWS4-HMAC-SHA256") && byteAt(text, at+len(scheme)) == ' ' {
		at += len(scheme) + 1
		if isKeyAt(text, at) && !hasErrorWord(scheme) { // a list of parameters
			return span{at, closingQuote(text, at, cmp.Or(quote, "\n"))}
		}
	}
	f.value, f.kind = at, token
	value := valueBytes.peek(text, at)
	isBasic := isAnyOf(scheme, "basic") && !lowerCase.holdsAll(value)
	isProse := isPlain(strings.TrimRight(value, ".,;:)")) || !f.isSecretAfterColon()
	if strings.HasPrefix(value, Mark) || isProse && !isBasic {
		return span{}
	}
	return f.bareValue()
}

// schemeCredentials finds what follows Bearer or Basic, also outside a header.
func schemeCredentials(text string, word span) span {
	scheme, at := text[word.start:word.end], word.end+1
	if byteAt(text, word.end) != ' ' {
		return span{}
	}
	switch {
	case isAnyOf(scheme, "bearer"):
		value := tokenBytes.peek(text, at)
		if len(value) >= 8 && !isSentenceWord(value) && !isKeyAt(text, at) {
			return tokenAt(text, at)
		}
	case isAnyOf(scheme, "basic"):
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(tokenBytes.peek(text, at), "=."))
		if bytes.IndexByte(decoded, ':') > 0 && utf8.Valid(decoded) {
			return tokenAt(text, at)
		}
	}
	return span{}
}

// isSentenceWord reports whether a value is one word, such as the last in "Bearer authentication".
func isSentenceWord(value string) bool {
	value = strings.TrimRight(value, ".")
	return isPlain(value) && lowerCase.holdsAll(value[1:])
}

var cookieBytes = allBut("\"'`\\;")

// cookies finds the whole list in a Cookie or Set-Cookie header.
func (f *field) cookies() span {
	if !strings.Contains(cookieBytes.peek(f.text, f.value), "=") {
		return f.randomValue()
	}
	end := f.value
	for {
		end = cookieBytes.skip(f.text, end)
		quote := quoteAt(f.text, end)
		if quote != "" && f.text[end-1] == '=' && wordBytes[byteAt(f.text, end+len(quote))] {
			end = min(len(f.text), closingQuote(f.text, end+len(quote), quote)+len(quote))
		}
		if byteAt(f.text, end) != ';' {
			return span{f.value, end}
		}
		end = blanks.skip(f.text, end+1)
	}
}
