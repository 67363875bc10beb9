package retyped

import (
	"regexp"
	"slices"
	"strings"

	"sidenote/patterns/internal/template"
)

// The evidence for a fit is the sum of these, over the words and the punctuation that a text shares with a pattern.
const (
	everydayWeight   = 1
	rareWeight       = 2.5
	identifierWeight = 5
	marksWeight      = 0.75
)

// The evidence that a fit needs. A fit that covers the whole text needs less.
const (
	enoughWholeAlone = 3.5
	enoughWhole      = 5
	enoughCutAlone   = 5.5
	enoughPartial    = 6
	// Each further part that is missing asks for this much more, and each edit for editCost.
	omissionCost = 2
	editCost     = 4
)

// minWords is the fewest words that can stand for a whole message.
const minWords = 3

// The most words that a value may have: between fixed text, and where the text breaks off after it.
const (
	maxValue    = 80
	maxCutValue = 10
)

// A Fit is where a pattern's words are in a text.
type Fit struct {
	// Fixed has each word that was found.
	Fixed []template.Span
	// Score compares fits of the same words. It is their evidence, less a price for edits and omissions.
	Score float64
	// Whole is set if no word of the pattern is missing, and Alone if the text holds nothing else.
	Whole, Alone bool
	// Headless is set if the pattern's first words are missing, and Edited if a word was dropped, added or replaced.
	Headless, Edited bool
	// Everyday is set if any program might have used these words.
	Everyday bool

	end *step
}

// A step pairs a word of the pattern with one of the text, and sums up the steps before it.
type step struct {
	inPattern, inText int
	previous          *step
	evidence          float64
	words             int
	// An omission is a part that was left out on purpose, and an edit a word that was dropped, added or replaced.
	omissions, edits int
}

func (s *step) score() float64 { return s.evidence - editCost*float64(s.edits) }

// rank also prefers the steps with fewer omissions.
func (s *step) rank() float64 { return s.score() - 0.01*float64(s.omissions) }

// Find gives the best fit that has enough evidence. Ask [Text.MayHold] first.
func (p Pattern) Find(t *Text) (best Fit, found bool) {
	var steps [][]*step // by the pattern's word, and then in the order of the text
	for i, w := range p.words[:p.last()+1] {
		steps = append(steps, nil)
		for _, j := range t.places[w.text] {
			s := p.bestStep(t, steps[:i], i, j)
			if s == nil {
				continue
			}
			steps[i] = append(steps[i], s)
			fit, ok := p.endAt(t, s)
			// Of equal fits the last is kept, so that all patterns compete for one copy of a repeated message.
			if ok && (!found || fit.Score > best.Score || fit.Score == best.Score && (fit.Whole || !best.Whole)) {
				best, found = fit, true
			}
		}
	}
	if best.Whole && slices.ContainsFunc(p.affixes, t.lacks) {
		best.Whole, best.Score = false, best.Score-editCost
	}
	for s := best.end; s != nil; s = s.previous {
		best.Fixed = append(best.Fixed, t.words[s.inText].Span)
	}
	slices.Reverse(best.Fixed)
	return best, found
}

// bestStep finds the best way to pair the pattern's word i with the text's word j, if there is one.
func (p Pattern) bestStep(t *Text, earlier [][]*step, i, j int) *step {
	here := step{inPattern: i, inText: j, evidence: p.words[i].weight, words: 1}
	best, found := here, i == 0
	if i > 0 && p.mayOpenAt(i, t, j) {
		best.omissions, found = 1, true
	}
	for _, steps := range earlier {
		from, _ := slices.BinarySearchFunc(steps, j-maxValue, func(s *step, j int) int { return s.inText - j })
		for _, previous := range steps[from:] {
			if previous.inText >= j {
				break
			}
			// Of equally good steps the nearest wins, which keeps values short.
			if next, ok := p.follow(t, previous, here); ok && (!found || next.rank() >= best.rank()) {
				best, found = next, true
			}
		}
	}
	if !found {
		return nil
	}
	return new(best)
}

// Where a clause starts and ends. The punctuation inside a URL or a number is neither.
var (
	clauseStart = regexp.MustCompile(`\n|[:.]\s|\.\.\.|…|\s["“'\x60]$`)
	clauseEnd   = regexp.MustCompile(`[.,;:?!)]\s|\s\(`)
)

// mayOpenAt reports whether the words before the pattern's word i may have been left out. A word or two that
// run on into the rest may not: "capturing a snapshot" is no short form of "error capturing a snapshot".
func (p Pattern) mayOpenAt(i int, t *Text, j int) bool {
	typed := t.words[j].before
	return (j == 0 || clauseStart.MatchString(typed)) &&
		(i >= minWords || clauseEnd.MatchString(p.words[i].before) || hasEllipsis(typed))
}

// follow joins a step to the previous step, if the words between them are a value, an omission or an edit.
func (p Pattern) follow(t *Text, previous *step, s step) (_ step, ok bool) {
	missing, extra := s.inPattern-previous.inPattern-1, s.inText-previous.inText-1
	s.previous, s.omissions, s.edits = previous, previous.omissions, previous.edits
	s.evidence, s.words = s.evidence+previous.evidence, previous.words+1
	if missing > 1 && extra > 0 {
		return s, false
	}
	if extra > 0 && (p.valueBefore(s.inPattern) || p.valueBefore(previous.inPattern+1)) {
		extra = 0 // a value
	}
	switch wanted, typed := p.words[s.inPattern].before, t.words[s.inText].before; {
	case missing == 0 && extra == 0:
		_, afterValue, hasValue := strings.Cut(wanted, placeholder)
		if !hasValue && marks(wanted) != "" && marks(wanted) == marks(typed) ||
			marks(afterValue) != "" && strings.HasSuffix(marks(typed), marks(afterValue)) {
			s.evidence += marksWeight
		}
	case extra == 0 && hasEllipsis(typed):
		s.omissions++
	case missing == 1 && isDecisive(p.words[s.inPattern-1].text),
		extra == 1 && isDecisive(t.words[s.inText-1].text):
		return s, false
	case missing <= 1 && extra <= 1:
		s.edits++
	default:
		return s, false
	}
	return s, true
}

// isDecisive reports whether a message means something else without this word: a number or a negation.
func isDecisive(word string) bool {
	return strings.ContainsAny(word, "0123456789") || slices.Contains([]string{"no", "not", "cannot", "failed"}, word)
}

// endAt judges the steps that end with s as a fit.
func (p Pattern) endAt(t *Text, s *step) (_ Fit, ok bool) {
	omissions, score := s.omissions, s.score()
	if s.inPattern < p.last() {
		cut, inWord := p.isCutAfter(t, s)
		if !cut {
			return Fit{}, false
		}
		omissions++
		if inWord {
			score += everydayWeight
		}
	}
	fit := Fit{Score: score, Whole: omissions == 0 && s.edits == 0, end: s}
	first, rarest := s, 0.0
	for at := s; at != nil; at = at.previous {
		first, rarest = at, max(rarest, p.words[at.inPattern].weight)
	}
	fit.Alone, fit.Everyday = p.isAlone(t, first, s), rarest == everydayWeight
	fit.Headless, fit.Edited = first.inPattern > 0, s.edits > 0
	if fit.Whole {
		return fit, score >= enoughWhole || (fit.Alone || p.Distinct) && score >= enoughWholeAlone
	}
	// A part of a message is set off from the text around it, unlike a word in a path or in a longer sentence.
	before, after := t.words[first.inText].before, t.words[s.inText+1].before
	runsOn := s.inPattern == p.last() && !p.valueBefore(s.inPattern+1) && !t.endsLine(s.inText) && after == " "
	if first.inText > 0 && strings.ContainsAny(before, "=/") && !strings.Contains(before, " ") ||
		fit.Headless && runsOn {
		return Fit{}, false
	}
	enough := enoughPartial + omissionCost*float64(max(omissions-1, 0))
	if fit.Alone && !fit.Everyday && s.omissions == 0 {
		enough = enoughCutAlone
	}
	// Only a text that simply breaks off is as good as a whole message with the same words.
	fit.Score -= omissionCost * float64(s.omissions)
	if s.inPattern < p.last() && s.inText < len(t.words)-2-maxCutValue {
		fit.Score -= omissionCost
	}
	return fit, s.words >= minWords && score >= enough
}

// isCutAfter reports whether the text breaks off after a step, rather than going on with other words.
func (p Pattern) isCutAfter(t *Text, s *step) (cut, inWord bool) {
	wanted, typed := p.words[s.inPattern+1], t.words[s.inText+1]
	switch {
	case t.endsLine(s.inText):
		return true, false
	case t.endsLine(s.inText+1) && strings.HasPrefix(wanted.text, typed.text):
		return true, true
	case p.valueBefore(s.inPattern + 1):
		for j := s.inText + 1; j <= s.inText+maxCutValue; j++ {
			if t.endsLine(j) {
				return true, false
			}
		}
		return false, false
	default: // a comment follows the part that was quoted
		return strings.ContainsAny(typed.before, "\"”") ||
			clauseEnd.MatchString(wanted.before) && clauseEnd.MatchString(typed.before), false
	}
}

// isAlone reports whether the steps cover all of the text, but for a label such as "Error:". A value
// at either end has to be one word or set off by a colon, or any sentence with these words would do.
func (p Pattern) isAlone(t *Text, first, last *step) bool {
	const near = 20 // words, beyond which the text need not be looked at
	if first.inText > near {
		return false
	}
	before := strings.Fields(t.source[:t.words[first.inText].Start])
	if len(before) > 0 && strings.EqualFold(before[0], "error:") {
		before = before[1:]
	}
	after := t.source[t.words[last.inText].End:]
	opens := !slices.ContainsFunc(before, hasWord) || p.valueBefore(first.inPattern) && len(before) == 1
	closes := !hasWord(after) || p.valueBefore(last.inPattern+1) &&
		(len(strings.Fields(after)) <= 1 || strings.Contains(t.words[last.inText+1].before, ":"))
	return opens && closes
}

func hasWord(text string) bool { return strings.ContainsFunc(text, isWordRune) }

// Values gives a span for each of the pattern's placeholders. It is empty where the value is not known.
func (p Pattern) Values(t *Text, fit Fit) (values []template.Span) {
	placed := map[int]word{}
	for s := fit.end; s != nil; s = s.previous {
		placed[s.inPattern] = t.words[s.inText]
	}
	for i, w := range p.words {
		count := strings.Count(w.before, placeholder)
		values = append(values, make([]template.Span, count)...)
		left, hasLeft := placed[i-1]
		right, hasRight := placed[i]
		switch {
		case count != 1:
			continue
		case i == 0 && hasRight:
			left.End = strings.LastIndexByte(t.source[:right.Start], '\n') + 1
		case i > p.last() && hasLeft:
			line, _, _ := strings.Cut(t.source[left.End:], "\n")
			right.Start = left.End + len(line)
		case !hasLeft || !hasRight:
			continue
		}
		const quotes = " \t\r\n\"'`‘’“”"
		opening, closing, _ := strings.Cut(w.before, placeholder)
		rest := strings.TrimLeft(t.source[left.End:right.Start], quotes+opening)
		if value := strings.TrimRight(rest, quotes+closing); value != "" && !hasEllipsis(value) {
			start := right.Start - len(rest)
			values[len(values)-1] = template.Span{Start: start, End: start + len(value)}
		}
	}
	return values
}
