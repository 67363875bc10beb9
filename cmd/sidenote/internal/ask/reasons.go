package ask

import (
	"regexp"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/patterns"
)

// diagnostic matches the start of what a compiler says about one place: rustc, and then tsc, csc and clang.
var diagnostic = regexp.MustCompile(`(?m)^(?:(error|warning)(?:\[\w+\]:|:.*\n(?:(?: .*)?\n)*? *--> )|` +
	`\S.*\.[A-Za-z]+(?:\(\d+,\d+\):|:\d+:\d+(?::| -)) (?:fatal )?(error|warning)\b)`)

// firstError takes a compiler's warnings and later errors out of an entry. Those usually follow from the first error.
func (r *exactResult) firstError(message string) string {
	if !strings.Contains(message, "error") && !strings.Contains(message, "warning") { // spares a log's lines the regexp
		return message
	}
	found := append(diagnostic.FindAllStringSubmatchIndex(message, -1), []int{len(message)})
	kept := message[:found[0][0]]
	for i, at := range found[:len(found)-1] {
		if !r.compileFailed && message[max(at[2], at[4]):max(at[3], at[5])] == "error" {
			r.compileFailed, kept = true, kept+message[at[0]:found[i+1][0]]
		}
	}
	return kept
}

// The faults of a refused schema change that are one change when they come together.
const (
	columnAdded      = "new-column-needs-default"
	columnRemoved    = "column-removed"
	columnRenamed    = "column-renamed"
	columnsReordered = "columns-reordered"
)

// reasons gives an answer for an event, and one for each other error in its list that says something new.
func (a Asker) reasons(e *annotator.Event) []Answer {
	if e.Matched == nil {
		return nil
	}
	answers := []Answer{{Record: e.Matched, Event: *e}}
	for _, other := range e.Also {
		if answer := a.quoting(other.Slug, other.Captures); other.Listed && answer.Record.Role != patterns.Wrapper {
			answers = append(answers, answer)
		}
	}
	answers[0].Event.Also = slices.DeleteFunc(e.Also, func(other annotator.Also) bool { return other.Listed })
	for _, removal := range slices.Clone(answers) {
		if removal.Record.Fault != columnRemoved {
			continue
		}
		old := removal.Event.Captures
		is := func(fault string) func(Answer) bool {
			return func(other Answer) bool {
				table := other.Event.Captures.Get("table")
				return other.Record.Fault == fault && (table == "" || table == old.Get("table"))
			}
		}
		answers = slices.DeleteFunc(answers, is(columnsReordered)) // a removal moves the columns after it
		if added := slices.IndexFunc(answers, is(columnAdded)); added >= 0 && a.Name(columnRenamed) != nil {
			captures := append(answers[added].Event.Captures, annotator.Capture{Name: "old", Value: old.Get("column")})
			answers[added] = a.quoting(columnRenamed, captures)
			removed := slices.IndexFunc(answers, is(columnRemoved))
			answers = slices.Delete(answers, removed, removed+1)
		}
	}
	return answers
}

// quoting gives the record with this slug, and the values that its advice quotes.
func (a Asker) quoting(slug string, captures annotator.Captures) Answer {
	return Answer{Record: a.Name(slug)[0].Record, Event: annotator.Event{Slug: slug, Captures: captures}}
}
