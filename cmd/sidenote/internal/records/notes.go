package records

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"sidenote/annotator"
	"sidenote/cmd/sidenote/internal/ask"
	"sidenote/internal/text"
	"sidenote/patterns"
	"sidenote/sinks"
)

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
