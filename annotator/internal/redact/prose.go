package redact

import "strings"

// isSecretAfterColon tells a value from the cause of an error, which follows a colon too.
func (f *field) isSecretAfterColon() bool {
	run := valueBytes.peek(f.text, f.value)
	value := strings.TrimRight(run, ".,;:!?)]}")
	after := f.text[f.value+len(run):]
	name := wordBytes.peek(value, 0)
	switch {
	case value == "", value == "|", isPath(value), strings.Contains(value, "://"), isOneOf(value[0], "<("):
		return false
	case value[0] == '-' && f.isFlag(): // the next flag
		return false
	case len(value) <= 3 && digits.holdsAll(value), isAddress(value), isKeyAt(value, 0) && isPlain(name):
		return false // a status, a host, or the error's own fields
	case strings.Contains(value, "_") && isPlain(value) && value == strings.ToUpper(value): // a variable's name
		return false
	case len(name) <= 1 && strings.HasPrefix(after, `\`): // a drive on Windows
		return false
	case isPlain(strings.TrimRight(name, allDigits)) && (strings.HasPrefix(run[len(name):], "::") ||
		strings.HasPrefix(run[len(name):], "(") || strings.HasPrefix(after, " {")): // an error's type
		return false
	case !isPlain(value):
		// A short name with a digit may start a sentence, as in "base64 decode failed".
		isShortName := len(value) <= 7 && isPlain(strings.TrimRight(value, allDigits))
		return !isShortName || !hasErrorWord(nextWords(after, 3))
	case hasErrorWord(value), f.kind == token && f.endsPhrase(), strings.HasSuffix(run, ":"):
		return false
	default:
		// A plain word is a password if it stands alone, or if the next word is a key.
		next := nextWords(after, 1)
		isKey := isOneOf(byteAt(after, len(next)), ":=") && !hasErrorWord(next)
		return run != value || isKey || !isProseStart(after)
	}
}

// isProseStart reports whether a sentence goes on with this text.
func isProseStart(after string) bool {
	return byteAt(after, 0) == '\'' && letters[byteAt(after, 1)] ||
		byteAt(after, 0) == ' ' && len(after) > 1 && !isOneOf(after[1], "-})]|")
}

// nextWords gives up to count words from the start of a text, each with the space before it.
func nextWords(text string, count int) string {
	end := 0
	for ; count > 0 && byteAt(text, end) == ' '; count-- {
		end += 1 + len(wordBytes.peek(text, end+1))
	}
	return text[:end]
}

var addressBytes = setOf(allDigits + ".:")

func isAddress(value string) bool {
	return addressBytes.holdsAll(value) && strings.Count(value, ".") == 3
}

func isPath(value string) bool {
	rest, rooted := strings.CutPrefix(strings.TrimLeft(value, ".~"), "/")
	first, _, _ := strings.Cut(rest, "/")
	return rooted && isPlain(first) && lowerCase.holdsAll(first[1:])
}
