package redact

import "strings"

var (
	urlBytes       = allBut("\"`<>")
	authorityBytes = allBut("\"`<>/?#")
)

// urlCredentials finds the password, or the token that stands for a user, in a URL of any scheme.
func urlCredentials(text string, scheme span) span {
	if !strings.HasPrefix(text[scheme.end:], "://") {
		return span{}
	}
	start := scheme.end + len("://")
	authority := text[start:authorityBytes.skip(text, start)]
	length := strings.LastIndexByte(authority, '@')
	if _, port, ok := strings.Cut(authority, ":"); length < 0 && ok && !isPort(port) && authority[0] != '[' {
		// What follows the colon is no port, so it may be a password with a slash that was not escaped.
		rest, _, _ := strings.Cut(urlBytes.peek(text, start), "://")
		length = strings.LastIndexByte(rest, '@')
	}
	if length < 0 {
		return span{}
	}
	user, _, hasPassword := strings.Cut(text[start:start+length], ":")
	switch {
	case looksRandom(user) || !hasPassword && len(user) >= minRandom:
		return span{start, start + length}
	case hasPassword:
		return span{start + len(user) + 1, start + length}
	default:
		return span{}
	}
}

func isPort(text string) bool {
	length := digits.skip(text, 0)
	return length > 0 && length <= 5 && !wordBytes[byteAt(text, length)]
}

// minSegment is the length from which a segment of a path may be a secret.
const minSegment = 6

// urlPathSecret finds a segment of a URL's path that grants access: in a webhook's URL,
// after a secret-like name, or last after an API's version.
func urlPathSecret(text string, word span) span {
	segment := text[word.start:word.end]
	if !strings.ContainsAny(segment, allLetters) || isPlain(segment) {
		return span{}
	}
	before, previous := text[urlBytes.skipBack(text, word.start):word.start], wordBefore(text, word.start)
	_, path, isURL := strings.Cut(before, "://")
	isLast := byteAt(text, word.end) != '/' || !wordBytes[byteAt(text, word.end+1)]
	isFile := byteAt(text, word.end) == '.' && letters[byteAt(text, word.end+1)]
	isVersion := len(previous) == 2 && previous[0] == 'v' && digits[previous[1]]
	switch {
	case isFile, isURL && !strings.Contains(path, "/"): // a file's name, or the URL's host
		return span{}
	case strings.Contains(before, "hook") && (isURL && isLast || looksRandom(segment)):
		return word
	case !isURL || !looksRandom(segment):
		return span{}
	case isVersion && isLast && !isIdentifier(segment), strings.Contains(path, "/interactions/"):
		return word
	case kindOf(text, span{word.start - 1 - len(previous), word.start - 1}) != notSecret:
		return word
	default:
		return span{}
	}
}

// userAndPassword finds the password in user:password outside a URL: after curl's -u, in the address
// of a database, and in a bot's token at Telegram, where the user is a number.
func userAndPassword(text string, user span) span {
	if !valueBytes[byteAt(text, user.end+1)] || isOneOf(text[user.end+1], ":/") {
		return span{}
	}
	start := user.end + 1
	rest := valueBytes.peek(text, start)
	password, host, hasHost := strings.Cut(rest, "@")
	number := strings.TrimPrefix(text[user.start:user.end], "bot")
	before := strings.TrimRight(text[max(0, user.start-len(" --user '")):user.start], `"'`)
	switch {
	case strings.HasSuffix(before, " -u ") || strings.HasSuffix(before, " --user "):
		return span{start, valueBytes.skip(text, start)}
	case hasHost && (strings.HasPrefix(host, "tcp(") || looksRandom(password) && tokenBytes.holdsAll(password)):
		return span{start, start + len(password)}
	case len(number) >= 5 && digits.holdsAll(number) && looksRandom(wordBytes.peek(text, start)):
		return span{start, wordBytes.skip(text, start)}
	default:
		return span{}
	}
}
