package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"sidenote/annotator/internal/dialect"
)

// A form is a place where a protocol or a file format puts a secret. The pattern's groups are the secret.
type form struct {
	// The pattern is tried only on a text that has the sign.
	sign    string
	pattern func() *regexp.Regexp
	// confirm, if set, judges the secret.
	confirm func(string) bool
}

// lazy compiles a pattern on its first use, which most runs never get to.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	afterHeader = `[\\"']* ?[:=,] ?`
	quotedValue = `\\?"\w[^"\n]*"`
	parameter   = `[\w.-]+=(?:` + quotedValue + `|[^\s"'\\,]*)`
	credentials = parameter + `(?:, ?` + parameter + `)*|[\w.~+/%-]*\w`
	cookie      = `[\w.-]+=(?:` + quotedValue + `|[^\s"'\\;]*)`
	lastWord    = ` ["']?([\pL\d_!@#$%^&*]{4,})["']?\.?(?m:$)`
	pemBegin    = "-----BEGIN"
	secretName  = `(?i:\w*(?:password|passphrase|pwd|secret|api_?key|private_?key|(?:access|auth|api)_?token))`
	inAuthority = `[^\s"<>/?#]`
)

var cookies = lazy(`(?i)cookies?` + afterHeader + `[\\"']*(` + cookie + `(?:; ?(?:` + cookie + `|\w+))*)`)

// A parser may quote a value before it names the field.
var beforeName = lazy(`["'\x60]([^"'\x60\n]+)["'\x60][^"'\n]{0,80}? for (?:key|field) ` +
	`["'\x60]?[\w.]*` + secretName + `\b`)

var passphrase = lazy(`(?i)(?:not|n't|(?:failed|unable) to|(?:error|while) \w+ing) [\w' ]{0,60}pass(?:word|phrase):|` +
	`pass(?:word|phrase): (\w[\w']*(?: [\w']+){1,23}?)[.!]?(?:(?m:\r?$)|[,;] | \w+[:=]| [-(])`)

var forms = []form{
	// A URL's password may have a slash, unless the password could be a port. A long user is a token.
	{"@", lazy(`://[^\s"<>/?#:\[]*:(` + inAuthority + `+|\d*[^\d\s"<>/?#][^\s"<>]*)@`), nil},
	{"@", lazy(`://([\w.%-]{16,}(?::` + inAuthority + `*)?)@`), nil},
	{"@", lazy(`:([\w.~+=%-]{16,})@\w`), looksRandom},
	{"@tcp", lazy(`:([^\s:@/]+)@tcp\(`), nil},
	{"curl", lazy(` -(?:u|-user) ["']?[\w.@-]+:([^\s"'\\]+)`), nil},
	{"/interac", lazy(`/interactions/\d+/([\w-]{16,})`), isToken}, // Discord
	{"hook", lazy(`hook[\w.-]*/(?:\d+/|services/)?([\w@/.-]*\w)`), isWebhookPath},
	{"bot", lazy(`bot ?\d{5,}:([\w-]{16,})`), looksRandom}, // Telegram
	{":AA", lazy(`\d{5}:(AA[\w-]{16,})`), looksRandom},
	{"horiz", lazy(`uthorization` + afterHeader + `[\w.-]+ (` + credentials + `)`), isCredential},
	{"Bearer", lazy(`Bearer ([\w.~+/%-]*[\w-]=*)`), looksLikePassword},
	{"Basic", lazy(`Basic ([\w+/]{8,}=*)`), isUserAndPassword},
	{"kie", cookies, nil}, {"KIE", cookies, nil},
	{"for key", beforeName, nil}, {"for field", beforeName, nil},
	{"() =", lazy(secretName + `(?:\.\w+\(\))+ = (?:\w+\(\s*)?"((?:\\.|[^"\\])+)`), nil}, // as dbg! prints it
	{": |", lazy(secretName + `: \|[+-]?\r?\n *(.+(?:\n +[^\n:]+(?m:$))*)`), nil},        // a block of YAML
	{"$", lazy(`\$(?:2[aby]|argon2\w+|scrypt|pbkdf2[\w-]*)\$[\w$=,./+]*[\w/+=]`), nil},   // a password's hash
	// The label is that of any key but a PUBLIC one. If the block is cut off, its lines of base64 go.
	{pemBegin, lazy(pemBegin + `[\w ]*[^C] (?i:key)[\w ]*-----\s*` +
		`(?:((?:-?[^-])+?)\s*-----END|([\w+/=]{16,}(?:\s+[\w+/=]{16,})*(?:\r?\n[\w+/=]+)?))`), nil},
	// A sentence may end with a password, start with one, or compare two. What follows "for user:" is a name.
	{"assw", lazy(`assword(?: for \S+)? (?:is|(?:was )?(?:set|reset|changed) to)` + lastWord), isNoState},
	{"with pass", lazy(`with password ["']?([\pL\d_!@#$%^&*]{4,})["']?(?:[.,]?(?m:$)|,? (?:and|at|for|from|on) )`),
		isNoState},
	// Several words after a colon are a passphrase, unless the sentence says that something could not be done.
	{"assw", passphrase, isNoSentence}, {"assp", passphrase, isNoSentence},
	{"assw", lazy(`(?:rong|valid|correct) password for (?:\w+ )?` +
		`(?:(?:user|player|account|\w*name|email|id|identity|room|lobby):|\S+:` + lastWord + `)`), isNoState},
	{"assw", lazy(`["'\x60](\S+)["'\x60] is (?:not )?(?:an?|the) (?:\w+ )?password(?:$|[.,]| for)`), nil},
	{"assw", lazy(`assword[\w ]*: "?([^\s"]{4,})"? (?:!=|vs) "?([^\s"]{4,})`), nil},
	// What follows the cut in a clipped entry may be a secret whose key was cut out.
	{"cut by", lazy(regexp.QuoteMeta(dialect.CutMark) + `(?s:` + regexp.QuoteMeta(Mark) + `|(.{1,1000}))`), nil},
}

// isNoSentence reports whether none of the words tells of an error, a state or whose password it is.
func isNoSentence(words string) bool {
	return !slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return !isNoState(word) || isAnyOf(word, "user", "player", "account")
	})
}

func isCredential(value string) bool { return isKeyAt(value, 0) || looksLikePassword(value) }

// isWebhookPath tells a token, alone or after some ids, from a file or a name.
func isWebhookPath(path string) bool {
	return !strings.Contains(path, ".") && (looksRandom(path) || strings.Contains(path, "/") && looksLikePassword(path))
}

func isUserAndPassword(value string) bool {
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	return bytes.IndexByte(decoded, ':') > 0 && utf8.Valid(decoded)
}

// The next two are not patterns, since a storm of failed requests or logins would run them on every line.

// pathSecret finds a token in a URL's path, after a key or an API's version.
func pathSecret(text string, word span, kind keyKind) span {
	isVersion := word.end-word.start == 2 && text[word.start] == 'v' && digits[text[word.end-1]]
	if byteAt(text, word.end) != '/' || kind == notSecret && !isVersion || !isToken(peek(wordBytes, text, word.end+1)) ||
		!strings.Contains(text[skipBack(valueBytes, text, word.start):word.start], "://") {
		return span{}
	}
	return span{word.end + 1, wordBytes.Skip(text, word.end+1)}
}

const failedLogin = "Authentication failed for identity `"

// postgresLogin finds what a client gave as its password, which the node logs as an identity if the login fails.
func postgresLogin(text string) span {
	_, rest, _ := strings.Cut(text, failedLogin)
	if length := strings.LastIndex(rest, "` on database"); length >= 0 {
		return span{len(text) - len(rest), len(text) - len(rest) + length}
	}
	return span{len(text) - len(rest), len(text)}
}
