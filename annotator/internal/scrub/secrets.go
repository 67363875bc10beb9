package scrub

import (
	"encoding/binary"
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

// A cue has a bit for each rule that waits for its four bytes.
type cue struct {
	bytes uint32
	rules uint8
}

// cues is a hash table, so that one pass over a text tells which rules are worth their time.
var cues = func() (table [256]cue) {
	for i, r := range secretRules {
		for _, text := range r.cues {
			bytes := binary.BigEndian.Uint32([]byte(text)) | lowerCase
			slot := &table[cueHash(bytes)]
			if slot.rules != 0 && slot.bytes != bytes {
				panic("scrub: the hash of " + text + " is taken")
			}
			*slot = cue{bytes, slot.rules | 1<<i}
		}
	}
	return table
}()

const lowerCase = 0x20202020

func cueHash(bytes uint32) uint8 { return uint8(bytes * 0x9E3779B1 >> 24) }

// Secrets replaces tokens and passwords. Without any it returns text itself.
func Secrets(text string) string {
	var window uint32
	var cued uint8
	for i := range len(text) {
		window = window<<8 | uint32(text[i]) | lowerCase
		if slot := &cues[cueHash(window)]; slot.bytes == window {
			cued |= slot.rules
		}
	}
	for i := 0; cued>>i != 0; i++ {
		if expression := secretRules[i].expression; cued>>i&1 != 0 && expression().MatchString(text) {
			text = expression().ReplaceAllString(text, "${1}[redacted]${2}")
		}
	}
	return text
}
