package patterns

import (
	"cmp"
	"slices"
	"sync"

	"sidenote/internal/order"
	"sidenote/patterns/internal/retyped"
)

// A Guess is a record that a text resembles: the text may be the record's message, retyped or shortened.
type Guess struct {
	Match
	// Whole is set if the text has every word of the message, and Headless if it lacks the first ones.
	// Edited is set if the text has dropped, added or replaced a word within the message.
	Whole, Headless, Edited bool
	// Rivals are guesses of other faults that fit the same words equally well.
	Rivals []Guess

	score float64
}

// A Guesser finds records in text that a person has retyped or shortened. It is too slow and too lenient for logs.
// It is safe for concurrent use.
type Guesser struct {
	rules []*rule
	// words has each rule's words. A pattern is parsed only when a text has enough of them.
	words      [][]string
	vocabulary func() map[string]bool
}

// NewGuesser prepares the catalog's patterns.
func (c *Catalog) NewGuesser() *Guesser {
	g := &Guesser{rules: c.rules, words: make([][]string, len(c.rules))}
	for i, r := range c.rules {
		if r.Only.MatchesLogs() {
			g.words[i] = retyped.WordsOf(r.MessagePattern, r.Builtin)
		}
	}
	g.vocabulary = sync.OnceValue(func() map[string]bool {
		vocabulary := map[string]bool{}
		for _, words := range g.words {
			for _, word := range words {
				vocabulary[word] = true
			}
		}
		return vocabulary
	})
	return g
}

// Guess finds the records in a text, root cause first. Of the context it uses only Module. Even if Module is false, a
// module's records fit, since people leave out the header that would tell.
func (g *Guesser) Guess(text string, context Context) []Guess {
	leaders := keepBest(g.fitAll(text, context))
	matches := make([]Match, len(leaders))
	byRecord := map[*Record]Guess{}
	for i, guess := range leaders {
		matches[i], byRecord[guess.Record] = guess.Match, guess
	}
	r := ranking{text: text, context: Context{Module: context.Module}, listStart: notListed}
	matches = r.assignTiers(matches)
	slices.SortStableFunc(matches, rootCauseFirst)
	guesses := make([]Guess, len(matches))
	for i, m := range matches {
		guesses[i] = byRecord[m.Record]
		guesses[i].Match = m
	}
	return guesses
}

func (g *Guesser) fitAll(text string, context Context) (guesses []Guess) {
	words := retyped.NewText(text, func(word string) bool { return g.vocabulary()[word] })
	for i, r := range g.rules {
		if context.Module && !r.appliesIn(context) || !words.MayHold(g.words[i]) {
			continue
		}
		pattern := retyped.Parse(r.prepare().MessagePattern)
		pattern.Distinct = r.Generic != nil && !r.generic
		fit, ok := pattern.Find(words)
		// Any program may write generic words, so they must be the whole text. A built-in record's generic words do not
		// count in a module's log, or if they are all everyday words.
		if !ok || r.generic && (!fit.Alone || r.Builtin && (context.Module || fit.Everyday)) {
			continue
		}
		captures := pattern.Values(words, fit)
		if !r.pattern.Template || len(captures) != len(r.names) {
			captures = make([]Span, len(r.names))
		}
		guesses = append(guesses, Guess{
			Match: r.matchAt(fit.Fixed, captures), Whole: fit.Whole, Headless: fit.Headless, Edited: fit.Edited, score: fit.Score,
		})
	}
	return guesses
}

// keepBest keeps the best guess at each stretch of words, and lists equally good guesses as its rivals.
func keepBest(guesses []Guess) (leaders []Guess) {
	// Words that make up a whole message are not the end of a longer one.
	whole := slices.DeleteFunc(slices.Clone(guesses), func(g Guess) bool { return !g.Whole })
	guesses = slices.DeleteFunc(guesses, func(g Guess) bool {
		return g.Headless && slices.ContainsFunc(whole, func(w Guess) bool { return g.isMostlyCovered([]Match{w.Match}) })
	})
	slices.SortStableFunc(guesses, func(a, b Guess) int {
		return cmp.Or(
			cmp.Compare(b.score, a.score),
			order.Bools(b.Whole, a.Whole),
			order.Bools(a.Record.Builtin, b.Record.Builtin),
			order.Bools(a.Record.Role == Wrapper, b.Record.Role == Wrapper),
			order.Bools(a.Record.Advice == "family", b.Record.Advice == "family"),
			order.Bools(a.Record.Only == InModule, b.Record.Only == InModule),
		)
	})
	for _, guess := range guesses {
		at := slices.IndexFunc(leaders, func(leader Guess) bool { return guess.isMostlyCovered([]Match{leader.Match}) })
		if at < 0 {
			leaders = append(leaders, guess)
			continue
		}
		leader := &leaders[at]
		sameFault := func(other Guess) bool { return other.Record.IsSameFault(guess.Record) }
		if guess.score == leader.score && !sameFault(*leader) && !slices.ContainsFunc(leader.Rivals, sameFault) {
			leader.Rivals = append(leader.Rivals, guess)
		}
	}
	return leaders
}
