package scrub

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A secretRule replaces all of its expression's match after the first group.
// It runs only on a text with one of its cues.
type secretRule struct {
	cues       []string
	expression func() *regexp.Regexp
	suffix     string
}

func rule(expression, suffix string, cues ...string) secretRule {
	return secretRule{cues, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }), suffix}
}

const (
	password = `(?:password|passwd|secret|api_?key)`
	anyKey   = `(?:token|password|passwd|secret|api_?key)`
)

var keyCues = []string{"oken", "OKEN", "assw", "ASSW", "ecret", "ECRET", "pi_key", "pikey", "piKey", "PI_KEY"}

var secretRules = []secretRule{
	// A failed PostgreSQL login logs whatever was submitted as the password.
	rule("(?s)(Authentication failed for identity `)(?:.*(` on database)|[^\n]*)", "${2}", "failed for identity `"),
	rule(`()eyJ[\w-]{4,}\.[\w-]{4,}(?:\.[\w-]*)?`, "", "eyJ"),
	rule(`(?i)(\bbearer |authorization: basic )[\w.~+/=-]{8,}`, "", "earer ", "asic "),
	rule(`(://[^\s/:@]*:)[^\s/@]+(@)`, "${2}", "://"),
	rule(`(?i)(`+anyKey+`\\?["']?\s?[=:]\s?(?:Some\()?\\?["'])[^"'\\\n]+`, "", keyCues...),
	rule(`(?i)(`+anyKey+`=|`+password+`: )[^\s"'\\&,;)]+`, "", keyCues...),
}

// Secrets replaces tokens and passwords. Without any it returns text itself.
func Secrets(text string) string {
	keyed := slices.ContainsFunc(keyCues, func(cue string) bool { return strings.Contains(text, cue) })
	for _, r := range secretRules {
		cued := keyed
		if len(r.cues) != len(keyCues) {
			cued = slices.ContainsFunc(r.cues, func(cue string) bool { return strings.Contains(text, cue) })
		}
		if cued && r.expression().MatchString(text) {
			text = r.expression().ReplaceAllString(text, "${1}[redacted]"+r.suffix)
		}
	}
	return text
}
