package annotator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sidenote/internal/text"
)

// groupOf gives the hash that the events of one problem share.
func groupOf(e *Event) string {
	name := e.Fault
	if name == "" && e.Record != nil {
		name = e.Record.Repo + " " + e.Slug
	}
	name = cmp.Or(name, e.Slug)
	database := cmp.Or(e.Database, e.Replica)
	switch {
	case !e.InModule && e.ClaimsDamage():
		return GroupOf(name, database)
	case !e.InModule:
		return GroupOf(name, e.Fingerprint)
	case e.Origin.Line > 0:
		if e.Confidence != High {
			name = "" // a guess may change with the message's values
		}
		return GroupOf(database, e.Function, e.Origin.File, strconv.Itoa(e.Origin.Line), name)
	case e.hasUsersRecord():
		return GroupOf(database, e.Function, name)
	case e.Confidence != High:
		return GroupOf(database, e.Function, wordingOf(cmp.Or(e.Template, e.Message)))
	default: // a built-in record may stand for any exception that a module throws
		return GroupOf(database, e.Function, name, wordingOf(e.Message))
	}
}

// GroupOf makes an [Event.Group] from whatever tells a problem apart.
func GroupOf(parts ...string) string { return hexID(text.Hash(parts...)) }

// Only built-in records say what kind of advice they have.
func (e *Event) hasUsersRecord() bool { return e.Record != nil && e.Record.Advice == "" }

// ClaimsDamage reports whether an event says that a database's stored files are damaged.
func (e *Event) ClaimsDamage() bool {
	return e.Matched != nil && e.Confidence == High &&
		slices.ContainsFunc(e.Matched.Tags, func(tag string) bool { return strings.HasPrefix(tag, "damage") })
}

// IsRefusal reports whether an event is the error that a reducer returned to its
// caller, such as "not enough gold". That is usually the module working as intended.
func (e *Event) IsRefusal() bool {
	return e.InModule && e.Level == LevelError && e.Function != "" && e.Origin.File == "" &&
		(e.Confidence != High || e.hasUsersRecord())
}

// maxKeywords is enough to tell "is not found" from "is not online".
const maxKeywords = 3

// wordingOf is equal for a module's messages that differ only in names and values, such as "ash cannot afford sword"
// and "misty cannot afford iron shield". It keeps no state, so its answer is the same in every run. It is made of the
// words that errors are phrased in, since such keywords are hardly ever names. A message without keywords goes by its
// first article or preposition, or else, as in other languages, by its number of words.
func wordingOf(message string) string {
	line, _, _ := strings.Cut(message[:min(len(message), 512)], "\n")
	var keywords, smallWords []string
	var previous, beforeThat string
	count := 0
	for word := range strings.FieldsSeq(line) {
		word = strings.TrimRight(word, ".,:;!?")
		if count == 0 {
			word = strings.ToLower(word) // elsewhere, a capital marks a name
		}
		if verbFollows(beforeThat, previous) {
			return strings.Join(append(keywords, word), " ") // the verb's object is a value
		}
		if len(keywords) < maxKeywords && (common[word] || isState(previous, word)) {
			keywords = append(keywords, word)
		}
		if small[word] {
			smallWords = append(smallWords, word)
		}
		beforeThat, previous, count = previous, word, count+1
	}
	switch {
	case keywords != nil:
		return strings.Join(keywords, " ")
	case smallWords != nil:
		return smallWords[0]
	case count == 1: // different single words have nothing in common
		return line
	default:
		return strconv.Itoa(count)
	}
}

// verbFollows reports whether two words are followed by a verb, as "cannot" and "failed to" are.
func verbFollows(first, second string) bool {
	return modals[second] || second == "not" && auxiliaries[first] || second == "to" && attempts[first]
}

// isState reports whether a word is a participle, as in "is stunned".
func isState(previous, word string) bool {
	return (previous == "is" || previous == "are" || previous == "was") &&
		(strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing"))
}

var (
	modals      = wordSet("cannot can't couldn't doesn't don't didn't won't already")
	auxiliaries = wordSet("can could do does did may must should will")
	attempts    = wordSet("failed unable tried allowed needs need")
	small       = wordSet("a an the of in on at to for from with without by out over under into")
	common      = wordSet(`cannot can't couldn't doesn't don't didn't won't isn't aren't hasn't must should could
		is are was has have not no never only already still too such enough yet
		invalid unknown unexpected unauthorized unavailable unsupported illegal malformed bad wrong duplicate
		missing found exists exist empty full taken expired closed locked busy dead alive offline online
		banned blocked muted denied forbidden refused rejected disabled allowed required requires needs need lacks
		failed fails unable tried exceeded exceeds reached expected timeout timed overflow cooldown insufficient
		long short large small big high low many few far late early soon fast slow`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
