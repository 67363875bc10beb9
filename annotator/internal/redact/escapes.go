package redact

import (
	"strconv"
	"strings"
)

// escapes are the ways in which a URL, JSON and HTML spell punctuation. unescape decodes %XX and \u00XX itself.
var escapes = [...][2]string{{`\/`, "/"}, {`\n`, "\n"}, {"&quot;", `"`}, {"&#34;", `"`}, {"&#39;", "'"}, {"&amp;", "&"}}

// unescape gives the byte that a text starts with, or that an escape there stands for, and its length in the text.
func unescape(text string) (c byte, length int) {
	for _, prefix := range [...]string{"%", `\u00`} {
		if hex, ok := strings.CutPrefix(text, prefix); ok && len(hex) >= 2 && hexDigits.holdsAll(hex[:2]) {
			if c, err := strconv.ParseUint(hex[:2], 16, 7); err == nil {
				return byte(c), len(prefix) + 2
			}
		}
	}
	for _, escape := range escapes {
		if strings.HasPrefix(text, escape[0]) {
			return escape[1][0], len(escape[0])
		}
	}
	return text[0], 1
}

// findEscaped finds the secrets that show only once the escapes are undone, as in a URL inside another.
func findEscaped(text string) []span {
	if strings.IndexByte(text, '%') < 0 && strings.IndexByte(text, '\\') < 0 && strings.IndexByte(text, '&') < 0 {
		return nil
	}
	var plain []byte
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '%' && text[at] != '\\' && text[at] != '&' {
			continue
		}
		if c, length := unescape(text[at:]); length > 1 {
			plain = append(append(plain, text[done:at]...), c)
			done, at = at+length, at+length-1
		}
	}
	if plain == nil {
		return nil
	}
	secrets := find(string(plain)+text[done:], skipToCue)
	at, inPlain := 0, 0
	original := func(offset int) int { // of an offset in the plain text, which must not be less than the last
		for ; inPlain < offset; inPlain++ {
			_, length := unescape(text[at:])
			at += length
		}
		return at
	}
	for i, secret := range secrets {
		secrets[i] = span{original(secret.start), original(secret.end)}
	}
	return secrets
}

// maxEscapes is the number of backslashes before a quote in JSON that is nested three deep.
const maxEscapes = 7

// quoteAt gives the quote that stands at this offset, with the backslashes that escape it, or "".
func quoteAt(text string, at int) string {
	end := at
	for end-at < maxEscapes && byteAt(text, end) == '\\' {
		end++
	}
	if c := byteAt(text, end); c == '"' || c == '\'' || c == '`' && end == at {
		return text[at : end+1]
	}
	return ""
}

// closingQuote gives the end of the quoted text that starts at this offset. Unclosed text ends with its line.
func closingQuote(text string, start int, quote string) int {
	escapes, backslashes := len(quote)-1, 0
	for at := start; at < len(text); at++ {
		// Each level of nesting doubles the backslashes that belong to the text itself.
		closes := text[at] == quote[escapes] && backslashes%(2*escapes+2) == escapes
		switch {
		case text[at] == '\n':
			return at
		case closes && quote == "'" && at > start && byteAt(text, at+1) == '\'': // SQL's escape
			at++
		case closes && !letters[byteAt(text, at+1)]: // before a letter it is an apostrophe, as in "it's"
			return at - escapes
		}
		backslashes++
		if text[at] != '\\' {
			backslashes = 0
		}
	}
	return len(text)
}
