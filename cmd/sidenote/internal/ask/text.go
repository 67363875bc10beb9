package ask

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/internal/order"
	"sidenote/patterns"
)

// maxGuessed is how much of a text's end is matched approximately, in bytes.
const maxGuessed = 16 << 10

// An exactResult is what exact matching makes of a text.
type exactResult struct {
	// best is the event with the highest weight, or the first of several. It is empty if no record matches.
	best annotator.Event
	// messages has the last messages that may be errors, redacted and without their headers.
	messages string
	// starts has each entry's offset in messages.
	starts []int
	// inModule is set if a module logged all the messages, and logged if any has a time or a level.
	inModule, logged bool
	// compileFailed is set once a compiler's first error has been read.
	compileFailed bool
}

func (a Asker) read(ctx context.Context, text string) (exactResult, error) {
	r := exactResult{inModule: true}
	var messages []string
	const maxRereads = 20 // each takes a pipeline of its own
	size, rereads := 0, 0
	all := annotator.Options{Select: annotator.Selector{Emit: annotator.All}}
	err := a.eachEvent(ctx, all, textSource(text), func(e *annotator.Event) {
		if part := r.firstError(e.Message); part == "" {
			return
		} else if part != e.Message && rereads < maxRereads {
			alone, _ := a.read(ctx, part) // it fails only where this reading does
			*e, rereads = alone.best, rereads+1
			e.Message = part
		}
		if e.Matched != nil && slices.Compare(weight(e), weight(&r.best)) > 0 {
			r.best = *e
		}
		if e.Severity != 0 || e.Level == 0 {
			message := e.Message[:min(len(e.Message), maxGuessed)] + "\n"
			messages, size = append(messages, message), size+len(message)
			for size > maxGuessed && len(messages) > 1 {
				messages, size = messages[1:], size-len(messages[0])
			}
			r.inModule = r.inModule && e.InModule && (e.Origin.File != "" || !e.Time.IsZero())
			r.logged = r.logged || e.Level != 0 || !e.Time.IsZero()
		}
	})
	at := 0
	for _, message := range messages {
		r.starts, at = append(r.starts, at), at+len(message)
	}
	r.messages = strings.Join(messages, "")
	return r, err
}

// weight orders events. Of two sure ones the first is the reason, and the second its summary.
// A user's record counts as a problem even if it is harmless, since they wrote it for this text.
func weight(e *annotator.Event) []int {
	if e.Matched == nil {
		return nil
	}
	if e.Confidence == annotator.High && e.Severity > patterns.Info ||
		!e.Matched.Builtin && e.Severity == patterns.Info {
		return []int{1, int(e.Severity)}
	}
	return []int{0, int(e.Severity), int(e.Level)}
}

// Exact gives the reasons for which a command failed, as replay would read its output. The best comes first.
func (a Asker) Exact(ctx context.Context, output string) ([]Answer, error) {
	r, err := a.read(ctx, output)
	return a.reasons(&r.best), err
}

// Text answers for an error that a person has pasted or retyped. Several answers are either the reasons in a
// list of errors, or a choice of approximate ones.
func (a Asker) Text(ctx context.Context, text string) ([]Answer, error) {
	guesser := make(chan *patterns.Guesser, 1)
	go func() { guesser <- a.Catalog.NewGuesser() }() // it takes as long as the reading
	r, err := a.read(ctx, text)
	if err != nil {
		return nil, err
	}
	guesses := (<-guesser).Guess(r.messages, patterns.Context{Module: r.inModule})
	var answers []Answer
	if guess := r.choose(guesses); guess != nil && r.yieldsTo(guess) {
		answers = r.answersOf(guess)
	}
	if !r.isMessage() && (answers == nil || !answers[0].Whole) {
		answers = append(answers, a.questionsIn(text)...)
	}
	switch {
	case answers != nil:
		return answers, nil
	case r.best.Matched != nil:
		return a.reasons(&r.best), nil
	default:
		return a.holding(text), nil
	}
}

// isMessage reports whether a program wrote the text, so that it is no question.
func (r *exactResult) isMessage() bool {
	matched := 0
	for _, span := range r.best.Highlight {
		matched += span.End - span.Start
	}
	return r.best.Confidence == annotator.High || r.inModule || r.logged || 3*matched > 2*len(r.messages)
}

// choose picks among guesses as among events: each entry's root cause, and then the first of the most severe causes.
// Among those a wrapped message comes first, since the entries that it joins are one.
func (r *exactResult) choose(guesses []patterns.Guess) (best *patterns.Guess) {
	var bestWeight []int
	taken := map[int]bool{}
	for i := range guesses {
		guess := &guesses[i]
		entry, _ := slices.BinarySearch(r.starts, guess.Fixed[0].Start+1)
		isSure := !guess.Doubtful && guess.Record.Severity != patterns.Info
		isWrapped := guess.Whole && strings.Contains(r.messages[guess.Fixed[0].Start:guess.Fixed[len(guess.Fixed)-1].End], "\n")
		weight := []int{order.Bools(isSure, false), int(guess.Record.Severity), order.Bools(isWrapped, false), -entry}
		if !taken[entry] && slices.Compare(weight, bestWeight) > 0 {
			best, bestWeight = guess, weight
		}
		taken[entry] = true
	}
	return best
}

// yieldsTo reports whether a guess explains the text better than the exact match: it is the retyped cause of that
// match, or a longer message of which that match is only a part.
func (r *exactResult) yieldsTo(guess *patterns.Guess) bool {
	exact := r.best.Matched
	if exact == nil || guess.Record == exact {
		return exact == nil
	}
	isExact := func(g patterns.Guess) bool { return g.Record.IsSameFault(exact) }
	sure := r.best.Confidence == annotator.High
	// Against a program's own text, a guess may differ only in what a terminal or a chat changes.
	squeeze := strings.NewReplacer(" ", "", "\n", "", "`", "", "'", "", `"`, "").Replace
	isCopied, _ := regexp.MatchString("(?i)"+squeeze(guess.Record.MessagePattern), squeeze(r.messages))
	switch {
	case r.compileFailed:
		return isCopied && !sure && !guess.Doubtful
	case !exact.Builtin, isExact(*guess) && (sure || !guess.Whole), sure && slices.ContainsFunc(guess.Rivals, isExact),
		sure && exact.Severity > patterns.Info && (guess.Doubtful || !isCopied && !r.breaksOff(guess)):
		return false
	}
	// If the guess's message is in the text verbatim, exact matching has already ranked it, with more context.
	verbatim, err := regexp.MatchString(guess.Record.MessagePattern, r.messages)
	return err == nil && !verbatim
}

// breaksOff reports whether a guess lacks only its end, and the text ends there too, but for a value or half a word.
func (r *exactResult) breaksOff(guess *patterns.Guess) bool {
	rest := r.messages[guess.Fixed[len(guess.Fixed)-1].Start:]
	return !guess.Whole && !guess.Headless && !guess.Edited && len(strings.Fields(rest)) <= 2
}

func (r *exactResult) answersOf(leader *patterns.Guess) (answers []Answer) {
	for _, guess := range append([]patterns.Guess{*leader}, leader.Rivals...) {
		answer := Answer{Record: guess.Record, Approximate: true, Whole: guess.Whole}
		for i, span := range guess.Captures {
			if value := strings.TrimSpace(r.messages[span.Start:span.End]); value != "" {
				capture := annotator.Capture{Name: guess.Names[i], Value: value}
				answer.Event.Captures = append(answer.Event.Captures, capture)
			}
		}
		answers = append(answers, answer)
	}
	return answers
}
