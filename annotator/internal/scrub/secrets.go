package scrub

import (
	"regexp"
	"sync"
)

// A secretRule replaces all of its expression's match but the groups before and
// after the secret. It runs only on a text that has one of its cues, which are
// four bytes in any letter case.
type secretRule struct {
	expression func() *regexp.Regexp
	cues       []string
}

func rule(expression string, cues ...string) secretRule {
	return secretRule{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }), cues}
}

const (
	password = `(?:password|passwd|secret|api_?key)`
	anyKey   = `(?:token|password|passwd|secret|api_?key)`
)

var secretRules = [...]secretRule{
	// A failed PostgreSQL login logs whatever was submitted as the password.
	rule("(?s)(Authentication failed for identity `)(?:.*(` on database)|[^\n]*)", "ty `"),
	rule(`()eyJ[\w-]{4,}\.eyJ[\w-]*(?:\.[\w-]*)?`, ".eyJ"),
	rule(`(?i)(\bbearer |authorization: basic )[\w.~+/=-]{8,}`, "arer", "asic"),
	rule(`((?:https?|wss?|postgres|postgresql)://[^\s/:@]*:)[^\s/@]+(@)`, "p://", "s://", "l://"),
	rule(`(?i)(`+anyKey+`\\?["']?\s?[=:]\s?(?:Some\()?\\?["'])[^"'\\\n]+`, "oken", "assw", "cret", "_key", "ikey"),
	rule(`(?i)(`+anyKey+`=|`+password+`: )[^\s"'\\&,;)]+`, "oken", "assw", "cret", "_key", "ikey"),
}

// cuedRules has, at the hash of each cue, a bit for each rule that has the cue.
// One pass over a text then tells which rules are worth their time.
var cuedRules = func() (table [1 << 16]uint8) {
	for i, r := range secretRules {
		for _, cue := range r.cues {
			table[cueHash(uint32(cue[0])<<24|uint32(cue[1])<<16|uint32(cue[2])<<8|uint32(cue[3]))] |= 1 << i
		}
	}
	return table
}()

func cueHash(window uint32) uint16 { return uint16((window | 0x20202020) * 0x9E3779B1 >> 16) }

// Secrets replaces tokens and passwords. Without any it returns text itself.
func Secrets(text string) string {
	var window uint32
	var cued uint8
	for i := range len(text) {
		window = window<<8 | uint32(text[i])
		cued |= cuedRules[cueHash(window)]
	}
	for i := 0; cued>>i != 0; i++ {
		if expression := secretRules[i].expression; cued>>i&1 != 0 && expression().MatchString(text) {
			text = expression().ReplaceAllString(text, "${1}[redacted]${2}")
		}
	}
	return text
}
