package redact

import (
	"strings"

	"sidenote/internal/ascii"
)

// tokenPrefixes are how the keys and tokens of well-known services start.
var tokenPrefixes = strings.Fields(`
	sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- glsa_ glc_ xoxa- xoxb- xoxe-
	xoxp- xoxr- xoxs- xapp- AKIA ASIA AIza GOCSPX- ya29. SG. hf_ npm_ pypi- dop_v1_ doo_v1_ shpat_ shpss_ shpca_
	sq0atp- sq0csp- xkeysib- xai- gsk_ pplx- r8_ sbp_ sb_secret_ hvs. dckr_pat_ lin_api_ ntn_ sntrys_ sntryu_ tskey-
	AGE-SECRET-KEY-`)

var dottedBytes = setOf(allLetters + allDigits + "_-.")

// knownToken finds a token that is recognised by its format alone, with no key before it.
func knownToken(text string, word span) span {
	if strings.HasPrefix(text[word.end:], ".eyJ") { // a JWT, perhaps joined to what stands before it
		if start := strings.Index(text[word.start:word.end], "eyJ"); start >= 0 {
			return tokenAt(text, word.start+start, dottedBytes)
		}
	}
	if value := peek(dottedBytes, text, word.start); len(value) < minRandom || !isKnownToken(value) {
		return span{}
	}
	return tokenAt(text, word.start, dottedBytes)
}

func isKnownToken(value string) bool {
	for _, prefix := range tokenPrefixes {
		if prefix[0] == value[0] && len(value) >= len(prefix)+12 && strings.HasPrefix(value, prefix) {
			rest := value[len(prefix):]
			// A name may start in the same way, but is made of several words.
			return isJumbled(rest) || len(rest) >= minRandom && !strings.ContainsAny(rest, "_-.")
		}
	}
	first, rest, _ := strings.Cut(value, ".")
	second, third, _ := strings.Cut(rest, ".")
	isJWT := strings.HasPrefix(first, "eyJ") && len(first) >= minRandom
	isDiscords := isOneOf(value[0], "MNO") && len(first) >= 23 && len(second) == 6 && looksRandom(third)
	return isJWT || isDiscords
}

// tokenAt gives the token that starts at this offset, without the full stop of its sentence.
func tokenAt(text string, at int, bytes *ascii.Set) span {
	return span{at, at + len(strings.TrimRight(text[at:bytes.Skip(text, at)], "."))}
}
