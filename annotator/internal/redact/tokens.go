package redact

import "strings"

// tokenPrefixes are how the keys and tokens of well-known services start.
var tokenPrefixes = strings.Fields(`
	sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- glsa_ glc_ xoxa- xoxb- xoxe-
	xoxp- xoxr- xoxs- xapp- AKIA ASIA AIza GOCSPX- ya29. SG. hf_ npm_ pypi- dop_v1_ doo_v1_ shpat_ shpss_ shpca_
	sq0atp- sq0csp- xkeysib- xai- gsk_ pplx- r8_ sbp_ sb_secret_ hvs. dckr_pat_ lin_api_ ntn_ sntrys_ sntryu_ tskey-
	AGE-SECRET-KEY-`)

var dottedBytes = setOf(allLetters + allDigits + "_-.")

// knownToken finds a token that is recognised by its format alone, with no key before it.
func knownToken(text string, word span) span {
	start := word.start
	if strings.HasPrefix(text[word.end:], ".eyJ") && strings.Contains(text[start:word.end], "eyJ") { // a JWT
		start += strings.Index(text[start:word.end], "eyJ")
	} else if !isKnownToken(dottedBytes.peek(text, start)) {
		return span{}
	}
	return span{start, start + len(strings.TrimRight(text[start:dottedBytes.skip(text, start)], "."))}
}

func isKnownToken(value string) bool {
	if len(value) < minRandom {
		return false
	}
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

// maxNearby is how far after a secret-like key a token counts as the key's value, whatever stands between them.
const maxNearby = 40

// nearbyToken finds a random-looking word that is not an id, a hash or part of a path.
// A word that starts inside an escape is left to findEscaped.
func nearbyToken(text string, word span) span {
	value := text[word.start:word.end]
	if !looksRandom(value) || isIdentifier(value) || isOneOf(byteAt(text, word.start-1), `/.%\`) {
		return span{}
	}
	before := strings.ToLower(strings.TrimRight(text[max(0, word.start-maxNearby):word.start], " :=\"'`"))
	if endsInAny(before, " id", "_id", "-id", "tid", "kid", "hash", "identity") {
		return span{}
	}
	return tokenAt(text, word.start)
}

const pemBegin = "-----BEGIN"

var (
	base64Bytes = setOf(allLetters + allDigits + "+/=")
	whiteSpace  = setOf(" \t\r\n")
)

// pemBlock finds the body of a PEM block, unless its label says that the block is public.
func pemBlock(text string, word span) span {
	const dashes = "-----"
	label, _, ok := strings.Cut(text[word.end:min(len(text), word.end+maxLook)], dashes)
	if !ok || strings.Contains(label, "CERTIFICATE") || strings.Contains(label, "PUBLIC") {
		return span{}
	}
	start := word.end + len(label) + len(dashes)
	body, rest, _ := strings.Cut(text[start:], dashes)
	if !strings.HasPrefix(rest, "END") { // the block was cut off, or an error only names its label
		body = body[:base64Lines(body)]
	}
	start += len(body) - len(strings.TrimLeft(body, " \r\n"))
	return span{start, start + len(strings.Trim(body, " \r\n"))}
}

// base64Lines gives the length of the lines of base64 that a text starts with. Only the last may be short.
func base64Lines(text string) (length int) {
	for {
		start := whiteSpace.skip(text, length)
		end := base64Bytes.skip(text, start)
		if end-start < minRandom {
			if end > start && strings.HasSuffix(text[:start], "\n") {
				return end
			}
			return length
		}
		length = end
	}
}

// postgresLogin finds what a client gave as its password, which the node logs as an identity if the login fails.
func postgresLogin(text string, word span) span {
	if !strings.HasPrefix(text[word.end:], " `") ||
		!strings.HasSuffix(text[:word.start], "Authentication failed for ") {
		return span{}
	}
	start := word.end + len(" `")
	if length := strings.LastIndex(text[start:], "` on database"); length >= 0 {
		return span{start, start + length}
	}
	return span{start, len(text)}
}
