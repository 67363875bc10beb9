package records

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
)

// The most whole pages, and the most choices, that are shown.
const (
	maxPages   = 3
	maxChoices = 8
)

// Present lays out the answers to one question.
func Present(answers []ask.Answer, terminal sinks.Terminal) string {
	first := &answers[0]
	switch {
	case first.Seen > 0:
		return newestEntry(first, terminal)
	case !first.Approximate && first.Event.Slug != "" && len(answers) > 1:
		return describe(first, terminal) + "\nFurther errors in this text:\n" + Notes(answers[1:], terminal, "")
	case !first.Approximate || len(answers) == 1:
		return pages(answers, terminal)
	case first.Whole && (!answers[1].Whole || first.Record.Only == patterns.InQuestion):
		return describe(first, terminal) + "\nThese faults fit your text too:\n" + choices(answers[1:], terminal)
	default:
		return fmt.Sprintf("Approximate match: %d faults fit your text. `sidenote explain SLUG` shows a fault in full.\n",
			len(answers)) + choices(answers, terminal)
	}
}

// newestEntry shows the newest entry of a problem in the logs, and then its record.
func newestEntry(answer *ask.Answer, terminal sinks.Terminal) string {
	entry := fmt.Sprintf("Seen %s in the logs. The newest:\n\n%s", text.Times(answer.Seen),
		sinks.Pretty(terminal).Append(nil, &answer.Event))
	if answer.Record == nil {
		return entry
	}
	return describe(answer, terminal) + "\n" + entry
}

// pages shows each different advice among a fault's wordings once, and then lists the other wordings.
func pages(answers []ask.Answer, terminal sinks.Terminal) string {
	var shown, others []*patterns.Record
	var parts []string
	for i := range answers {
		r := answers[i].Record
		addsNothing := func(other *patterns.Record) bool {
			return other.Slug != r.Slug && (slices.Equal(other.Solutions, r.Solutions) || r.Advice == "family")
		}
		if len(shown) == maxPages || slices.ContainsFunc(shown, addsNothing) {
			others = append(others, r)
		} else {
			shown, parts = append(shown, r), append(parts, describe(&answers[i], terminal))
		}
	}
	if len(others) > 0 {
		list := "Other wordings of this fault\n"
		for _, r := range others {
			list += text.Printable(fmt.Sprintf("  %s: %s\n", r.Slug, text.Clip(text.OneLine(messageOf(r)), 100)))
		}
		parts = append(parts, list)
	}
	return strings.Join(parts, "\n")
}

func choices(answers []ask.Answer, terminal sinks.Terminal) string {
	const indent = "     "
	var out strings.Builder
	for i, answer := range answers[:min(len(answers), maxChoices)] {
		r := answer.Record
		fmt.Fprintf(&out, "\n  %d. %s\n", i+1, terminal.Paint(sinks.Bold, titleOf(r)))
		lines := []string{"slug: " + r.Slug, "message: " + text.OneLine(messageOf(r))}
		if steps := answer.Steps(); len(steps) > 0 {
			lines = append(lines, "first step: "+patterns.Quote(steps[0], answer.Event.Captures.Get))
		}
		for _, line := range lines {
			out.WriteString(indent + terminal.Wrap(line, len(indent)) + "\n")
		}
	}
	if more := len(answers) - maxChoices; more > 0 {
		fmt.Fprintf(&out, "\n  And %d more. Give more of the message to narrow the choice.\n", more)
	}
	return out.String()
}

// Notes gives each answer's title, cause and first step. Of a step's syntax it keeps that of the language, if given.
func Notes(answers []ask.Answer, terminal sinks.Terminal, language string) string {
	var out strings.Builder
	line := func(label, prose string) { out.WriteString(terminal.Note(sinks.Bold, label, prose)) }
	for _, answer := range answers {
		r, e := answer.Record, &answer.Event
		severity := cmp.Or(e.Severity, r.Severity, patterns.Error)
		label := terminal.Paint(sinks.SeverityStyle(severity), fmt.Sprintf("%s[%s]", severity, text.OneLine(r.Slug)))
		out.WriteString("\nsidenote: " + text.Join(" ", label, terminal.Paint(sinks.Bold, text.OneLine(r.Title))) + "\n")
		line("cause", patterns.Quote(r.Documentation, e.Captures.Get))
		steps := answer.Steps()
		if len(steps) > 0 {
			line("fix", patterns.Quote(inLanguage(steps[0], language), e.Captures.Get))
		}
		if e.Confidence == annotator.Low {
			line("note", "low confidence: these words alone do not prove the cause")
		}
		if len(steps) > 1 {
			line("more steps", "`sidenote explain "+text.ShellWord(r.Slug)+"`")
		}
	}
	return out.String()
}

var syntaxLine = regexp.MustCompile(`\n(Rust|C#|TypeScript|C\+\+): .*`)

// inLanguage drops the lines of other languages from a step that has a line for this one.
func inLanguage(step, language string) string {
	own := "\n" + language + ": "
	if !strings.Contains(step, own) {
		return step
	}
	return syntaxLine.ReplaceAllStringFunc(step, func(line string) string {
		if strings.HasPrefix(line, own) {
			return line
		}
		return ""
	})
}
