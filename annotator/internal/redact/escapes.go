package redact

import (
	"sort"
	"strconv"
	"strings"
)

// escapes are the ways in which a URL, JSON and HTML spell punctuation. escapeAt decodes %XX and \u00XX itself.
var escapes = [...][2]string{{`\/`, "/"}, {`\n`, "\n"}, {"&quot;", `"`}, {"&#34;", `"`}, {"&#39;", "'"}, {"&amp;", "&"}}

// escapeAt gives the character that an escape at the start of a text stands for, and the escape's length or 0.
func escapeAt(text string) (byte, int) {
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
	return 0, 0
}

// findEscaped finds the secrets that show only once the escapes are undone, as in a URL inside another.
func findEscaped(text string) []span {
	if strings.IndexByte(text, '%') < 0 && strings.IndexByte(text, '\\') < 0 && strings.IndexByte(text, '&') < 0 {
		return nil
	}
	// A shift says that from this offset of the plain text on, offsets in the escaped text are greater by this much.
	type shift struct{ from, by int }
	var shifts []shift
	var plain []byte
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '%' && text[at] != '\\' && text[at] != '&' {
			continue
		}
		if c, length := escapeAt(text[at:]); length > 0 {
			plain = append(append(plain, text[done:at]...), c)
			done = at + length
			shifts, at = append(shifts, shift{len(plain), done - len(plain)}), done-1
		}
	}
	if shifts == nil {
		return nil
	}
	original := func(offset int) int {
		if i := sort.Search(len(shifts), func(i int) bool { return shifts[i].from > offset }); i > 0 {
			return offset + shifts[i-1].by
		}
		return offset
	}
	secrets := find(string(plain)+text[done:], skipToCue)
	for i, secret := range secrets {
		secrets[i] = span{original(secret.start), original(secret.end)}
	}
	return secrets
}
