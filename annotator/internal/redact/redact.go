// Package redact replaces the secrets in a text. Start with [Text].
//
// A prefilter (cues.go) skips to the words that may be or introduce a secret. Each shape, a function that detects
// one form of secret, is then tried on such a word. The time is linear: a shape that finds nothing looks only
// a bounded way ahead or back, and the search continues after a secret that is found.
// A text with escapes is searched a second time with the escapes decoded.
// docs/events.md lists the shapes, and what they miss.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Mark stands in a secret's place.
const Mark = "[redacted]"

// A span is a range of a text's bytes. The zero span means that nothing was found.
type span struct{ start, end int }

func (s span) isEmpty() bool { return s.end <= s.start }

// Text replaces the secrets of the built-in shapes, and the matches of the user's own
// patterns. If a pattern has groups, only the groups are replaced. Text without a secret is not copied.
func Text(text string, own []*regexp.Regexp) string {
	secrets := append(find(text, skipToCue), findEscaped(text)...)
	for _, pattern := range own {
		secrets = appendMatches(secrets, text, pattern)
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

// find gives the secrets of a text without escapes, in their order. Skip is [skipToCue], except in tests.
// It checks what must stand around a word for each shape, so the shapes do not check that again.
func find(text string, skip func(text string, from int) (start, end int)) (secrets []span) {
	nearKey := 0 // words that start before this offset are near a secret-like key for which no value was found
	for at, cueEnd := 0, 0; at < len(text); at++ {
		if at >= cueEnd && at >= nearKey {
			at, cueEnd = skip(text, at)
		}
		if !wordBytes[byteAt(text, at)] {
			continue
		}
		word, mayBeKey := nextWord(text, at)
		next := byteAt(text, word.end)
		var secret span
		if strings.HasSuffix(text[at:word.end], pemBegin) {
			secret = pemBlock(text, word)
		}
		if secret.isEmpty() && (word.end-at >= minRandom || next == '.') {
			secret = knownToken(text, word)
		}
		if secret.isEmpty() && next == ':' && byteAt(text, word.end+1) != ' ' {
			secret = cmp.Or(urlCredentials(text, word), userAndPassword(text, word))
		}
		if secret.isEmpty() && word.end-at >= minSegment && byteAt(text, at-1) == '/' {
			secret = urlPathSecret(text, word)
		}
		if secret.isEmpty() && text[at:word.end] == "identity" {
			secret = postgresLogin(text, word)
		}
		kind := notSecret
		if secret.isEmpty() && mayBeKey {
			secret, kind = schemeCredentials(text, word), kindOf(text, word)
		}
		if secret.isEmpty() && kind != notSecret {
			secret = keyedValue(text, word, kind)
		}
		if secret.isEmpty() && at < nearKey {
			secret = nearbyToken(text, word)
		}
		at = word.end
		if !secret.isEmpty() {
			secrets, at, nearKey = append(secrets, secret), max(at, secret.end-1), 0
		} else if kind > maybeSecret {
			nearKey = word.end + maxNearby + 1
		}
	}
	return secrets
}

func appendMatches(secrets []span, text string, pattern *regexp.Regexp) []span {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if len(match) > 2 {
			match = match[2:]
		}
		for bounds := range slices.Chunk(match, 2) {
			if secret := (span{bounds[0], bounds[1]}); !secret.isEmpty() {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}
