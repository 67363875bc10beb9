package redact

import "strings"

// This file tells a secret from what else may follow its key: a game's words, a count, or the cause of an error.

// isSecret judges a field by the start of its expression.
func (f *field) isSecret() bool {
	value := f.text[f.start:expressionEnd(f.text[:min(len(f.text), f.start+maxLook)], f.start)]
	quote := quoteAt(value, 0)
	inString := !f.isQuoted() && (f.inSentence() || quoteAt(f.text, f.key.start-1) != "")
	switch {
	case value == "", isAnyOf(value, "none", "null", "nil", "undefined", "true", "false", "[]", "{}", "|"),
		quote != "" && inString && isOneOf(byteAt(value, len(quote)), ",)} "), // as in ask("Your password:")
		isKeyAt(value, 0) && (f.link == space || f.text[f.key.end] == '=' && spaces[f.text[f.key.end+1]]):
		return false // the key has no value, or this is the next field
	}
	kind := f.kindFor(value)
	return (kind == certain || f.hasSecretWord(value, kind)) && (f.link != colon || !f.isProse(value))
}

// kindFor corrects the key's kind by the syntax around it. It settles likely as certain or as less.
func (f *field) kindFor(value string) keyKind {
	name, isNumber := f.name(), holdsAll(digits, value)
	hasString := strings.ContainsAny(value, `"'`) || value[0] == '`' && (f.link != space || !isOneOf('_', value))
	inQuery := isOneOf(byteAt(f.text, f.key.start-1), "?&") && f.link == assignment
	previous := wordBefore(f.text, f.key.start)
	switch {
	case isAnyOf(previous+name, "invalidtoken", "badtoken", "expiredtoken", "wrongtoken") && isQuotedWord(value):
		return certain
	case f.link == comma && !f.isQuoted() && !endsInAny(f.before(), "(", "["),
		f.link == space && (f.kind < likely || isAnyOf(name, "pass")),
		isNumber && len(value) <= 3 && (f.kind < certain || f.inherits || strings.HasSuffix(name, "s")): // a count
		return vague
	case f.link == comma && !f.isPair(), f.link == space && (f.kind < certain || !hasString && value[0] != '{'),
		isAnyOf(previous, "expected", "unexpected"): // a parser's token
		return min(f.kind, ambiguous)
	case f.kind == vague && (inQuery || hasString && isAnyOf(name, "key") && strings.ContainsAny(value, "!$%^&*")):
		return ambiguous
	case isNumber && isAnyOf(name, "pin"), inQuery && isAnyOf(name, "auth"),
		endsInAny(name, "_KEY", "_TOKEN") && f.link == assignment && len(value) >= 6 && holdsAll(lowerCase, value),
		isAnyOf(name, "invalidtoken", "badtoken", "expiredtoken") && hasString && !strings.Contains(value, " "),
		isAnyOf(name, "tokens") && quoteAt(strings.TrimLeft(value, "[ \r\n"), 0) != "",
		// An enum's variant is printed with a capital, so this is a string that has lost its quotes.
		isAnyOf(name, "token") && holdsAll(lowerCase, value) && isNoState(value) && (f.link != colon || !f.inSentence()):
		return certain
	case f.kind != likely:
		return f.kind
	case hasString, isNumber, inQuery, len(value) == maxLook, strings.ContainsAny(value, "[<="):
		return certain
	case isAnyOf(name, "token"), f.link == colon && (f.inSentence() || isAnyOf(name, "pass")),
		endsInAny(strings.ToLower(name), "authorization"), harmless().MatchString(value):
		return ambiguous
	default:
		return certain
	}
}

// isQuotedWord tells a value in quotes from a sentence, and from the sign that a parser did not expect.
func isQuotedWord(value string) bool {
	word := strings.Trim(value, `"'\`+"`")
	return len(word) >= 4 && len(word) < len(value) && holdsAll(tokenBytes, word)
}

// isPair tells ("password", ...) and an entry in a list of pairs from a list of names, such as a table's columns.
func (f *field) isPair() bool {
	outside, inList := strings.CutSuffix(f.before(), "[")
	if !inList {
		return strings.HasSuffix(outside, "(") && f.isQuoted()
	}
	return endsInAny(outside[:skipBack(spaces, outside, len(outside))], "[", "],", "{") ||
		strings.Contains(ahead(f.text, f.start), "], [")
}

// hasSecretWord reports whether a word of the value looks as a secret must for a key of this kind.
func (f *field) hasSecretWord(value string, kind keyKind) bool {
	brace := strings.IndexByte(value, '{')
	// Games log many ids and hashes. One counts only directly after a key that tells of a secret.
	mayBeID := f.link == space || brace >= 0 || isAnyOf(f.name(), "key", "keys")
	// A record of a named type has its own keys, and its other fields hold words such as Player123.
	mayBeShort := kind == ambiguous && (brace < 0 || !letters[byteAt(f.text, f.start+brace-2)])
	isLogin := f.kind == certain || isAnyOf(f.name(), "auth")
	for at := 0; at < len(value); at++ {
		word := value[at:scalarBytes.Skip(value, at)]
		isSecret := mayBeShort &&
			(looksLikePassword(word) || isLogin && len(word) > 4 && mixed().MatchString(word))
		if looksRandom(word) {
			isSecret = !mayBeID || isStrayToken(f.text, span{f.start + at, f.start + at + len(word)})
		}
		if at += len(word); isSecret && !harmless().MatchString(word) {
			return true
		}
	}
	return false
}

// isProse reports whether what follows a colon is the rest of a sentence, such as an error's cause.
func (f *field) isProse(value string) bool {
	end := f.start + len(value)
	after, isStatus := f.text[end:], len(value) == 3 && holdsAll(digits, value)
	isSubject := f.kind == certain && (strings.HasPrefix(after, " is ") || strings.HasPrefix(after, " was "))
	switch types := strings.IndexAny(value, `{["`); {
	case quoteAt(value, 0) != "":
		return f.inSentence() && strings.Contains(value, " ") && hasErrorWord(value)
	case types >= 0: // Os and Custom are how Rust prints an error of I/O
		return f.inSentence() && (hasErrorWord(value[:types]) || isAnyOf(value[:types], "os ", "custom "))
	case strings.ContainsAny(value, "(<"), strings.Contains(value, "::"):
		return hasErrorWord(value) && !strings.Contains(value, "'")
	case strings.HasPrefix(f.name(), "--"):
		return value[0] == '-' || hasErrorWord(value)
	case harmless().MatchString(value), f.inSentence() && (isStatus || isKeyAt(value, 0)):
		return true
	case !isPlain(strings.TrimSuffix(value, "'t")): // a short name may start a sentence, as in "base64 decode failed"
		return len(value) < 7 && !f.isQuoted() && !looksLikePassword(value) && !isSubject &&
			hasErrorWord(after[:min(len(after), 20)])
	case hasErrorWord(value), strings.HasPrefix(after, ":"),
		strings.Contains(value, "_") && value == strings.ToUpper(value): // a variable's name
		return true
	default: // a plain word is a password if it stands alone, or if the next word is a key
		next := peek(wordBytes, after, min(1, len(after)))
		isKey := isOneOf(byteAt(after, 1+len(next)), ":=") && !hasErrorWord(next)
		return (!isSubject || f.inSentence() || !isNoState(value)) && strings.HasPrefix(after, " ") &&
			next != "" && next != "-" && !isKey && f.valueEnd() == end
	}
}
