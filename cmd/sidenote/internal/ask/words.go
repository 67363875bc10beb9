package ask

import (
	"regexp"
	"slices"
	"strings"

	"sidenote/internal/order"
	"sidenote/internal/text"
	"sidenote/patterns"
)

// maxQuestion bounds a question, in bytes. In a long log, a question's words would occur by chance.
const maxQuestion = 600

// questionsIn answers the questions that a person asks in their own words.
func (a Asker) questionsIn(words string) (answers []Answer) {
	if len(words) > maxQuestion {
		return nil
	}
	words = strings.ReplaceAll(text.OneLine(words), "’", "'")
	for _, r := range a.Catalog.Records() {
		if r.Only == patterns.InQuestion && regexp.MustCompile(r.MessagePattern).MatchString(words) {
			answers = append(answers, Answer{Record: r, Approximate: true, Whole: true})
		}
	}
	slices.SortStableFunc(answers, func(a, b Answer) int { return order.Bools(a.Record.Builtin, b.Record.Builtin) })
	return answers
}

// holding gives the choice of faults whose messages have a few words, such as "connection refused".
// One fault alone is no choice, and so few words are no reason to believe in it.
func (a Asker) holding(fragment string) (answers []Answer) {
	fragment = strings.ToLower(text.OneLine(fragment))
	for _, r := range a.Catalog.Records() {
		isListed := func(listed Answer) bool { return listed.Record.IsSameFault(r) }
		if r.Only.MatchesLogs() && adviceRank(r) == 0 && strings.Contains(strings.ToLower(r.ErrorMessage), fragment) &&
			!slices.ContainsFunc(answers, isListed) {
			answers = append(answers, Answer{Record: r, Approximate: true})
		}
	}
	if len(answers) < 2 || !strings.Contains(fragment, " ") {
		return nil
	}
	slices.SortStableFunc(answers, func(a, b Answer) int { return len(a.Record.ErrorMessage) - len(b.Record.ErrorMessage) })
	return answers
}
