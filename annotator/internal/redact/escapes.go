package redact

import (
	"sort"
	"strconv"
	"strings"
)

// escapes are the ways in which a URL, JSON and HTML spell punctuation. unescape decodes %XX and \u00XX itself.
var escapes = [...][2]string{{`\/`, "/"}, {`\n`, "\n"}, {"&quot;", `"`}, {"&#34;", `"`}, {"&#39;", "'"}, {"&amp;", "&"}}

// unescape gives the byte that a text starts with, or that an escape there stands for, and its length in the text.
func unescape(text string) (c byte, length int) {
	for _, prefix := range [...]string{"%", `\u00`} {
		if hex, ok := strings.CutPrefix(text, prefix); ok && len(hex) >= 2 && holdsAll(hexDigits, hex[:2]) {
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
	places, lost := []int(nil), []int{0} // where each escape is in the plain text, and the bytes lost before it
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '%' && text[at] != '\\' && text[at] != '&' {
			continue
		}
		if c, length := unescape(text[at:]); length > 1 {
			plain = append(append(plain, text[done:at]...), c)
			done, at = at+length, at+length-1
			places, lost = append(places, len(plain)-1), append(lost, done-len(plain))
		}
	}
	if plain == nil {
		return nil
	}
	secrets := find(string(plain) + text[done:])
	original := func(offset int) int { return offset + lost[sort.SearchInts(places, offset)] }
	for i, secret := range secrets {
		secrets[i] = span{original(secret.start), original(secret.end)}
	}
	return secrets
}
