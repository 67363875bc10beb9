// Package redact replaces the secrets in a text. Start with [Text].
//
// A secret is found by the key before it (keys.go, field.go), as a well-known token (tokens.go), or by its place in
// a URL, a header or the like (forms.go). A prefilter (cues.go) skips to the words that may be a key or a token.
// The time is linear: a word is judged by a bounded stretch of text, and the search continues after each secret.
// A text with escapes is searched a second time with the escapes decoded.
// docs/reference/events.md lists what is found, and what is not.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Mark stands in a secret's place.
const Mark = "[redacted]"

// A span is a range of a text's bytes. The zero span means that nothing was found.
type span struct{ start, end int }

func (s span) isEmpty() bool { return s.end <= s.start }

// Text replaces the secrets that it knows, and the matches of the user's own
// patterns. If a pattern has groups, only the groups are replaced. Text without a secret is not copied.
func Text(text string, own []*regexp.Regexp) string {
	secrets := append(find(text), findEscaped(text)...)
	for _, pattern := range own {
		secrets = appendMatches(secrets, text, pattern, nil)
	}
	if len(secrets) == 0 {
		return text
	}
	slices.SortFunc(secrets, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i, secret := range secrets {
		if i == 0 || secret.start > done { // secrets that touch share a mark
			out.WriteString(text[done:secret.start])
			out.WriteString(Mark)
		}
		done = max(done, secret.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// find gives the secrets of a text without escapes.
func find(text string) (secrets []span) {
	var near nearKey
	var inWord, inText cue
	for at, done := 0, 0; at < len(text); at++ {
		if inWord == 0 {
			at = skipToCue(text, at)
		}
		last := trigramAt(text, at)
		for inWord |= cues[last]; wordBytes[text[at]] && wordBytes[byteAt(text, at+1)]; inWord |= cues[last] {
			at++
			last = last.next(text[at])
		}
		// A word is tried at its end, or at the dot after it, once all its cues are known.
		word := span{at, wordBytes.Skip(text, at)}
		for word.start > done && wordBytes[text[word.start-1]] {
			word.start--
		}
		if at >= done && !word.isEmpty() && inWord&(keyCue|tokenCue) != 0 {
			secret := knownToken(text, word)
			if secret.isEmpty() {
				secret = near.secretAt(text, word, inWord&keyCue != 0)
			}
			if done = max(word.end, secret.end); !secret.isEmpty() {
				secrets = append(secrets, secret)
			}
		}
		if inText, inWord = inText|inWord, 0; near.wordsLeft > 0 { // the next word is tried whatever it is
			inWord = tokenCue
		}
	}
	if inText&loginCue != 0 {
		if secret := postgresLogin(text); !secret.isEmpty() {
			secrets = append(secrets, secret)
		}
	}
	for i := 0; formCue<<i <= inText; i++ {
		if form := &forms[i]; inText&(formCue<<i) != 0 && strings.Contains(text, form.sign) {
			secrets = appendMatches(secrets, text, form.pattern(), form.confirm)
		}
	}
	return secrets
}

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

func appendMatches(secrets []span, text string, pattern *regexp.Regexp, confirm func(string) bool) []span {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if len(match) > 2 {
			match = match[2:]
		}
		for bounds := range slices.Chunk(match, 2) {
			if start, end := bounds[0], bounds[1]; end > start && (confirm == nil || confirm(text[start:end])) {
				secrets = append(secrets, span{start, end})
			}
		}
	}
	return secrets
}
